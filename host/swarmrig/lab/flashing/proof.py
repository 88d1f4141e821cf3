"""Has a board join the Wi-Fi and log in to its broker, and says what to do if it cannot."""

import threading
import time
from contextlib import ExitStack, suppress

from swarmrig.errors import RunError
from swarmrig.lab.broker.address import CA_VARIABLE, PASSWORD_VARIABLE, Address
from swarmrig.lab.broker.connection import connected
from swarmrig.lab.broker.local import is_listening, lab_address, open_broker
from swarmrig.lab.contents import Contents
from swarmrig.lab.flashing.console import Console
from swarmrig.lab.settings import HOST_USER, Lab

_DIALLING_SECONDS = 90  # This allows three attempts at look-up, connection and handshake.
_MOVING_SECONDS = 10


class LabBroker(ExitStack):
    """The lab's broker, for newly flashed boards to log in to. It is started if none runs."""

    def __init__(self, saved: Lab) -> None:
        """`saved` is the lab as it was before the flash."""
        super().__init__()
        earlier = lab_address(saved, HOST_USER) if saved.host else None
        self._was_running = earlier is not None and is_listening(earlier) and _is_let_in(earlier)
        self._starting = threading.Lock()

    def wait_until_it_takes(self, login: Address) -> None:
        """A running broker takes a moment to learn a login, or to move to a new address."""
        began = time.monotonic()
        while True:
            with self._starting:
                may_be_moving = self._was_running and time.monotonic() < began + _MOVING_SECONDS
                if not may_be_moving and not is_listening(login):
                    self.enter_context(open_broker(None, for_lab=True))
                    began = time.monotonic()
            if _is_let_in(login):
                return
            if time.monotonic() > began + 2 * _MOVING_SECONDS:
                raise RunError(
                    f"what listens at {login} refuses the board's login, even from this machine. "
                    "Flash again once that has ended, or give another port in --host HOST:PORT."
                )
            time.sleep(0.1)


def prove(console: Console, login: Address, contents: Contents, wifi_seconds: int) -> str:
    """Returns what kept the board from logging in, or nothing if it got in."""
    setup = "from swarmrig_robot.self_test import self_test"
    console.clear_heap()  # Copying has fragmented the heap, and TLS needs large blocks.
    try:
        seconds = wifi_seconds + _DIALLING_SECONDS
        cause, said = console.evaluate(f"self_test({wifi_seconds})", setup, seconds)
    except RunError as error:
        return str(error)
    if cause == "wifi":
        return f"Wi-Fi: {said}."
    if cause:
        return _explain(cause, said, login, is_labs=contents.broker is None)
    return ""


def _explain(cause: str, said: str, login: Address, is_labs: bool) -> str:
    if cause == "memory":
        plain = "--no-tls" if is_labs else "--no-tls and an mqtt:// --broker"
        return (
            f"this chip has no room for TLS ({said}). Use a smaller body or rule, or flash the "
            f"boards with {plain}, which sends their passwords in the clear."
        )
    if cause == "certificate":
        advice = f"Check its dates and its name, {CA_VARIABLE}, and this machine's clock."
        if is_labs:
            advice = "Something else may answer at that address on the boards' network."
        return f"it refuses the certificate of {login} ({said}). {advice}"
    if cause == "login":
        advice = f"Check the user in --broker, {PASSWORD_VARIABLE}, and whether it needs mqtts://."
        if is_labs:
            advice = "Another broker may have that address on the boards' network."
        return f"{login} refused its login ({said}). {advice}"
    if cause == "handshake":
        return f"the TLS handshake with {login} failed ({said}). Check that this port speaks TLS."
    return f"it cannot reach {login} ({said}). {_why_unreachable(login, is_labs)}"


def _why_unreachable(login: Address, is_labs: bool) -> str:
    if not is_labs and not is_listening(login):
        return "Nor can this machine. Check the address, and that the broker is running."
    if login.is_local:
        option = "--host auto" if is_labs else "--broker its address on the network"
        return f"To a board, that address is itself. Give {option}."
    return (
        f"This machine can, so let TCP port {login.port} through the firewall, and check that the "
        "Wi-Fi is on the broker's network and lets its clients talk to each other."
    )


def _is_let_in(login: Address) -> bool:
    with suppress(RunError), connected(login):
        return True
    return False
