"""The robots that can change their opinion: those next to disagreement, or in no absorbing one.

The others' wakes change nothing, so leaving them out of the clock leaves the chain as it was.
"""

from swarmrig.engines.kernel.machine import inlined, u32
from swarmrig.engines.kernel.records import Frontier, Model
from swarmrig.engines.kernel.world import World


@inlined
def worthwhile_size(model: Model) -> int:
    """Below this many members, a turn's dearer bookkeeping is paid for by the turns skipped."""
    return model.robots // (12 + 2 * len(model.contacts.targets) // model.robots)


@inlined
def find_frontier(model: Model, world: World, frontier: Frontier) -> None:
    """Gives up, leaving `state.active` at -1, as soon as there are too many members."""
    state, most = world.state, worthwhile_size(model)
    state.active, state.idle_regret = 0, 0.0
    for robot in range(model.robots):
        opinion, disagreeing = world.opinions[robot], 0
        for arc in range(world.contacts.offsets[robot], world.contacts.offsets[robot + 1]):
            disagreeing += world.opinions[world.contacts.targets[arc]] != opinion
        frontier.disagreeing[robot] = disagreeing
        frontier.places[robot] = -1
        state.idle_regret += model.idle_regret[_situation(world, robot)]
        _refile(model, world, frontier, robot)
        if state.active > most:
            state.active = -1
            return


@inlined
def spread_change(model: Model, world: World, frontier: Frontier, robot: int, old: int) -> None:
    new, own = world.opinions[robot], 0
    for arc in range(world.contacts.offsets[robot], world.contacts.offsets[robot + 1]):
        neighbour = u32(
            world.contacts.targets[arc]
        )  # unsigned, so that no index is tested for sign
        opinion = world.opinions[neighbour]
        own += opinion != new
        frontier.disagreeing[neighbour] += (opinion == old) - (opinion == new)
        _refile(model, world, frontier, neighbour)
    frontier.disagreeing[robot] = own
    _refile(model, world, frontier, robot)


@inlined
def _situation(world: World, robot: int) -> int:
    """Its place in the model's `is_absorbing` and `idle_regret`."""
    is_alone = world.contacts.offsets[robot] == world.contacts.offsets[robot + 1]
    return int(is_alone * (world.options + 1) + world.opinions[robot])


@inlined
def _refile(model: Model, world: World, frontier: Frontier, robot: int) -> None:
    state, situation, place = world.state, _situation(world, robot), frontier.places[robot]
    belongs = frontier.disagreeing[robot] > 0 or not model.is_absorbing[situation]
    if belongs and place < 0:
        frontier.places[robot] = state.active
        frontier.members[state.active] = robot
        state.active += 1
        state.idle_regret -= model.idle_regret[situation]
    elif not belongs and place >= 0:
        state.active -= 1
        last = frontier.members[state.active]
        frontier.members[place] = last
        frontier.places[last] = place
        frontier.places[robot] = -1
        state.idle_regret += model.idle_regret[situation]
