"""Who wakes and whom they first ask, drawn many at a time; and counting what came of it.

Apart from the rule, these loops vectorise, and their cache misses overlap.
"""

import numpy as np

from swarmrig.engines.kernel import machine
from swarmrig.engines.kernel.machine import LOW_HALF, STEP, i64, inlined, pointer, u64
from swarmrig.engines.kernel.records import Batch
from swarmrig.engines.kernel.world import World, draw_neighbour
from swarmrig.support.arrays import Ints

SIZE = 512
_FEW_OPTIONS = 8


@inlined
def draw_batch(world: World, degree: int, batch: Batch, size: int) -> None:
    robots, neighbours = pointer(batch.robots), pointer(batch.neighbours)
    state = world.state
    start, count, bound = state.counter, u64(world.robots) & LOW_HALF, u64(degree) & LOW_HALF
    state.counter += STEP * u64(size)
    # A draw whose remainder is this small would bias the result, and is drawn again below.
    unfair_robot = u64(1 << 32) % count
    unfair_rank = u64(1 << 32) % bound if degree else u64(0)
    unfair = u64(0)
    for turn in range(size):
        word = machine.mix(start + STEP * u64(turn + 1))
        robot, rank = (word >> u64(32)) * count, (word & LOW_HALF) * bound
        unfair |= u64(((robot & LOW_HALF) < unfair_robot) | ((rank & LOW_HALF) < unfair_rank))
        robots[turn] = robot >> u64(32)
        neighbours[turn] = rank >> u64(32) if degree else word & LOW_HALF
    for turn in range(size if unfair else 0):
        word = machine.mix(start + STEP * u64(turn + 1))
        if ((word >> u64(32)) * count) & LOW_HALF < unfair_robot:
            robots[turn] = machine.draw_below(state, count)
        if ((word & LOW_HALF) * bound) & LOW_HALF < unfair_rank:
            neighbours[turn] = machine.draw_below(state, bound)
    if degree and world.contacts.is_complete:
        for turn in range(size):
            neighbours[turn] += np.uint32(neighbours[turn] >= robots[turn])
    elif degree:
        for turn in range(size):
            neighbours[turn] = world.contacts.targets[i64(robots[turn]) * degree + neighbours[turn]]
    else:
        _pick_among_uneven_degrees(world, robots, neighbours, size)


@inlined
def _pick_among_uneven_degrees(world: World, robots: Ints, words: Ints, size: int) -> None:
    for turn in range(size):
        robot = i64(robots[turn])
        first = world.contacts.offsets[robot]
        degree = u64(world.contacts.offsets[robot + 1] - first)
        rank = u64(words[turn]) * degree
        if degree == 0:
            words[turn] = world.robots
        elif rank & LOW_HALF < degree and rank & LOW_HALF < u64(1 << 32) % degree:
            words[turn] = draw_neighbour(world, robot)
        else:
            words[turn] = world.contacts.targets[first + i64(rank >> u64(32))]


@inlined
def take_in_order(world: World, order: Ints, done: int, batch: Batch, size: int) -> None:
    """For periodic clocks, where robots wake in the same order round after round."""
    place = done % world.robots
    for turn in range(size):
        batch.robots[turn] = order[place]
        batch.neighbours[turn] = draw_neighbour(world, order[place])
        place = place + 1 if place + 1 < world.robots else 0


@inlined
def count_changes(batch: Batch, size: int, holders: Ints) -> None:
    before, after = pointer(batch.before), pointer(batch.after)
    if len(holders) > _FEW_OPTIONS:
        for turn in range(size):
            holders[before[turn]] -= 1
            holders[after[turn]] += 1
        return
    for opinion in range(1, len(holders)):
        gain, byte = np.int16(0), np.uint8(opinion)
        for turn in range(size):
            gain = np.int16(gain + (after[turn] == byte) - (before[turn] == byte))
        holders[opinion] += gain
        holders[0] -= gain


@inlined
def all_hold(world: World, opinion: int) -> bool:
    """Starts from the last robot that disagreed, which most likely still does."""
    robot = world.state.witness
    for _ in range(world.robots):
        if world.opinions[robot] != opinion:
            world.state.witness = robot
            return False
        robot = robot + 1 if robot + 1 < world.robots else 0
    return True
