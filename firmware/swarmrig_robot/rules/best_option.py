"""Algorithm 1 of Su, Zubeldia and Lynch. The only memory is `me.opinion`, in 0..K."""

from swarmrig_robot.world import Memory, Parameters, World

PARAMETERS = {"mu": 0.2}
LIMITS = {"mu": (0, 1)}


async def tick(me: Memory, p: Parameters, world: World) -> None:
    if me.opinion == 0 and world.random() < p.mu:
        arm = 1 + world.below(p.options)
    else:
        arm = await world.ask()
    if arm != 0 and await world.pull(arm):
        me.opinion = arm
