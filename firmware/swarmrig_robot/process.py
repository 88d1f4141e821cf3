"""A robot as a process, on MicroPython's unix port."""

# ruff: noqa: E402
import gc

gc.threshold(4096)  # as in board.py, so that loading does not leave the free heap in pieces

import json
import os

from swarmrig_robot.node import Node


def run_process() -> None:
    """Its settings come by the environment, where `ps` cannot look."""
    node = Node(json.loads(os.getenv("SWARMRIG_ROBOT") or ""))
    gc.threshold(-1)
    while True:
        node.step()
