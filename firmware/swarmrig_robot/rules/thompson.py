"""Each robot alone plays the arm whose draw from its Beta posterior is the highest."""

from math import cos, log, pi, sqrt

from swarmrig_robot.bandits import learn_alone, start_counting
from swarmrig_robot.world import Memory, Parameters, World


def start(me: Memory, p: Parameters) -> None:
    start_counting(me, p.options)


def gamma(shape: float, world: World) -> float:
    """Marsaglia and Tsang's method, for a shape of at least 1."""
    d = shape - 1 / 3
    while True:
        normal = sqrt(-2 * log(1 - world.random())) * cos(2 * pi * world.random())
        root = 1 + normal / sqrt(9 * d)
        if root > 0:
            cube, square, draw = root * root * root, normal * normal, 1 - world.random()
            if draw < 1 - 0.0331 * square * square:  # their squeeze, which spares most logarithms
                return d * cube
            if log(draw) < square / 2 + d * (1 - cube + log(cube)):
                return d * cube


async def tick(me: Memory, p: Parameters, world: World) -> None:
    best, highest = 1, -1.0
    for arm in range(1, p.options + 1):
        wins = min(max(me.wins[arm], 0), me.pulls[arm])  # a sensor may pay outside 0 to 1
        odds = gamma(1 + wins, world) / gamma(1 + me.pulls[arm] - wins, world)
        if odds > highest:
            best, highest = arm, odds
    learn_alone(me, best, await world.pull(best))
