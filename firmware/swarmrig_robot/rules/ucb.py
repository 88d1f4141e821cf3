"""Each robot alone plays the arm with the highest mean + sqrt(alpha ln t / pulls)."""

from swarmrig_robot.bandits import best_by_ucb, learn_alone, start_counting
from swarmrig_robot.world import Memory, Parameters, World

PARAMETERS = {"alpha": 4.0}
LIMITS = {"alpha": (0, 1000)}


def start(me: Memory, p: Parameters) -> None:
    start_counting(me, p.options)


async def tick(me: Memory, p: Parameters, world: World) -> None:
    arm = best_by_ucb(me, p.alpha)
    learn_alone(me, arm, await world.pull(arm))
