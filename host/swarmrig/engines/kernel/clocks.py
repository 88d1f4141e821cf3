"""A clock for each robot, in a heap, for swarms whose robots do not all wake alike."""

import math

from swarmrig.engines.kernel.machine import inlined, pointer, uniform
from swarmrig.engines.kernel.records import State
from swarmrig.support.arrays import Floats, Ints


@inlined
def draw_wait(state: State, mean: float, speed: float, is_periodic: bool, is_first: bool) -> float:
    if speed == 0:
        return math.inf
    if is_periodic:
        return mean / speed * (uniform(state) if is_first else 1.0)
    return -mean / speed * math.log(1 - uniform(state))


@inlined
def sift_down(heap: Floats, sleepers: Ints, place: int) -> None:
    """The heap ends in an infinity, so that choosing a child needs no branch."""
    dues, robots, size = pointer(heap), pointer(sleepers), len(sleepers)
    due, robot = dues[place], robots[place]
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += dues[child + 1] < dues[child]
        if dues[child] >= due:
            break
        dues[place], robots[place] = dues[child], robots[child]
        place = child
    dues[place], robots[place] = due, robot
