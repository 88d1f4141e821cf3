"""What `swarmrig flash` runs on a board, to prove that it works."""

import time

from swarmrig_robot.board import Board, read_settings


def self_test(seconds: int) -> str:
    """For `swarmrig flash`: loads everything and joins the Wi-Fi. Returns what is wrong."""
    wifi = Board(read_settings()).wifi
    for _ in range(10 * seconds):
        trouble = wifi.trouble()
        if not trouble:
            break
        time.sleep_ms(100)
    return trouble
