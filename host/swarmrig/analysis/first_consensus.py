"""The consensus that counts in a recorded replicate, where consensus can break again."""

import numpy as np

from swarmrig.record.rows import is_change
from swarmrig.record.timeline import Timeline


def first_consensus(timeline: Timeline) -> tuple[int, float]:
    """The option and the time, or 0 and NaN. One that outlasts the faults counts from their end."""
    changes = timeline.spells("time")
    changes = changes.compress(is_change(changes) & timeline.is_in_time(changes))
    after, before = changes["opinion"].astype(np.int64), changes["before"].astype(np.int64)
    # All robots agree exactly when their opinions have no variance.
    total, squares = np.cumsum(after - before), np.cumsum(after**2 - before**2)
    agreed = np.where(squares * timeline.graph.robots == total**2, after, 0)
    faults_over = timeline.outages.faults_over(timeline.end)
    # The search begins at the change that was the latest when the faults were over.
    first = max(int(np.searchsorted(changes["time"], faults_over, "right")) - 1, 0)
    places = first + np.flatnonzero(agreed[first:])
    if not len(places) or faults_over > timeline.duration:
        return 0, np.nan
    replaces_earlier = np.array(timeline.manifest.at_consensus.replaces_earlier)
    replacing = places[replaces_earlier[agreed[places]]]
    place = replacing[-1] if len(replacing) else places[0]
    return int(agreed[place]), max(float(changes["time"][place]), faults_over)
