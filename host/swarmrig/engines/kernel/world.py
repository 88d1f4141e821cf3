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
        ("active", "i8"),  # how many robots can change; -1 while all are woken
        ("idle_wakes", "f8"),  # the mean number of wakes that were skipped
        ("idle_regret", "f8"),  # the regret of one wake of each robot that is skipped
        ("witness", "i8"),  # a robot that lately disagreed
    ],
    align=True,
)


class Model(NamedTuple):
    """What all replicates share. Time is counted in mean wakes of one robot."""

    robots: int
    options: int
    complete: bool
    degree: int  # of a regular graph, else 0
    offsets: Any
    targets: Any
    thresholds: Any  # by arm: a pull pays if a 63-bit word is below this
    gaps: Any
    can_skip: bool  # whether robots that agree with all their neighbours may be left asleep
    settled: Any  # Habits
    idle_regret: Any
    stops: bool
    times: Any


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
    )


@inlined
def draw_neighbour(world: World, robot: int) -> Any:
    first = 0 if world.complete else world.offsets[robot]
    degree = world.robots - 1 if world.complete else world.offsets[robot + 1] - first
    if degree == 0:
        return world.robots
    rank = below(world.state, degree)
    return rank + (rank >= robot) if world.complete else np.int64(world.targets[first + rank])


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
        neighbour = draw_neighbour(world, world.state.robot)
    world.state.first_neighbour = -1
    return np.int64(world.opinions[neighbour])


@_method("pull")
def _pull(world: World, arm: int) -> Any:
    if u64(arm - 1) >= u64(world.options):
        raise ValueError("world.pull needs an arm from 1 to p.options")
    world.state.regret += world.gaps[arm]
    return np.float64(next_word(world.state) >> u64(1) < world.thresholds[arm])
