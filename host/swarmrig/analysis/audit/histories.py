"""One replicate's rows, robot by robot, with only the columns that an audit needs."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from swarmrig.record.folder import RunFolder
from swarmrig.record.rows import COLUMNS, LOST, ROW
from swarmrig.record.timeline import Timeline, read_replicates
from swarmrig.support.arrays import Flags, Floats, Ints
from swarmrig_protocol.messages import TIMEOUT, TURN


@dataclass(frozen=True)
class History:
    """Times are multiplied by `rate`, so that the mean wait is 1. The timeline's own are not."""

    timeline: Timeline
    rate: float
    end: float
    wakes: Floats  # by robot, with those that it missed and one for each report that was lost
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

    @cached_property
    def is_wake(self) -> Flags:
        return _is_wake(self.event)

    @cached_property
    def follows_on(self) -> Flags:
        """Whether the row before is the same robot's, with nothing lost in between."""
        return np.append(False, (self.robot[1:] == self.robot[:-1]) & (self.event[:-1] != LOST))

    def count(self, chosen: Flags, weights: Floats | None = None) -> Ints:
        """The chosen rows, or their weights, added up by robot."""
        kept = None if weights is None else weights[chosen]
        return np.bincount(self.robot[chosen], kept, len(self.wakes))


_COLUMNS = [field.name for field in fields(History) if field.name in COLUMNS]


def histories(folder: RunFolder) -> Iterator[History]:
    rate = folder.manifest.rate
    for timeline, pieces in read_replicates(folder, keeps="spells"):
        # Each column grows in one buffer, because the memory of many small pieces would never go
        # back to the system.
        parts = {name: bytearray() for name in _COLUMNS}
        wakes = np.zeros(timeline.graph.robots)
        for rows in pieces:
            timeline.add(rows)
            woke = _is_wake(rows["event"]) & timeline.began_in_time(rows)
            # Here late missed wakes count too: the delay that lets a clock run past the end also
            # started it late. Only a killed run has no such end.
            missed = rows["missed"] if timeline.ending else timeline.missed_wakes(rows)
            counts = missed + rows["lost"] + woke
            wakes += np.bincount(rows["robot"], counts, len(wakes))
            for name in _COLUMNS:
                parts[name] += rows[name].copy().data  # which is quicker than tobytes()
        order = np.argsort(np.frombuffer(parts["robot"], ROW["robot"]), kind="stable")
        columns = {name: np.frombuffer(parts.pop(name), ROW[name])[order] for name in _COLUMNS}
        del order
        columns["time"] *= rate
        columns["duration"] *= rate
        yield History(timeline, rate, timeline.duration * rate, wakes, **columns)


def _is_wake(events: Ints) -> Flags:
    return np.asarray((events == TURN) | (events == TIMEOUT))
