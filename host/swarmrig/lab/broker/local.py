"""Starts a broker that ends with this process: a private one on loopback, or the lab's."""

import shutil
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from threading import Event

from swarmrig.errors import BROKER, InputError, RunError
from swarmrig.lab.broker.access import Listener, lab_logins
from swarmrig.lab.broker.address import Address, parse_address
from swarmrig.lab.broker.configs import change_logins, embedded_command, mosquitto_command
from swarmrig.lab.broker.setup import load_secured
from swarmrig.lab.settings import HOST_USER, Lab
from swarmrig.support.processes import ProcessGroup
from swarmrig.support.threads import repeating

INSTALL_MOSQUITTO = "apt install mosquitto, or brew install mosquitto"
KINDS = ("embedded", "mosquitto")

_OWN_FILES = 64
_START_SECONDS = 30
_REREAD_SECONDS = 0.25


@dataclass(frozen=True)
class Broker:
    name: str
    address: Address
    process: ProcessGroup | None = None
    outdated: Event = field(default_factory=Event)  # It is set when the broker needs a restart.

    def check_alive(self) -> None:
        if self.process and not self.process.is_alive:
            raise RunError(f"the {self.name} broker has stopped. {self.process.last_words()}")


@contextmanager
def open_broker(choice: str | None, for_lab: bool = False) -> Iterator[Broker]:
    """`choice` is "embedded", "mosquitto", the URL of a running broker, or None for the best."""
    if is_url(choice):
        address = parse_address(choice or "")
        yield Broker(str(address), address)
        return
    mosquitto = shutil.which("mosquitto")
    name = (choice or ("mosquitto" if mosquitto else "embedded")).strip().lower()
    if for_lab:
        lab = load_secured()
        address = lab_address(lab, HOST_USER)
        if is_listening(address):  # `swarmrig broker`, or a run, has started it
            yield Broker("lab", address)
            return
        _check_can_listen(address)
        listener = Listener(address.host, address.port, lab_logins(lab), lab.tls)
    else:
        address = Address("127.0.0.1", free_port())
        listener = Listener(address.host, address.port)
    with ProcessGroup() as process:
        if name == "embedded":
            command = embedded_command(process.folder, listener)
        elif mosquitto:
            command = mosquitto_command(process.folder, listener, mosquitto)
        else:
            raise RunError(f"mosquitto is not on PATH. Install it: {INSTALL_MOSQUITTO}.")
        process.start([(command, {})])
        broker = Broker(name, address, process)
        _wait_until_listening(broker)
        with _following(lab, broker, process) if for_lab else nullcontext():
            yield broker


def _following(lab: Lab, broker: Broker, process: ProcessGroup) -> AbstractContextManager[object]:
    """Keeps the broker's logins as the saved lab has them, while boards come and go."""
    served = lab

    def reread() -> None:
        nonlocal served
        with suppress(InputError, OSError):  # The next call tries again.
            saved = Lab.load()
            if saved != served and process.is_alive and not adopt(saved):
                broker.outdated.set()
            served = saved

    def adopt(saved: Lab) -> bool:
        if saved.endpoint != lab.endpoint:
            return False
        logins = lab_logins(saved)
        return logins == lab_logins(served) or change_logins(broker.name, process.folder, logins)

    return repeating(reread, _REREAD_SECONDS)


def is_url(choice: str | None) -> bool:
    return (choice or KINDS[0]).strip().lower() not in KINDS


def lab_address(lab: Lab, user: str) -> Address:
    if lab.host is None:
        start = "Run `swarmrig flash` for boards or `swarmrig broker` for remote robots"
        message = f"this machine has no lab yet. {start}, or name their broker with "
        raise InputError(message, BROKER, ".")
    return Address(lab.host, lab.port, user, lab.password(user), lab.tls.ca if lab.tls else None)


def allow_open_files(connections: int) -> None:
    """A broker inherits this process's limit, and beyond it silently leaves robots waiting."""
    if sys.platform == "win32":
        return
    import resource

    needed, (soft, hard) = connections + _OWN_FILES, resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= hard < needed:
        raise RunError(
            f"this run needs {needed:,} open files, and the limit is {hard:,}. "
            "Raise it with `ulimit -n`, or use fewer MicroPython robots."
        )
    if 0 <= soft < needed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))


def free_port() -> int:
    """A port that the system will give to no one else while a broker starts on it."""
    server = socket.create_server(("127.0.0.1", 0))
    with server, socket.create_connection(server.getsockname()):
        # Hanging up first leaves the port in TIME_WAIT. The system then gives it only to a
        # program that asks for it by number.
        server.accept()[0].close()
        return int(server.getsockname()[1])


def is_listening(address: Address) -> bool:
    try:
        socket.create_connection((address.host, address.port), 1).close()
    except OSError:
        return False
    return True


def _check_can_listen(address: Address) -> None:
    try:
        socket.create_server((address.host, address.port)).close()
    except OSError as error:
        raise RunError(
            f"the boards look for their broker at {address}, where this machine cannot listen "
            f"({error.strerror}). If its address has changed, run `swarmrig flash --host auto`."
        ) from None


def _wait_until_listening(broker: Broker) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not is_listening(broker.address):
        broker.check_alive()
        if time.monotonic() > deadline:
            raise RunError(f"the {broker.name} broker did not start in {_START_SECONDS} s.")
        time.sleep(0.01)
