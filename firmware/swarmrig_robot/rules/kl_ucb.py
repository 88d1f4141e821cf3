"""Each robot alone plays KL-UCB at level ln t."""

from math import log

from swarmrig_robot.bandits import best_by_kl, learn_alone, start_counting
from swarmrig_robot.world import Memory, Parameters, World


def start(me: Memory, p: Parameters) -> None:
    start_counting(me, p.options)


async def tick(me: Memory, p: Parameters, world: World) -> None:
    arm = best_by_kl(me, log(me.t + 1))
    learn_alone(me, arm, await world.pull(arm))
