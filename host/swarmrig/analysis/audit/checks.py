"""What every check shares."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.stats import binom

from swarmrig.analysis.audit.histories import History
from swarmrig.model.graph import Graph
from swarmrig.record.manifest import Manifest
from swarmrig.support.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class Subject:
    manifest: Manifest
    graph: Graph

    def zeros(self) -> Floats:
        return np.zeros(self.graph.robots)

    def count(self, history: History, chosen: Flags, weights: Any = None) -> Ints:
        """The chosen rows, or their weights, added up by robot."""
        kept = None if weights is None else weights[chosen]
        return np.bincount(history.robot[chosen], kept, self.graph.robots)


class Check(Protocol):
    name: str
    share: float  # of the error rate

    def add(self, history: History) -> None: ...

    def p_values(self) -> Floats:
        """For each robot. 0 means that it did what a sound robot never does."""

    def explain(self, robot: int) -> str: ...


def binomial_p(hits: Any, tries: Any, chance: Any, tolerance: float = 0) -> Floats:
    """Two-sided, against any chance within the tolerance."""
    too_few = binom.cdf(hits, tries, np.clip(chance - tolerance, 0, 1))
    too_many = binom.sf(hits - 1, tries, np.clip(chance + tolerance, 0, 1))
    p_values: Floats = np.minimum(1, 2 * np.minimum(too_few, too_many))
    return p_values
