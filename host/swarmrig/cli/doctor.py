import os
import secrets
import statistics
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from functools import partial
from importlib.metadata import version

from swarmrig.errors import RunError, SwarmrigError, needing_extra
from swarmrig.lab.broker.connection import Connection, exchange
from swarmrig.lab.broker.local import open_broker
from swarmrig.lab.bundle import compile_module
from swarmrig.lab.interpreter import dotted, find_micropython
from swarmrig.support.files import CACHE_VARIABLE, cache_folder

_ECHOES = 20
_ECHO_SECONDS = 5


def main(options: Namespace) -> int:
    print(f"swarmrig {version('swarmrig')} on Python {sys.version.split()[0]}, {sys.platform}")
    # What is optional says what it is needed for.
    checks: list[tuple[str, Callable[[], str], str | None]] = [
        ("embedded broker", partial(_try_broker, "embedded"), None),
        ("Mosquitto", partial(_try_broker, "mosquitto"), "faster, larger runs"),
        ("MicroPython", _try_micropython, "robots.micropython and `swarmrig check`"),
        ("mpy-cross", _try_compiler, "MicroPython robots"),
        ("esptool and mpremote", _try_board_tools, "`swarmrig flash`"),
        ("kernel cache", _try_cache, "a quick start"),
    ]
    if options.broker:
        checks.append(("your broker", partial(_try_broker, options.broker), None))
    status = 0
    for name, check, purpose in checks:
        try:
            print(f"ok       {name}: {check()}")
        except (SwarmrigError, OSError) as error:
            needed = f" Needed only for {purpose}." if purpose else ""
            print(f"{'missing' if purpose else 'FAILED':9}{name}: {error}{needed}")
            status |= purpose is None
    return status


def _try_broker(choice: str) -> str:
    topic = f"swarmrig/doctor/{secrets.token_hex(4)}"
    arrivals: list[float] = []
    with open_broker(choice) as broker:
        connection = Connection(broker.address, lambda *_: arrivals.append(time.perf_counter()))
        connection.follow([topic])
        with closing(connection):
            connection.establish()
            trips: list[float] = []
            while len(trips) < _ECHOES:
                sent = time.perf_counter()
                connection.publish(topic, b"")
                while not arrivals:
                    exchange([connection], 0.1)
                    if time.perf_counter() - sent > _ECHO_SECONDS:
                        raise RunError("it delivers nothing. Allow this user swarmrig/#.")
                trips.append(arrivals.pop() - sent)
    return f"a message comes back in {statistics.median(trips) * 1000:.2f} ms"


def _try_micropython() -> str:
    program, found = find_micropython()
    return f"{dotted(found)} at {program}"


def _try_compiler() -> str:
    return f"writes .mpy version {compile_module('trial.py', 'pass')[1]}"


def _try_board_tools() -> str:
    with needing_extra("boards"):
        return " and ".join(map(version, ("esptool", "mpremote")))


def _try_cache() -> str:
    folder = cache_folder()
    try:
        os.makedirs(folder, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        raise RunError(f"cannot write in {folder}. Set {CACHE_VARIABLE} to a folder.") from None
    return str(folder)
