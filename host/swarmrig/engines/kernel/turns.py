"""The only loops that hold a rule's `tick`. `compiling` loads a copy of this file for each rule."""

from typing import Any

import numpy as np

from swarmrig.engines.kernel import machine
from swarmrig.engines.kernel.batches import all_hold
from swarmrig.engines.kernel.machine import i64, inlined, pointer, record_at, referent, u64
from swarmrig.engines.kernel.records import Model, Reference, Work
from swarmrig.engines.kernel.world import World, make_world
from swarmrig.support.arrays import Floats

# Set by `compiling`
tick: Any = None
MEMORY = PARAMETERS = np.dtype([])
HAS_MEMORY = False


def take_batch(
    model_at: Reference[Model], work_at: Reference[Work], replicate: int, size: int
) -> tuple[int, int]:
    """Returns the turns taken, and which of them (from 1) brought the consensus that counts."""
    model, work = referent(model_at), referent(work_at)
    state = machine.stack_copy(work.states[replicate])
    p = machine.stack_copy(record_at(work.parameters, 0, PARAMETERS))
    world, batch = make_world(model, state, work.opinions), work.batch
    robots, neighbours = pointer(batch.robots), pointer(batch.neighbours)
    before, after = pointer(batch.before), pointer(batch.after)
    taken = agreed = 0
    while taken < size:
        robot = i64(robots[taken])
        old = i64(world.opinions[robot])
        new = _turn(world, work.memory, p, robot, i64(neighbours[taken]))
        before[taken], after[taken] = old, new
        taken += 1
        state.opinion_sum += new - old
        # The sum is a test that costs nothing and rarely passes without consensus.
        if state.opinion_sum == new * model.robots:
            machine.fence()  # the next tests are ones that the processor cannot predict
            if new != old and new != 0 and all_hold(world, new):
                if not agreed or model.replaces_earlier[new]:
                    agreed = taken
                if model.stops_on[new]:
                    break
    machine.copy_back(work.states[replicate], state)
    return taken, agreed


def take_one(
    model_at: Reference[Model], work_at: Reference[Work], replicate: int, robot: int
) -> int:
    """Returns the robot's new opinion."""
    work = referent(work_at)
    world = make_world(referent(model_at), work.states[replicate], work.opinions)
    return _turn(world, work.memory, record_at(work.parameters, 0, PARAMETERS), robot, -1)


@inlined
def _turn(world: World, memory: Floats, p: Any, robot: int, neighbour: int) -> int:
    me = record_at(memory, robot if HAS_MEMORY else 0, MEMORY)
    if not HAS_MEMORY:
        me = machine.stack_copy(me)
    me.opinion = world.opinions[robot]
    world.state.robot, world.state.first_neighbour = robot, neighbour
    tick(me, p, world)
    if u64(me.opinion) > u64(world.options):
        raise ValueError("me.opinion must be a whole number from 0 to p.options")
    world.opinions[robot] = me.opinion
    return i64(me.opinion)
