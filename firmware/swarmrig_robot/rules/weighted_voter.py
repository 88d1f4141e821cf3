"""Ganesh, Hauert and Valla: signal an option for as long, on average, as it measured good."""

from swarmrig_robot.world import Memory, Parameters, World

UNDECIDED = False
CONSENSUS_LASTS = True


def start(me: Memory, p: Parameters) -> None:
    me.wait = 0.0  # the first turn comes at once, and only measures


async def tick(me: Memory, p: Parameters, world: World) -> None:
    heard = await world.ask() if me.wait > 0 else 0
    if heard != 0:
        me.opinion = heard
    me.wait = await world.measure(me.opinion) if me.opinion != 0 else 1.0
