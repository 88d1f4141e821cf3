"""`machine` for a virtual board. Pins and the watchdog report to the console."""

import os
import time

PWRON_RESET, HARD_RESET, WDT_RESET, DEEPSLEEP_RESET, SOFT_RESET = 1, 2, 3, 4, 5


def reset_cause() -> int:
    return int(os.getenv("BOARD_RESET_CAUSE"))


def reset() -> None:
    print(end="\x10reset\x10")
    while True:
        time.sleep(1)


class WDT:
    def __init__(self, id: int = 0, timeout: int = 5000) -> None:
        self._timeout = timeout
        self.feed()

    def feed(self) -> None:
        print(end=f"\x10{self._timeout}\x10")


class Pin:
    IN, OUT, PULL_UP, PULL_DOWN = 1, 3, 2, 1

    def __init__(self, number: int, mode: int = IN, pull: object = None, value: int = 0) -> None:
        self._number, self._level = number, value

    def value(self, level: object = None) -> int | None:
        if level is None:
            return self._level
        self._level = int(bool(level))
        print(f"pin {self._number} = {self._level}")
        return None

    def on(self) -> None:
        self.value(1)

    def off(self) -> None:
        self.value(0)
