"""95% confidence intervals for means over replicates."""

import numpy as np
from scipy.special import betaincinv, stdtrit

from swarmrig.arrays import Floats, Ints

_TAIL = 0.025


def mean_margin(moments: Floats, count: int) -> Floats:
    """Half the width of Student's interval, from the sum and the sum of squares."""
    variance = np.maximum(moments[1] - moments[0] ** 2 / count, 0) / (count - 1)
    margin: Floats = stdtrit(count - 1, 1 - _TAIL) * np.sqrt(variance / count)
    return margin


def fraction_interval(hits: Ints, count: int) -> Floats:
    """Clopper and Pearson's, which also holds when nearly all replicates end alike."""
    low = np.where(hits > 0, betaincinv(hits, count - hits + 1, _TAIL), 0)
    high = np.where(hits < count, betaincinv(hits + 1, count - hits, 1 - _TAIL), 1)
    return np.column_stack([low, high])
