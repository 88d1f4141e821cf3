"""The consensus that counts in a recorded replicate, where consensus can break again."""

import numpy as np

from swarmrig.model.graph import Graph
from swarmrig.record.manifest import Manifest
from swarmrig.record.rows import START
from swarmrig.support.arrays import Rows

_CHANGE = np.dtype([("time", "f8"), ("before", "u1"), ("opinion", "u1")])


class FirstConsensus:
    """Rows come in the order in which they arrived, so changes are kept and sorted at the end."""

    def __init__(self, manifest: Manifest, robots: Graph) -> None:
        faults = manifest.experiment.faults
        self._robots = robots.robots
        self._replaces_earlier = np.array(manifest.at_consensus.replaces_earlier)
        self._rebooted = robots.indices(name for fault in faults for name in fault.reboot)
        self._faults_end = max((fault.at for fault in faults), default=0.0)
        self._changes = [np.zeros(1, _CHANGE)]  # all are undecided until their first rows

    def add(self, rows: Rows) -> None:
        returns = rows["time"][(rows["event"] == START) & np.isin(rows["robot"], self._rebooted)]
        self._faults_end = float(returns.max(initial=self._faults_end))
        changed = rows[rows["before"] != rows["opinion"]]
        self._changes.append(changed[["time", "before", "opinion"]].astype(_CHANGE))

    def find(self, end: float) -> tuple[int, float]:
        """The option and the time, or 0 and NaN. One that outlasts the faults counts from then."""
        changes = np.concatenate(self._changes)
        changes = changes[np.argsort(changes["time"], kind="stable")]
        after, before = changes["opinion"].astype(np.int64), changes["before"].astype(np.int64)
        # All robots agree exactly when their opinions have no variance.
        total, squares = np.cumsum(after - before), np.cumsum(after**2 - before**2)
        agreed = np.where(squares * self._robots == total**2, after, 0)
        standing = int(np.searchsorted(changes["time"], self._faults_end, "right")) - 1
        places = standing + np.flatnonzero(agreed[standing:])
        if not len(places) or self._faults_end > end:
            return 0, np.nan
        replacing = places[self._replaces_earlier[agreed[places]]]
        place = replacing[-1] if len(replacing) else places[0]
        return int(agreed[place]), max(float(changes["time"][place]), self._faults_end)
