"""Sets a board's date. An ESP32 boots in the year 2000, when no ordinary certificate is valid."""

import json
import time

import machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FLASHED = "/swarmrig.date"
_ASK_AGAIN_MS = 60_000
_LOOK_UP_MS = 60_000

_asked_at: "Any" = None
_is_in_doubt = True


def set_date(settings: "dict[str, Any]") -> None:
    """To the time of flashing at least. Then by NTP, if the broker's certificate needs that."""
    global _asked_at, _is_in_doubt
    clock = machine.RTC()
    with open(_FLASHED) as file:
        flashed = tuple(json.load(file))
    if clock.datetime() < flashed:
        clock.datetime(flashed)
    if not settings["ntp"] or not _is_in_doubt:
        return
    if _asked_at is None or abs(time.ticks_diff(time.ticks_ms(), _asked_at)) > _ASK_AGAIN_MS:
        _asked_at, _is_in_doubt = time.ticks_ms(), False
        _ask_time_server(settings["watchdog"])


def doubt_date() -> None:
    """A certificate was refused, perhaps because it is newer than the flash."""
    global _is_in_doubt
    _is_in_doubt = True


def _ask_time_server(watchdog_seconds: int) -> None:
    # With no way to the internet, looking up the server's name can outlast the watchdog.
    if watchdog_seconds:
        machine.WDT(timeout=1000 * watchdog_seconds + _LOOK_UP_MS)
    try:
        import ntptime

        ntptime.settime()
    except Exception:  # the time of flashing will have to do
        pass
    if watchdog_seconds:
        machine.WDT(timeout=1000 * watchdog_seconds)
