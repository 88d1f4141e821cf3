"""`network` for a fake board, as strict as the ESP32's. Sockets are the machine's own."""

import os
import time

STA_IF = 0
STAT_IDLE, STAT_CONNECTING, STAT_GOT_IP = 1000, 1001, 1010
STAT_NO_AP_FOUND, STAT_WRONG_PASSWORD = 201, 202

_JOIN_MS = 100
_SOFT_RESET = "5"


class WLAN:
    IF_STA = STA_IF
    PM_NONE, PM_PERFORMANCE, PM_POWERSAVE = 0, 1, 2

    def __init__(self, interface: int = STA_IF) -> None:
        self._is_active = False
        self._power_saving = self.PM_PERFORMANCE
        # A real connection outlives a soft reset, so suppose that there was one.
        self._outcome = STAT_GOT_IP if os.getenv("BOARD_RESET_CAUSE") == _SOFT_RESET else STAT_IDLE
        self._began = time.ticks_add(time.ticks_ms(), -_JOIN_MS)

    def active(self, is_active: bool) -> None:
        self._is_active = is_active

    def config(self, what: str = "", pm: int = PM_PERFORMANCE) -> bytes | None:
        if what == "mac":
            return bytes.fromhex(os.getenv("BOARD_ID"))
        self._need_radio()
        self._power_saving = pm
        return None

    def connect(self, name: str, password: str) -> None:
        self._need_radio()
        if self._outcome != STAT_IDLE:
            raise OSError("Wifi Internal Error")
        print("wifi: joining, power saving", "on" if self._power_saving else "off")
        is_right = os.getenv("BOARD_WIFI_PASSWORD") in (None, password)
        self._outcome = STAT_GOT_IP if is_right else STAT_WRONG_PASSWORD
        self._began = time.ticks_ms()

    def disconnect(self) -> None:
        self._need_radio()
        self._outcome = STAT_IDLE

    def isconnected(self) -> bool:
        return self.status() == STAT_GOT_IP

    def status(self, what: str | None = None) -> int:
        if what == "rssi":
            return -50
        is_joining = time.ticks_diff(time.ticks_ms(), self._began) < _JOIN_MS
        return STAT_CONNECTING if is_joining and self._outcome != STAT_IDLE else self._outcome

    def _need_radio(self) -> None:
        if not self._is_active:
            raise OSError("Wifi Not Started")
