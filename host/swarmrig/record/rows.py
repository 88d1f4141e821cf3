"""One row of the record: a robot's report, or a note by the host about that robot."""

import numpy as np

from swarmrig.support.arrays import Floats, Ints, Rows
from swarmrig_protocol.messages import STEP, TIMEOUT, TURN

START = 3  # a life begins: at time 0, or after a reboot
LOST = 4  # reports that were never recovered
END = 5  # the robot's own word on its final state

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


def first_samples(times: Floats, rows: Rows) -> Ints:
    """The first of `times` at which each row shows. The sample at 0 is before any turn."""
    is_at_once = (rows["time"] == 0) & (rows["event"] != START)
    return np.searchsorted(times, np.where(is_at_once, np.nextafter(0, 1), rows["time"]))
