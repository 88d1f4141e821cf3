"""`machine` for a fake board. Pins and the watchdog report to the console."""

import os
import time

PWRON_RESET, HARD_RESET, WDT_RESET, DEEPSLEEP_RESET, SOFT_RESET = 1, 2, 3, 4, 5

_high_pins = set(os.getenv("BOARD_HIGH_PINS").split())


def reset_cause() -> int:
    return int(os.getenv("BOARD_RESET_CAUSE"))


def reset() -> None:
    _restart("reset")


def deepsleep(milliseconds: int) -> None:
    time.sleep_ms(milliseconds)
    _restart("deepsleep")


def _restart(how: str) -> None:
    print(end=f"\x10{how}\x10")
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

    def __init__(
        self, number: int, mode: int = IN, pull: object = None, value: object = None
    ) -> None:
        self._number = str(number)
        if value is not None:
            self.value(value)

    def value(self, level: object = None) -> int | None:
        if level is None:
            return int(self._number in _high_pins)
        if level:
            _high_pins.add(self._number)
        else:
            _high_pins.discard(self._number)
        print(end=f"pin {self._number} = {self.value()}\n")  # one write, so never half a line
        return None

    __call__ = value

    def on(self) -> None:
        self.value(1)

    def off(self) -> None:
        self.value(0)
