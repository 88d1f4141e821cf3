"""One robot's turns among neighbours whose opinions are given, in the loop that a run calls."""

from typing import Any

from swarmrig.engines.kernel.machine import reference
from swarmrig.engines.kernel.records import Model, Work
from swarmrig.support.arrays import Floats, Ints, Rows

# Set by `compiling`
HAS_OWN_CLOCKS = False


def take_turns(
    model: Model, work: Work, take: Any, robot: int, script: Ints, notes: tuple[Ints, Floats, Rows]
) -> None:
    """A row of `script` has the first neighbour to ask, and then each robot's opinion.

    `notes` gets the robot's opinion, its memory and the replicate's state after each turn.
    """
    model_at, work_at = reference(model), reference(work)
    opinions, memories, states = notes
    for turn in range(len(script)):
        for other in range(model.robots):
            if other != robot:
                work.opinions[other] = script[turn, 1 + other]
        work.batch.robots[0], work.batch.neighbours[0] = robot, script[turn, 0]
        work.states[0].time = turn + 1
        take(model_at, work_at, 0, robot if HAS_OWN_CLOCKS else 1)
        opinions[turn], states[turn] = work.opinions[robot], work.states[0]
        for word in range(memories.shape[1]):
            memories[turn, word] = work.memory[robot, word]
        work.progress[0] = turn + 1
