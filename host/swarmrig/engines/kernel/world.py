"""The `world` that a compiled rule sees. It has a method for each of the world's operations."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import numpy as np
from numba import njit, types
from numba.extending import overload_method, register_jitable

from swarmrig.engines.kernel import machine
from swarmrig.engines.kernel.machine import draw_below, i64, inlined, u64, uniform
from swarmrig.engines.kernel.records import Liars, Model, State
from swarmrig.model import contacts, rewards
from swarmrig.support.arrays import Opinions
from swarmrig_robot.stream import last_at_most

register_jitable(forceinline=True, **machine.INNER)(last_at_most)
_degree, _nth_neighbour = inlined(contacts.degree), inlined(contacts.nth_neighbour)
_weighted_neighbour, _pays = inlined(contacts.weighted_neighbour), inlined(rewards.pays)

METHODS: dict[str, Callable[..., float]] = {}


class World(NamedTuple):
    """The parts of `Model` that a turn reads. Its arrays are pointers, so they have no `len`."""

    state: State
    opinions: Opinions
    robots: int
    options: int
    rate: float
    contacts: contacts.Contacts
    payouts: rewards.Payouts
    liars: Liars


@njit(inline="always")  # a true call would return a copy of the state
def make_world(model: Model, state: State, opinions: Opinions) -> World:
    return World(
        state,
        machine.pointer(opinions),
        model.robots,
        model.options,
        model.rate,
        machine.with_pointers(model.contacts),
        machine.with_pointers(model.payouts),
        machine.with_pointers(model.liars),
    )


@inlined
def draw_neighbour(world: World, robot: int) -> int:
    """A robot that has none gets the place after the last robot's, whose opinion is always 0."""
    count = _degree(world.contacts, robot)
    if count == 0:
        return world.robots
    if world.contacts.is_weighted:
        return _weighted_neighbour(world.contacts, robot, uniform(world.state))
    return _nth_neighbour(world.contacts, robot, draw_below(world.state, count))


@inlined
def _hear(world: World, neighbour: int) -> int:
    world.state.asks += neighbour < world.robots
    liars = world.liars
    if liars.lie_count and liars.is_liar[neighbour]:
        return i64(liars.lies[draw_below(world.state, liars.lie_count)])
    return i64(world.opinions[neighbour])


def _method(function: Callable[..., float]) -> None:
    """Makes a function a method of `World` in compiled code, under its own name."""

    @wraps(function)
    def choose(world: Any, *arguments: Any) -> Any:
        are_whole = all(isinstance(a, types.Integer | types.Boolean) for a in arguments)
        return function if world.instance_class is World and are_whole else None

    name, options = function.__name__, {"forceinline": True, "error_model": "numpy"}
    overload_method(types.BaseNamedTuple, name, jit_options=options)(choose)
    METHODS[name] = function


@_method
def random(world: World) -> float:
    return uniform(world.state)


@_method
def below(world: World, bound: int) -> int:
    if not 0 < bound < 1 << 30:
        raise ValueError("world.below needs a whole number from 1 to 2**30 - 1")
    return draw_below(world.state, bound)


@_method
def number(world: World) -> int:
    return world.state.robot


@_method
def swarm_size(world: World) -> int:
    return world.robots


@_method
def degree(world: World) -> int:
    return _degree(world.contacts, world.state.robot)


@_method
def time(world: World) -> float:
    return world.state.time / world.rate


@_method
def ask(world: World) -> int:
    neighbour = world.state.first_neighbour
    if neighbour < 0:
        return _hear(world, draw_neighbour(world, world.state.robot))
    # It was drawn with its batch, and a swarm with liars is never batched.
    world.state.first_neighbour = -1
    world.state.asks += neighbour < world.robots
    return i64(world.opinions[neighbour])


@_method
def ask_neighbour(world: World, which: int) -> int:
    if not 0 <= which < _degree(world.contacts, world.state.robot):
        raise ValueError("world.ask_neighbour needs 0 to world.degree() - 1")
    return _hear(world, _nth_neighbour(world.contacts, world.state.robot, i64(which)))


@_method
def pull(world: World, arm: int) -> float:
    if u64(arm - 1) >= u64(world.options):
        raise ValueError("world.pull needs an arm from 1 to p.options")
    world.state.regret += world.payouts.gaps[arm]
    return np.float64(_pays(world.payouts.thresholds[arm], machine.next_word(world.state)))


@_method
def measure(world: World, option: int) -> float:
    if u64(option - 1) >= u64(world.options):
        raise ValueError("world.measure needs an option from 1 to p.options")
    payouts = world.payouts
    first, end = payouts.quality_offsets[option - 1], payouts.quality_offsets[option]
    favours_large = world.state.time == 0 and payouts.starts_in_equilibrium[option]
    while True:
        value: float = payouts.qualities[first + draw_below(world.state, end - first)]
        if not favours_large or uniform(world.state) * payouts.qualities[end - 1] < value:
            return value
