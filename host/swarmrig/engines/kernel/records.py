"""The records that compiled code reads and writes. numba takes named tuples and numpy records."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar, get_type_hints

import numpy as np
from numpy.typing import NDArray

from swarmrig.model.contacts import Contacts
from swarmrig.model.rewards import Payouts
from swarmrig.support.arrays import Flags, Floats, Ints, Opinions, Rows

Record = TypeVar("Record")


class Reference(Generic[Record]):
    """A record's address, from `machine.reference`. It is quicker to pass than the fields."""


class State:
    """One replicate's running values, as a record of the dtype `STATE`."""

    counter: np.uint64  # of its random numbers
    regret: float
    robot: int  # whose turn it is
    first_neighbour: int  # drawn ahead with the robot; -1 once it has been asked
    opinion_sum: int
    time: float  # in mean wakes of one robot. In a batch it stays at the batch's start
    turns: int
    asks: int
    is_scheduled: int  # whether the robots' own clocks have been set
    active: int  # how many robots can change; -1 while all are woken
    idle_wakes: float  # the mean number of wakes that were skipped
    idle_regret: float  # the regret of one wake of each robot that is skipped
    witness: int  # a robot that lately disagreed


class Consensus:
    """It came at wake `rank` of the `wakes` in a stretch of time. Its dtype is `CONSENSUS`."""

    start: float
    length: float
    rank: int
    wakes: int
    option: int  # 0 until there has been a consensus


STATE = np.dtype(list(get_type_hints(State).items()), align=True)
CONSENSUS = np.dtype(list(get_type_hints(Consensus).items()), align=True)


class Liars(NamedTuple):
    is_liar: Flags  # by robot; empty if there is none
    lies: Opinions
    lie_count: int


class Clocks(NamedTuple):
    """For a swarm whose turns cannot be batched, so that each robot needs a clock of its own."""

    speeds: Floats  # empty where turns are batched
    is_periodic: bool
    wait_word: int  # the place of `me.wait` in a robot's memory, or -1


class Model(NamedTuple):
    """What all replicates share. Time is counted in mean wakes of one robot."""

    robots: int
    options: int
    rate: float  # mean wakes in a model second
    contacts: Contacts
    payouts: Payouts
    liars: Liars
    clocks: Clocks
    common_degree: int  # of a regular graph, else 0
    can_skip: bool  # whether robots that agree with all their neighbours may be left asleep
    is_absorbing: Flags  # this and the next are those of `Absorption`, flattened
    idle_regret: Floats
    stops_on: Flags  # by opinion: whether a replicate stops once all robots hold it
    replaces_earlier: Flags  # by option: whether its consensus counts in place of an earlier one
    times: Floats  # of the samples


class Batch(NamedTuple):
    """For each of some turns in a row: who wakes, whom it first asks, and its two opinions."""

    robots: NDArray[np.uint32]
    neighbours: NDArray[np.uint32]
    before: Opinions
    after: Opinions


class Frontier(NamedTuple):
    members: Ints
    places: Ints  # of each robot in `members`, or -1
    disagreeing: Ints  # how many neighbours of each robot hold another opinion


class Work(NamedTuple):
    """What one thread's replicates start from, work in and leave behind.

    A rule's own records are rows of 8-byte words here, so that one chain serves every rule.
    """

    parameters: Floats
    first_memory: Floats  # by first opinion
    starts: Opinions  # [replicate, robot], or one row for all replicates
    seeds: NDArray[np.uint64]
    orders: Ints  # periodic clocks: the order in which robots wake
    schedules: Ints  # periodic clocks: the wakes before each sample time
    states: Rows  # a `State` for each replicate
    opinions: Opinions  # one more than there are robots: the last is the 0 that a lone robot hears
    memory: Floats
    holders: Ints  # by opinion
    batch: Batch
    frontier: Frontier
    dues: Floats  # with `sleepers`, a heap of the robots' own clocks
    sleepers: Ints
    counts: Ints  # [replicate, sample, opinion]
    regret: Floats  # [replicate, sample]
    consensus: Rows  # a `Consensus` for each replicate
    progress: Ints  # replicates finished, and samples taken in the next
    cancelled: Flags  # one flag, which another thread may set


# The two loops of `turns`
TakeBatch = Callable[[Reference[Model], Reference[Work], int, int], tuple[int, int]]
TakeOne = Callable[[Reference[Model], Reference[Work], int, int], int]
