"""One row of the record: a robot's report, or a note by the host about that robot."""

import numpy as np

from swarmrig.support.arrays import Flags, Floats, Rows
from swarmrig_protocol.messages import STEP, TIMEOUT, TURN

# The host writes these events itself. The others come in robots' reports.
START = 3  # a life begins: at time 0, or after a reboot
LOST = 4  # reports that were never recovered
END = 5  # the robot's own word on its final state

# The labels are part of the stored format.
EVENTS = {TURN: "turn", STEP: "step", TIMEOUT: "timeout", START: "start", LOST: "gap", END: "end"}

ROW = np.dtype(
    [
        ("replicate", "u4"),
        ("robot", "u4"),
        ("life", "u2"),
        ("number", "u4"),
        ("event", "i1"),
        ("time", "f8"),
        ("duration", "f4"),
        ("wall", "f8"),
        ("latency", "f4"),
        ("before", "u1"),
        ("asked", "i4"),
        ("answer", "i2"),
        ("arm", "u1"),
        ("reward", "f4"),
        ("opinion", "u1"),
        ("missed", "u4"),
        ("lost", "u4"),
    ]
)
COLUMNS: tuple[str, ...] = ROW.names or ()


def is_change(rows: Rows) -> Flags:
    flags: Flags = rows["before"] != rows["opinion"]
    return flags


def is_reboot(rows: Rows) -> Flags:
    flags: Flags = (rows["event"] == START) & (rows["time"] > 0)
    return flags


def visible_from(rows: Rows) -> Floats:
    """Each row's time, but a turn at 0 comes just after, so that t = 0 shows the start."""
    is_at_once = (rows["time"] == 0) & (rows["event"] != START)
    return np.where(is_at_once, np.nextafter(0, 1), rows["time"])


def split_by_replicate(rows: Rows) -> list[Rows]:
    return np.split(rows, np.flatnonzero(np.diff(rows["replicate"])) + 1)
