"""What every check shares."""

from typing import Protocol

import numpy as np
from scipy.stats import binom

from swarmrig.analysis.audit.histories import History
from swarmrig.support.arrays import Floats


class Check(Protocol):
    """Takes each replicate in turn, and then judges every robot on all of them."""

    name: str
    share: float  # its part of the audit's error rate

    def add(self, history: History) -> None: ...

    def p_values(self) -> Floats:
        """For each robot. 0 means that it did what a sound robot never does."""

    def explain(self, robot: int) -> str: ...


def two_sided(too_few: Floats | float, too_many: Floats | float) -> Floats:
    """One p-value from those of the two tails."""
    return np.asarray(np.minimum(1, 2 * np.minimum(too_few, too_many)))


def binomial_p(hits: Floats, tries: Floats, chance: Floats | float, tolerance: float = 0) -> Floats:
    """Two-sided, against any chance within the tolerance."""
    too_few = binom.cdf(hits, tries, np.clip(chance - tolerance, 0, 1))
    too_many = binom.sf(hits - 1, tries, np.clip(chance + tolerance, 0, 1))
    return two_sided(too_few, too_many)
