"""An ESP32 from power-on: the settings, Wi-Fi, the body and the watchdog around a Node."""

# ruff: noqa: E402
import gc

# Loading a module leaves garbage among what it keeps. Unless that is collected often, the free
# heap ends in pieces too small for a connection's buffers.
gc.threshold(4096)

import json
import os
import sys
import time

import machine

from swarmrig_protocol.messages import CALL, SETUP, is_kind
from swarmrig_protocol.topics import BOARDS, ROLL_CALL
from swarmrig_robot.body import Body
from swarmrig_robot.dialling import NO_WIFI
from swarmrig_robot.node import Node
from swarmrig_robot.wifi import Wifi

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SETTINGS = "/swarmrig.json"
_RESET_NOTE = "/swarmrig.crash"
_GRACE_MS = 2000
_LAST_WORDS_MS = 200
_DEEP_SLEEP_MS = 10
_UNSTOPPABLE = "to stop a body that has no working stop()"
_PAUSED_WATCHDOG_MS = 3_600_000
_RESETS = {
    "PWRON_RESET": "power on or brown-out",
    "HARD_RESET": "hard reset",
    "WDT_RESET": "watchdog",
    "DEEPSLEEP_RESET": "deep sleep",
    "SOFT_RESET": "soft reset",
}


class Board(Node):
    def __init__(self, settings: "dict[str, Any]") -> None:
        body = Body(__import__("body") if settings["body"] else None)
        # A body that cannot be stopped, or only once, fails here: at `flash`, and before any run.
        body.stop()
        body.stop()
        self.wifi = Wifi(settings["wifi"], settings["wifi_password"])
        self._reset = _why_reset()
        settings["id"] = BOARDS + "/" + self.wifi.address()
        super().__init__(settings, body, "online as " + settings["id"])
        gc.collect()
        gc.threshold(gc.mem_free() // 4)  # less often now, since a collection delays a turn

    def facts(self) -> "dict[str, Any]":
        facts = super().facts()
        facts["reset"] = self._reset
        facts["signal"] = self.wifi.signal()
        return facts

    def dial(self) -> "Any":
        trouble = self.wifi.trouble()
        if trouble:
            raise OSError(NO_WIFI + trouble)
        return super().dial()

    def restart(self) -> None:
        if self.body.needs_reset:
            _release_pins(_RESETS["HARD_RESET"])
        machine.reset()

    def _on_message(self, topic: str, payload: bytes) -> None:
        is_call = is_kind(payload, CALL)
        if self.body.needs_reset and (is_call or SETUP.begins(payload)):
            return  # it joins the next replicate after the reset, and not just before
        if topic == ROLL_CALL and is_call:
            # Tells `flash` which board is on this port, without a restart.
            print("swarmrig: called as", self._settings["id"])
        super()._on_message(topic, payload)

    def say_last_words(self) -> None:
        """Gives the link a moment to tell the host why the board is about to reset."""
        began = time.ticks_ms()
        while self.link.online and time.ticks_diff(time.ticks_ms(), began) < _LAST_WORDS_MS:
            self.link.service()
            time.sleep_ms(5)


def main() -> None:
    body, watchdog = Body(None), None
    try:
        try:
            settings = read_settings()
        except (OSError, ValueError):
            settings = None
        if not isinstance(settings, dict) or settings.get("body", True):
            body = _stop_at_boot()
        if settings is None:
            print("swarmrig: flashing did not finish. Run `swarmrig flash` again.")
            return
        if settings["watchdog"]:
            time.sleep_ms(_GRACE_MS)
            watchdog = machine.WDT(timeout=settings["watchdog"] * 1000)
        board = Board(settings)
        body = board.body
        while not body.needs_reset:
            board.step()
            if watchdog:
                watchdog.feed()
        board.say_last_words()
        _release_pins(_UNSTOPPABLE)
    except KeyboardInterrupt:
        if not _try_to_stop(body):
            _release_pins(_UNSTOPPABLE)
        if watchdog:  # it cannot be stopped, and would reset the board under whoever came in
            machine.WDT(timeout=_PAUSED_WATCHDOG_MS)
        raise
    except BaseException as error:
        is_stopped = _try_to_stop(body)
        sys.print_exception(error)
        cause = f"crash, {type(error).__name__}"
        if not is_stopped:
            _release_pins(cause)
        _note_reset(cause)
        time.sleep_ms(_GRACE_MS)
        machine.reset()


def _stop_at_boot() -> Body:
    """The board may have been reset in the middle of an action, with a motor's pin high."""
    try:
        body = Body(__import__("body"))
        body.stop()
        if "stop" in body.hooks or "act" not in body.hooks:
            return body
    except Exception:  # `Board` meets the error again, and then it is reported
        pass
    if machine.reset_cause() in (machine.HARD_RESET, machine.WDT_RESET):
        _release_pins(_why_reset())
    return Body(None)


def _try_to_stop(body: Body) -> bool:
    """Whether the motors are off. It never raises."""
    for _ in range(2):  # a second Ctrl-C may land in the first attempt
        try:
            body.stop()
            break
        except BaseException:
            pass
    return not (body.needs_reset and body.has_acted)


def _release_pins(cause: str) -> None:
    """Restarts through deep sleep. `machine.reset` and the watchdog may leave pins as they are."""
    try:
        _note_reset(cause)
    finally:
        machine.deepsleep(_DEEP_SLEEP_MS)


def _note_reset(cause: str) -> None:
    with open(_RESET_NOTE, "w") as file:
        file.write(cause)


def _why_reset() -> str:
    try:
        with open(_RESET_NOTE) as file:
            noted: str = file.read()
        os.remove(_RESET_NOTE)
        return noted
    except OSError:
        cause = machine.reset_cause()
    known = [text for name, text in _RESETS.items() if getattr(machine, name, None) == cause]
    return known[0] if known else str(cause)


def read_settings() -> "Any":
    with open(_SETTINGS) as file:
        return json.load(file)
