"""The robots that can change their opinion: those next to disagreement, or restless by habit.

The others' wakes change nothing, so leaving them out of the clock leaves the chain as it was.
"""

from typing import Any, NamedTuple

import numpy as np

from swarmrig.engines.kernel.machine import inlined
from swarmrig.engines.kernel.world import Model, World


class Frontier(NamedTuple):
    members: Any
    places: Any  # of each robot in `members`, or -1
    disagreeing: Any  # how many neighbours of each robot hold another opinion


def new_frontier(robots: int) -> Frontier:
    return Frontier(*np.zeros((3, robots), np.int32))


@inlined
def worthwhile_size(model: Model) -> Any:
    """Below this many members, a turn's dearer bookkeeping is paid for by the turns skipped."""
    return model.robots // (12 + 2 * len(model.targets) // model.robots)


@inlined
def find_frontier(model: Model, world: World, frontier: Frontier) -> None:
    """Gives up, leaving `state.active` at -1, as soon as there are too many members."""
    state, most = world.state, worthwhile_size(model)
    state.active, state.idle_regret = 0, 0.0
    for robot in range(model.robots):
        opinion, disagreeing = world.opinions[robot], 0
        for arc in range(world.offsets[robot], world.offsets[robot + 1]):
            disagreeing += world.opinions[world.targets[arc]] != opinion
        frontier.disagreeing[robot] = disagreeing
        frontier.places[robot] = -1
        state.idle_regret += model.idle_regret[_habit(world, robot)]
        _refile(model, world, frontier, robot)
        if state.active > most:
            state.active = -1
            return


@inlined
def spread_change(model: Model, world: World, frontier: Frontier, robot: int, old: int) -> None:
    new, own = world.opinions[robot], 0
    for arc in range(world.offsets[robot], world.offsets[robot + 1]):
        neighbour = np.uint32(world.targets[arc])
        opinion = world.opinions[neighbour]
        own += opinion != new
        frontier.disagreeing[neighbour] += (opinion == old) - (opinion == new)
        _refile(model, world, frontier, neighbour)
    frontier.disagreeing[robot] = own
    _refile(model, world, frontier, robot)


@inlined
def _habit(world: World, robot: int) -> Any:
    is_alone = world.offsets[robot] == world.offsets[robot + 1]
    return is_alone * (world.options + 1) + world.opinions[robot]


@inlined
def _refile(model: Model, world: World, frontier: Frontier, robot: int) -> None:
    state, habit, place = world.state, _habit(world, robot), frontier.places[robot]
    belongs = frontier.disagreeing[robot] > 0 or not model.settled[habit]
    if belongs and place < 0:
        frontier.places[robot] = state.active
        frontier.members[state.active] = robot
        state.active += 1
        state.idle_regret -= model.idle_regret[habit]
    elif not belongs and place >= 0:
        state.active -= 1
        last = frontier.members[state.active]
        frontier.members[place] = last
        frontier.places[last] = place
        frontier.places[robot] = -1
        state.idle_regret += model.idle_regret[habit]
