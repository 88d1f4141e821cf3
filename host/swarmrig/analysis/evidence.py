"""Tests of counts that stay valid however the run came to stop.

Each p-value is one over a mixture likelihood ratio. By Ville's inequality such a ratio ever reaches
1/a with chance at most a, so stopping at consensus or at Ctrl-C raises no false alarms.
"""

import math

import numpy as np
from scipy.special import betaln, xlogy

from swarmrig.arrays import Floats

RATE_TOLERANCE = 0.05


def turn_rate_p(turns: float, expected: float) -> float:
    """Against a Poisson count whose mean is within the tolerance of `expected`."""
    if expected <= 0:
        return 1.0
    nearest = min(max(turns / expected, 1 - RATE_TOLERANCE), 1 + RATE_TOLERANCE)
    mixture = math.lgamma(turns + 1) - (turns + 1) * math.log(expected + 1)
    return math.exp(min(0, turns * math.log(nearest) - nearest * expected - mixture))


def reward_ps(rewards: Floats, pulls: Floats, chances: Floats) -> Floats:
    """For each arm, against Bernoulli rewards with the declared chance."""
    failures = pulls - rewards
    declared = xlogy(rewards, chances) + xlogy(failures, 1 - chances)
    p_values: Floats = np.exp(np.minimum(0, declared - betaln(rewards + 1, failures + 1)))
    return p_values
