"""Joins the Wi-Fi network, and joins it again, without ever blocking the robot."""

import time

import network

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_RETRY_MS = 10_000
_TROUBLES = {
    "STAT_NO_AP_FOUND": "the network was not found (an ESP32 needs 2.4 GHz)",
    "STAT_WRONG_PASSWORD": "the password is wrong",
    "STAT_HANDSHAKE_TIMEOUT": "the handshake timed out, as it does with a wrong password",
}


class Wifi:
    def __init__(self, name: str, password: str) -> None:
        self._name, self._password = name, password
        self._tried: Any = None
        self._station = network.WLAN(network.STA_IF)
        self._station.active(True)
        # Power saving holds messages back until the access point's next beacon.
        self._station.config(pm=network.WLAN.PM_NONE)
        # A connection outlives a soft reset, and may be to another network than this.
        self._station.disconnect()
        for _ in range(100):
            if self._station.isconnected():
                time.sleep_ms(10)

    def address(self) -> str:
        """`machine.unique_id` will not do: on a C5 or C6 it holds only one byte of this."""
        return self._station.config("mac").hex()

    def trouble(self) -> str:
        """Empty once connected. Otherwise it starts another attempt, if one is due."""
        station = self._station
        if station.isconnected():
            self._tried = None
            return ""
        status, now = station.status(), time.ticks_ms()
        if self._tried is None or abs(time.ticks_diff(now, self._tried)) > _RETRY_MS:
            self._tried = now
            station.disconnect()  # connecting twice raises
            station.connect(self._name, self._password)
        for name, text in _TROUBLES.items():
            if getattr(network, name, None) == status:
                return text
        return f"not connected (status {status})"

    def signal(self) -> int | None:
        """In dBm."""
        try:
            return self._station.status("rssi")
        except OSError:
            return None
