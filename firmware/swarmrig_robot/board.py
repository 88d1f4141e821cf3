"""An ESP32 from power-on: the settings, Wi-Fi, the body and the watchdog around a Node."""

import json
import os
import sys
import time

import machine

from swarmrig_protocol.topics import BOARDS
from swarmrig_robot.node import Node
from swarmrig_robot.wifi import Wifi

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SETTINGS = "/swarmrig.json"
_LAST_CRASH = "/swarmrig.crash"
_GRACE_MS = 2000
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
        self.wifi = Wifi(settings["wifi"], settings["wifi_password"])
        self._reset = _why_reset()
        body = __import__("body") if settings["body"] else None
        settings["id"] = BOARDS + "/" + self.wifi.address()
        super().__init__(settings, body)

    def facts(self) -> "dict[str, Any]":
        facts = super().facts()
        facts["reset"] = self._reset
        facts["signal"] = self.wifi.signal()
        return facts

    def dial(self) -> "Any":
        trouble = self.wifi.trouble()
        if trouble:
            raise OSError("Wi-Fi: " + trouble)
        return super().dial()

    def restart(self) -> None:
        machine.reset()


def main() -> None:
    try:
        settings = read_settings()
    except OSError:
        print("swarmrig: flashing did not finish. Run `swarmrig flash` again.")
        return
    watchdog = None
    try:
        if settings["watchdog"]:
            time.sleep_ms(_GRACE_MS)
            watchdog = machine.WDT(timeout=settings["watchdog"] * 1000)
        board = Board(settings)
        while True:
            board.step()
            if watchdog:
                watchdog.feed()
    except KeyboardInterrupt:
        if watchdog:  # it cannot be stopped, and would reset the board under whoever came in
            machine.WDT(timeout=_PAUSED_WATCHDOG_MS)
        raise
    except Exception as error:
        sys.print_exception(error)
        with open(_LAST_CRASH, "w") as file:
            file.write(f"crash, {type(error).__name__}")
        time.sleep_ms(_GRACE_MS)
        machine.reset()


def _why_reset() -> str:
    try:
        with open(_LAST_CRASH) as file:
            crash: str = file.read()
        os.remove(_LAST_CRASH)
        return crash
    except OSError:
        cause = machine.reset_cause()
    known = [text for name, text in _RESETS.items() if getattr(machine, name, None) == cause]
    return known[0] if known else str(cause)


def read_settings() -> "Any":
    with open(_SETTINGS) as file:
        return json.load(file)
