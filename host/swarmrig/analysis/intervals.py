"""95% confidence intervals for means over replicates."""

import numpy as np
from scipy.special import betaincinv, stdtrit

from swarmrig.support.arrays import Flags, Floats, Ints

_TAIL = 0.025


def mean_margin(moments: Floats, count: int) -> Floats:
    """Half the width of Student's interval, from the sum and the sum of squares."""
    variance = np.maximum(moments[1] - moments[0] ** 2 / count, 0) / (count - 1)
    return np.asarray(stdtrit(count - 1, 1 - _TAIL) * np.sqrt(variance / count))


def fraction_interval(hits: Ints | Floats, count: float) -> Floats:
    """Clopper and Pearson's, which also holds when nearly all replicates end alike."""
    low = np.where(hits > 0, betaincinv(hits, count - hits + 1, _TAIL), 0)
    high = np.where(hits < count, betaincinv(hits + 1, count - hits, 1 - _TAIL), 1)
    return np.column_stack([low, high])


def effective_count(hits: Flags) -> float:
    """How many independent trials these [group, trial] are worth, after Korn and Graubard.

    Trials of one group may end alike. Two made-up groups, of all hits and of none, allow for a rare
    kind of group that happens not to be in the sample.
    """
    fractions = np.append(hits.mean(axis=1), [0, 1])
    mean, size = fractions.mean(), hits.shape[1]
    inflation = size * fractions.var() / (mean * (1 - mean))
    return float(hits.size / np.clip(inflation, 1, size))


def grouped_fraction_interval(hits: Flags) -> list[float]:
    count = effective_count(hits)
    return list(fraction_interval(np.array([hits.mean() * count]), count)[0].tolist())
