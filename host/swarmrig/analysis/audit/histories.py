"""One replicate's rows, robot by robot, with only the columns that an audit needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from swarmrig.record.checking import checked_rows
from swarmrig.record.folder import RunFolder
from swarmrig.record.rows import LOST, ROW
from swarmrig.support.arrays import Flags, Floats, Ints, Rows
from swarmrig_protocol.messages import TIMEOUT, TURN

_COLUMNS = (
    "robot",
    "event",
    "time",
    "duration",
    "before",
    "asked",
    "answer",
    "arm",
    "reward",
    "opinion",
    "missed",
)


@dataclass(frozen=True)
class History:
    """Times are multiplied by `rate`."""

    end: float
    silent: list[int]  # robots that gave no last report
    robot: Ints
    event: Ints
    time: Floats
    duration: Floats
    before: Ints
    asked: Ints
    answer: Ints
    arm: Ints
    reward: Floats
    opinion: Ints
    missed: Ints  # and reports lost, each of which stood for a wake

    @property
    def is_wake(self) -> Flags:
        flags: Flags = (self.event == TURN) | (self.event == TIMEOUT)
        return flags

    @property
    def follows_on(self) -> Flags:
        """Whether the row before is the same robot's, with nothing lost in between."""
        flags: Flags = (self.robot == np.roll(self.robot, 1)) & (np.roll(self.event, 1) != LOST)
        flags[0] = False
        return flags


def histories(folder: RunFolder) -> Iterator[History]:
    rate = folder.manifest.experiment.rate
    endings = {ending.replicate: ending for ending in folder.endings()}
    for number, pieces in groupby(_pieces(folder), lambda rows: int(rows["replicate"][0])):
        # One growing buffer a column: many small pieces would never go back to the system.
        parts = {name: bytearray() for name in _COLUMNS}
        for rows in pieces:
            rows["missed"] += rows["lost"]
            for name in _COLUMNS:
                parts[name] += rows[name].tobytes()
        order = np.argsort(np.frombuffer(parts["robot"], ROW["robot"]), kind="stable")
        columns: dict[str, Any] = {
            name: np.frombuffer(parts.pop(name), ROW[name])[order] for name in _COLUMNS
        }
        del order
        ending = endings.get(number)
        end = ending.time if ending else float(columns["time"].max())
        columns["time"] *= rate
        columns["duration"] *= rate
        yield History(end * rate, ending.silent if ending else [], **columns)


def _pieces(folder: RunFolder) -> Iterator[Rows]:
    for rows in checked_rows(folder):
        yield from np.split(rows, np.flatnonzero(np.diff(rows["replicate"])) + 1)
