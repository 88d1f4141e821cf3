"""Which time-outs the experiment's own faults explain, so that the transport is not blamed."""

from collections import defaultdict

import numpy as np

from swarmrig.experiment.schema import Experiment
from swarmrig.model.graph import Graph
from swarmrig.record.rows import START
from swarmrig.support.arrays import Rows
from swarmrig_protocol.messages import TIMEOUT


class Outages:
    """Of one replicate. A crash takes a robot out; so does a reboot, until it is set up."""

    def __init__(self, experiment: Experiment, robots: Graph) -> None:
        self._strikes: dict[int, list[tuple[float, bool]]] = defaultdict(list)
        self._starts: dict[int, list[float]] = defaultdict(list)
        self._setting_up = 1 / experiment.rate
        for fault in sorted(experiment.faults, key=lambda fault: fault.at):
            for names, is_reboot in (fault.crash, False), (fault.reboot, True):
                for robot in robots.indices(names):
                    self._strikes[robot].append((fault.at, is_reboot))

    def explained(self, rows: Rows) -> Rows:
        """Takes the record's rows in order, and returns the asks that met a robot that was out."""
        starts = rows[(rows["event"] == START) & (rows["time"] > 0)]
        for robot, time in starts[["robot", "time"]].tolist():
            self._starts[robot].append(time)
        is_unanswered = (rows["event"] == TIMEOUT) & (rows["answer"] < 0)
        asks = rows[is_unanswered & np.isin(rows["asked"], [*self._strikes])]
        were_out = [self._was_out(*ask) for ask in asks[["asked", "time", "duration"]].tolist()]
        return np.compress(were_out, asks)

    def _was_out(self, robot: int, ended: float, took: float) -> bool:
        strikes = [strike for strike in self._strikes[robot] if strike[0] <= ended]
        if not strikes:
            return False
        (struck, is_reboot), ready_by = strikes[-1], ended - took - self._setting_up
        return not (is_reboot and any(struck <= at < ready_by for at in self._starts[robot]))
