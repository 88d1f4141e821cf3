"""The voter model: copy a neighbour."""

from swarmrig_robot.world import Memory, Parameters, World

UNDECIDED = False


async def tick(me: Memory, p: Parameters, world: World) -> None:
    heard = await world.ask()
    if heard != 0:
        me.opinion = heard
