"""What `swarmrig flash` runs on a board, to prove that it works."""

import time

from swarmrig_robot.board import Board, read_settings
from swarmrig_robot.dialling import BAD_CERTIFICATE, NO_HANDSHAKE, NO_ROOM, NO_WIFI, UNREACHABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ATTEMPTS = 3
# The words that mark each cause in the link's error, the most telling first
_CAUSES = (
    ("memory", NO_ROOM),
    ("certificate", BAD_CERTIFICATE),
    ("handshake", NO_HANDSHAKE),
    ("wifi", NO_WIFI),
)


def self_test(wifi_seconds: int) -> "tuple[str, str]":
    """Loads everything, joins the Wi-Fi and logs in. Returns what failed, and what it said."""
    settings = read_settings()
    settings["watchdog"] = 0  # nothing feeds one here
    board = Board(settings)
    for _ in range(10 * wifi_seconds):
        trouble = board.wifi.trouble()
        if not trouble:
            return _log_in(board.link, bool(settings["ca"]))
        time.sleep_ms(100)
    return "wifi", trouble


def _log_in(link: "Any", uses_tls: bool) -> "tuple[str, str]":
    for _ in range(_ATTEMPTS):
        link.error = None
        while not link.online and link.error is None:
            link.service()
            time.sleep_ms(10)
        if link.online:
            link.drop()
            return "", ""
    said = str(link.error)
    if isinstance(link.error, MemoryError):
        if not uses_tls:
            raise link.error
        return "memory", said
    for cause, words in _CAUSES:
        if words in said:
            return cause, said.split(words)[-1]
    if said.startswith(UNREACHABLE):
        return "unreachable", said.split(": ", 1)[-1]
    return "login", said
