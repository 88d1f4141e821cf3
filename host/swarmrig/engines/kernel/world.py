"""The `world` that a compiled rule sees, and the arrays behind it."""

from functools import wraps
from typing import Any, NamedTuple

import numpy as np
from numba import njit, types
from numba.extending import overload_method

from swarmrig.engines.kernel.machine import below, inlined, next_word, pointer, u64, uniform

# One replicate's running values
STATE = np.dtype(
    [
        ("counter", "u8"),
        ("regret", "f8"),
        ("robot", "i8"),
        ("first_neighbour", "i8"),  # drawn ahead with the robot; -1 once it has been asked
        ("opinion_sum", "i8"),
        ("time", "f8"),
        ("turns", "i8"),
        ("asks", "i8"),
        ("is_scheduled", "i8"),  # whether the robots' own clocks have been set
        ("active", "i8"),  # how many robots can change; -1 while all are woken
        ("idle_wakes", "f8"),  # the mean number of wakes that were skipped
        ("idle_regret", "f8"),  # the regret of one wake of each robot that is skipped
        ("witness", "i8"),  # a robot that lately disagreed
    ],
    align=True,
)


class Unevenness(NamedTuple):
    """What sets robots apart. Where there is any, each has its own clock, and none is batched."""

    speeds: Any  # empty if there is none
    is_periodic: bool
    wait_word: int  # the place of `me.wait` in a robot's memory, or -1
    cumulative_weights: Any  # by arc, from 0; empty for an unweighted graph
    is_liar: Any
    lies: tuple[int, int, int]
    qualities: Any  # each option's values in rising order, between its two `quality_offsets`
    quality_offsets: Any
    is_in_equilibrium: Any  # by option


class Model(NamedTuple):
    """What all replicates share. Time is counted in mean wakes of one robot."""

    robots: int
    options: int
    complete: bool
    common_degree: int  # of a regular graph, else 0
    offsets: Any
    targets: Any
    thresholds: Any  # by arm: a pull pays if a 63-bit word is below this
    gaps: Any
    can_skip: bool  # whether robots that agree with all their neighbours may be left asleep
    settled: Any  # Habits
    idle_regret: Any
    stops_on: Any
    times: Any
    uneven: Unevenness


class World(NamedTuple):
    state: Any
    opinions: Any  # one more than there are robots: the last is the 0 that a lone robot hears
    robots: int
    options: int
    complete: bool
    offsets: Any
    targets: Any
    thresholds: Any
    gaps: Any
    is_weighted: bool
    cumulative_weights: Any
    has_liars: bool
    is_liar: Any
    lies: tuple[int, int, int]
    qualities: Any
    quality_offsets: Any
    is_in_equilibrium: Any


@njit(inline="always")  # a true call would return a copy of the state
def make_world(model: Model, state: Any, opinions: Any) -> World:
    return World(
        state,
        pointer(opinions),
        model.robots,
        model.options,
        model.complete,
        pointer(model.offsets),
        pointer(model.targets),
        pointer(model.thresholds),
        pointer(model.gaps),
        len(model.uneven.cumulative_weights) > 0,
        pointer(model.uneven.cumulative_weights),
        len(model.uneven.is_liar) > 0,
        pointer(model.uneven.is_liar),
        model.uneven.lies,
        pointer(model.uneven.qualities),
        pointer(model.uneven.quality_offsets),
        pointer(model.uneven.is_in_equilibrium),
    )


@inlined
def _degree_of(world: World, robot: int) -> Any:
    if world.complete:
        return world.robots - 1
    return np.int64(world.offsets[robot + 1] - world.offsets[robot])


@inlined
def _nth_neighbour(world: World, robot: int, rank: int) -> Any:
    if world.complete:
        return rank + (rank >= robot)
    return np.int64(world.targets[world.offsets[robot] + rank])


@inlined
def draw_neighbour(world: World, robot: int) -> Any:
    degree = _degree_of(world, robot)
    if degree == 0:
        return world.robots
    if not world.is_weighted:
        return _nth_neighbour(world, robot, below(world.state, degree))
    low, sums = np.int64(world.offsets[robot]), world.cumulative_weights
    high = low + degree
    point = sums[low] + uniform(world.state) * (sums[high] - sums[low])
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if sums[middle] <= point else (low, middle)
    return np.int64(world.targets[low])


@inlined
def _hear(world: World, neighbour: int) -> Any:
    world.state.asks += neighbour < world.robots
    if world.has_liars and world.is_liar[neighbour]:
        lowest, highest, left_out = world.lies
        option = lowest + below(world.state, highest - lowest + (left_out == 0))
        return option + (0 < left_out <= option)
    return np.int64(world.opinions[neighbour])


def _method(name: str) -> Any:
    """Makes a function a method of World in compiled code."""
    options = {"forceinline": True, "error_model": "numpy"}

    def register(function: Any) -> None:
        @wraps(function)
        def choose(world: Any, *arguments: Any) -> Any:
            are_whole = all(isinstance(a, types.Integer | types.Boolean) for a in arguments)
            return function if world.instance_class is World and are_whole else None

        overload_method(types.BaseNamedTuple, name, jit_options=options)(choose)

    return register


@_method("random")
def _random(world: World) -> Any:
    return uniform(world.state)


@_method("below")
def _below(world: World, bound: int) -> Any:
    if not 0 < bound < 1 << 30:
        raise ValueError("world.below needs a whole number from 1 to 2**30 - 1")
    return below(world.state, bound)


@_method("ask")
def _ask(world: World) -> Any:
    neighbour = world.state.first_neighbour
    if neighbour < 0:
        return _hear(world, draw_neighbour(world, world.state.robot))
    world.state.first_neighbour = -1
    world.state.asks += neighbour < world.robots
    return np.int64(world.opinions[neighbour])


@_method("ask_neighbour")
def _ask_neighbour(world: World, which: int) -> Any:
    if not 0 <= which < _degree_of(world, world.state.robot):
        raise ValueError("world.ask_neighbour needs 0 to world.degree() - 1")
    return _hear(world, _nth_neighbour(world, world.state.robot, np.int64(which)))


@_method("number")
def _number(world: World) -> Any:
    return world.state.robot


@_method("swarm_size")
def _swarm_size(world: World) -> Any:
    return world.robots


@_method("degree")
def _degree(world: World) -> Any:
    return _degree_of(world, world.state.robot)


@_method("measure")
def _measure(world: World, option: int) -> Any:
    if u64(option - 1) >= u64(world.options):
        raise ValueError("world.measure needs an option from 1 to p.options")
    first, end = world.quality_offsets[option - 1], world.quality_offsets[option]
    is_settled = world.state.time == 0 and world.is_in_equilibrium[option]
    while True:
        value = world.qualities[first + below(world.state, end - first)]
        if not is_settled or uniform(world.state) * world.qualities[end - 1] < value:
            return value


@_method("pull")
def _pull(world: World, arm: int) -> Any:
    if u64(arm - 1) >= u64(world.options):
        raise ValueError("world.pull needs an arm from 1 to p.options")
    world.state.regret += world.gaps[arm]
    return np.float64(next_word(world.state) >> u64(1) < world.thresholds[arm])
