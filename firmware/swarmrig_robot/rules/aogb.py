"""Newton, Ganesh and Reeve: KL-UCB on a share of the arms and on two favourites."""

from math import exp, log

from swarmrig_robot.bandits import (
    add_arm,
    begin_phase,
    best_by_kl,
    learn_in_phase,
    phase_length,
    start_phases,
    take_share,
)
from swarmrig_robot.world import Memory, Parameters, World

PARAMETERS = {"alpha": 1.0}
LIMITS = {"alpha": (0, 10)}


def start(me: Memory, p: Parameters) -> None:
    start_phases(me, p.options)


async def tick(me: Memory, p: Parameters, world: World) -> None:
    if me.t == me.phase_end:
        if me.t == 0:
            take_share(me, p.options, world.number(), world.swarm_size(), 0)
        else:
            advice = await world.ask()
            me.size = me.kept
            add_arm(me, me.opinion)
            add_arm(me, advice)
        begin_phase(me, phase_length(me.phase, 3))
    # ln(1 + t**alpha ln(t)**2), in a form that single precision can hold
    ln_t = log(me.t + 1)
    arm = best_by_kl(me, p.alpha * ln_t + log(exp(-p.alpha * ln_t) + ln_t * ln_t))
    learn_in_phase(me, arm, await world.pull(arm))
