"""Cruise and Ganesh: ask m neighbours, and switch if at least k hold the same other option."""

from swarmrig_robot.world import Memory, Parameters, World

PARAMETERS = {"m": 2, "k": 2, "replace": True}
LIMITS = {"m": (1, 1000), "k": (1, "m")}
UNDECIDED = False
CONSENSUS_LASTS = True


async def tick(me: Memory, p: Parameters, world: World) -> None:
    votes = [0] * (p.options + 1)
    winner = 0
    asked = [0] * (0 if p.replace else p.m)  # each neighbour's number, plus 1
    for poll in range(p.m if p.replace else min(p.m, world.degree())):
        if p.replace:
            heard = await world.ask()
        else:
            neighbour = world.below(world.degree())
            while neighbour + 1 in asked:
                neighbour = world.below(world.degree())
            asked[poll] = neighbour + 1
            heard = await world.ask_neighbour(neighbour)
        votes[heard] += 1
        if winner == 0 and heard != me.opinion and votes[heard] == p.k:
            winner = heard
    if winner != 0:
        me.opinion = winner
