"""A rule to start from: like best-option, but a failed pull may shake a robot's belief.

Try it with `swarmrig check my_rule.py`, then `swarmrig run my_rule.toml`.
"""

from swarmrig_robot.world import Memory, Parameters, World

# Defaults. An experiment sets them under [rule], and the rule reads them as p.mu and p.doubt.
PARAMETERS = {"mu": 0.2, "doubt": 0.3}
LIMITS = {"mu": (0, 1), "doubt": (0, 1)}

# To remember more than the opinion, declare numbers or lists of numbers. There is then no ODE.
#
# def start(me, p):
#     me.pulls = [0] * (p.options + 1)


async def tick(me: Memory, p: Parameters, world: World) -> None:
    """One turn. `me.opinion` is 0 for undecided or an option from 1 to p.options."""
    if me.opinion == 0 and world.random() < p.mu:
        arm = 1 + world.below(p.options)
    else:
        arm = await world.ask()  # the opinion of a random neighbour
    if arm == 0:
        return
    if await world.pull(arm):  # the reward: 1 or 0
        me.opinion = arm
    elif arm == me.opinion and world.random() < p.doubt:
        me.opinion = 0
