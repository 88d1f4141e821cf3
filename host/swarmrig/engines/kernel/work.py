"""What one thread's replicates start from, work in and leave behind."""

from typing import Any, NamedTuple

from swarmrig.engines.kernel.batches import Batch
from swarmrig.engines.kernel.frontier import Frontier


class Work(NamedTuple):
    """A rule's records are rows of 8-byte words here, so that one chain serves every rule."""

    parameters: Any
    first_memory: Any
    starts: Any
    seeds: Any
    orders: Any  # periodic clocks: the order in which robots wake
    schedules: Any  # periodic clocks: the wakes before each sample time
    states: Any
    opinions: Any
    memory: Any
    holders: Any
    batch: Batch
    frontier: Frontier
    dues: Any  # with `sleepers`, a heap of the robots' own clocks
    sleepers: Any
    counts: Any
    regret: Any
    # Consensus came at wake `rank` of the `wakes` in a stretch:
    # (start, length, rank, wakes, option). The option is 0 until there has been a consensus.
    moments: Any
    replaces_earlier: Any  # by option: whether its consensus counts in place of an earlier one
    progress: Any  # replicates finished, and samples taken in the next
    cancelled: Any
