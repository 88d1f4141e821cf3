"""A private broker for one run: loopback only, on a free port, gone when the run ends."""

import shutil
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from swarmrig.broker.address import Address, parse_address
from swarmrig.errors import RunError
from swarmrig.tether import Tether

INSTALL_MOSQUITTO = "apt install mosquitto, or brew install mosquitto"

_START_SECONDS = 30
_MOSQUITTO_CONFIG = """\
listener {port} 127.0.0.1
allow_anonymous true
persistence false
set_tcp_nodelay true
max_queued_messages 1000000
log_type error
"""


@dataclass(frozen=True)
class Broker:
    name: str
    address: Address
    tether: Tether | None = None

    def check_alive(self) -> None:
        if self.tether and not self.tether.is_alive:
            raise RunError(f"the {self.name} broker has stopped. {self.tether.last_words()}")


@contextmanager
def open_broker(choice: str | None) -> Iterator[Broker]:
    """`choice` is "embedded", "mosquitto", the URL of a running broker, or None for the best."""
    mosquitto = shutil.which("mosquitto")
    name = (choice or ("mosquitto" if mosquitto else "embedded")).strip().lower()
    if name not in ("embedded", "mosquitto"):
        address = parse_address(choice or "")
        yield Broker(str(address), address)
        return
    with Tether() as tether:
        port = free_port()
        if name == "embedded":
            command = [sys.executable, "-P", "-m", "swarmrig.broker.embedded", str(port)]
        elif mosquitto:
            (tether.folder / "mosquitto.conf").write_text(_MOSQUITTO_CONFIG.format(port=port))
            command = [mosquitto, "-c", "mosquitto.conf"]
        else:
            raise RunError(f"mosquitto is not on PATH. Install it: {INSTALL_MOSQUITTO}.")
        tether.start([(command, {})])
        broker = Broker(name, Address("127.0.0.1", port), tether)
        _wait_until_listening(broker)
        yield broker


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def _wait_until_listening(broker: Broker) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while time.monotonic() < deadline:
        broker.check_alive()
        try:
            socket.create_connection((broker.address.host, broker.address.port), 1).close()
        except OSError:
            time.sleep(0.01)
        else:
            return
    raise RunError(f"the {broker.name} broker did not start in {_START_SECONDS} s.")
