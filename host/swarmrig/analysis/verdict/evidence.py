"""Tests of counts that stay valid however the run came to stop.

Each p-value is one over a mixture likelihood ratio. By Ville's inequality such a ratio ever reaches
1/a with chance at most a, so stopping at consensus or at Ctrl-C raises no false alarms.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, xlogy

from swarmrig.support.arrays import Floats

RATE_TOLERANCE = 0.05

_RULING_OUT = math.log(1e4)  # a log likelihood ratio that under 1 bad run in 10,000 reaches
_HEAVY_LOSS = 0.5  # of requests, when 30% of messages are lost each way


class DueTurns(NamedTuple):
    """The turns that sound robots would have taken."""

    mean: float
    dispersion: float = 1  # the variance over the mean
    at_once: int = 0  # so many may come at the start, however slow the clocks are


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
    return np.asarray(np.exp(np.minimum(0, declared - betaln(rewards + 1, failures + 1))))


def loss_p(lost: int, total: int) -> float:
    """Against losses whose chance is at most the tolerance."""
    if lost <= RATE_TOLERANCE * total:
        return 1.0
    return float(reward_ps(np.array(lost), np.array(total), np.array(RATE_TOLERANCE)))


def rules_out_other_speeds(turns: int, due: DueTurns) -> bool:
    """Whether the turns are far likelier from true clocks than at half, or twice, the speed."""
    timed = due.mean - due.at_once
    if timed <= 0:
        return False
    others = due.at_once + timed / 2, due.at_once + timed * 2
    log_ratio = min(turns * math.log(due.mean / other) - due.mean + other for other in others)
    return log_ratio / due.dispersion >= _RULING_OUT


def rules_out_heavy_loss(lost: int, total: int) -> bool:
    by_lost = lost * math.log(RATE_TOLERANCE / _HEAVY_LOSS)
    by_answered = (total - lost) * math.log((1 - RATE_TOLERANCE) / (1 - _HEAVY_LOSS))
    return by_lost + by_answered >= _RULING_OUT
