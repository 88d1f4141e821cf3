"""After Sankararaman, Ganesh and Shakkottai: UCB on a set of arms that gossip only adds to.

This is a reconstruction from a summary of the paper, so its phase lengths are our own.
"""

from math import ceil, log

from swarmrig_robot.bandits import (
    add_arm,
    begin_phase,
    best_by_ucb,
    learn_in_phase,
    start_phases,
    take_share,
)
from swarmrig_robot.world import Memory, Parameters, World

PARAMETERS = {"alpha": 4.0, "short_phase": 100}
LIMITS = {"alpha": (0, 1000), "short_phase": (1, 1_000_000)}


def start(me: Memory, p: Parameters) -> None:
    start_phases(me, p.options)


async def tick(me: Memory, p: Parameters, world: World) -> None:
    if me.t == me.phase_end:
        if me.t == 0:
            take_share(me, p.options, world.number(), world.swarm_size(), 0)
        else:
            add_arm(me, await world.ask())
        short_phases = ceil(3 * log(world.swarm_size()))  # enough for a rumour to spread
        begin_phase(me, p.short_phase << max(me.phase - short_phases, 0))
    arm = best_by_ucb(me, p.alpha)
    learn_in_phase(me, arm, await world.pull(arm))
