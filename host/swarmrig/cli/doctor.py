import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Annotated

from typer import Option

import swarmrig
from swarmrig.errors import RunError, SwarmrigError, for_the_shell, needing_extra

_ECHOES = 20
_ECHO_SECONDS = 5


def doctor(
    broker: Annotated[str | None, Option(metavar="URL", help="try this broker too")] = None,
) -> int:
    """Look for problems with this machine's set-up."""
    print(f"swarmrig {swarmrig.__version__} on Python {sys.version.split()[0]}, {sys.platform}")
    # Each has a name, a trial and, if it is optional, what it is needed for.
    checks: list[tuple[str, Callable[[], str], str | None]] = [
        ("embedded broker", partial(_try_broker, "embedded"), None),
        ("Mosquitto", partial(_try_broker, "mosquitto"), "faster, larger runs"),
        ("MicroPython", _try_micropython, "robots.micropython and `swarmrig check`"),
        ("mpy-cross", _try_compiler, "MicroPython robots"),
        ("esptool and mpremote", _try_board_tools, "`swarmrig flash`"),
        ("kernel cache", _try_cache, "a quick start"),
    ]
    if broker:
        checks.append(("your broker", partial(_try_broker, broker), None))
    status = 0
    for name, check, purpose in checks:
        try:
            print(f"ok       {name}: {check()}")
        except (SwarmrigError, OSError) as error:
            needed = f" Needed only for {purpose}." if purpose else ""
            print(f"{'missing' if purpose else 'FAILED':9}{name}: {for_the_shell(error)}{needed}")
            if not purpose:
                status = 1
    return status


def _try_broker(choice: str) -> str:
    import secrets
    import statistics

    from swarmrig.lab.broker.connection import connected, exchange
    from swarmrig.lab.broker.local import open_broker

    topic = f"swarmrig/doctor/{secrets.token_hex(4)}"
    arrivals: list[float] = []
    trips: list[float] = []

    def note(topic: str, payload: bytes) -> None:
        arrivals.append(time.perf_counter())

    with open_broker(choice) as broker, connected(broker.address, topic, on_message=note) as link:
        for _ in range(_ECHOES):
            sent = time.perf_counter()
            link.publish(topic, b"")
            while not arrivals:
                exchange([link], 0.1)
                if time.perf_counter() - sent > _ECHO_SECONDS:
                    raise RunError("it delivers nothing. Allow this user swarmrig/#.")
            trips.append(arrivals.pop() - sent)
    return f"a message comes back in {statistics.median(trips) * 1000:.2f} ms"


def _try_micropython() -> str:
    from swarmrig.lab.interpreter import dotted, find_micropython

    program, found = find_micropython()
    return f"{dotted(found)} at {program}"


def _try_compiler() -> str:
    from swarmrig.lab.bundle import compile_module

    return f"writes .mpy version {compile_module('trial.py', 'pass')[1]}"


def _try_board_tools() -> str:
    from importlib.metadata import version

    with needing_extra("boards"):
        return " and ".join(map(version, ("esptool", "mpremote")))


def _try_cache() -> str:
    from swarmrig.support.files import CACHE_VARIABLE, cache_folder

    folder = cache_folder()
    try:
        os.makedirs(folder, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        raise RunError(f"cannot write in {folder}. Set {CACHE_VARIABLE} to a folder.") from None
    return str(folder)
