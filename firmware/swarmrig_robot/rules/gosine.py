"""Chawla, Sankararaman, Ganesh and Shakkottai: UCB on a share of the arms and two guests.

With `blocking` (Vial, Shakkottai and Srikant), a robot ignores whoever recommends badly.
"""

from swarmrig_robot.bandits import (
    begin_phase,
    best_by_ucb,
    is_new,
    learn_in_phase,
    phase_length,
    phase_pulls,
    start_phases,
    take_share,
)
from swarmrig_robot.world import Memory, Parameters, World

PARAMETERS = {"alpha": 4.0, "beta": 3, "uneven": 0.0, "blocking": False}
LIMITS = {"alpha": (0, 1000), "beta": (1, 4), "uneven": (0, 10)}

SLOTS = 64  # neighbours that can be blocked at once


def start(me: Memory, p: Parameters) -> None:
    start_phases(me, p.options)
    me.sender = me.advice = 0
    me.blocked = [0] * (SLOTS if p.blocking else 1)
    me.blocked_until = [0] * len(me.blocked)


def is_blocked(me: Memory, neighbour: int) -> bool:
    for slot in range(len(me.blocked)):
        if me.blocked[slot] == neighbour and me.blocked_until[slot] > me.phase:
            return True
    return False


async def ask_unblocked(me: Memory, world: World) -> int:
    if me.advice != 0 and me.advice != me.opinion:
        slot = me.blocked_until.index(min(me.blocked_until))
        me.blocked[slot] = me.sender
        me.blocked_until[slot] = me.phase * me.phase
    free = world.degree()
    for slot in range(len(me.blocked)):
        free -= me.blocked_until[slot] > me.phase
    if free == 0:
        return 0
    me.sender = world.below(world.degree())
    while is_blocked(me, me.sender):
        me.sender = world.below(world.degree())
    return await world.ask_neighbour(me.sender)


async def tick(me: Memory, p: Parameters, world: World) -> None:
    # The ask waits for the next wake, by when neighbours have finished the same phase.
    if me.t == me.phase_end:
        if me.t == 0:
            take_share(me, p.options, world.number(), world.swarm_size(), 2)
        else:
            me.advice = await ask_unblocked(me, world) if p.blocking else await world.ask()
        if is_new(me, me.advice):
            first, second = me.arms[me.kept], me.arms[me.kept + 1]
            me.arms[me.kept + (phase_pulls(me, second) < phase_pulls(me, first))] = me.advice
        begin_phase(me, int(phase_length(me.phase, p.beta) * (1 + p.uneven * world.random())))
    arm = best_by_ucb(me, p.alpha)
    learn_in_phase(me, arm, await world.pull(arm))
