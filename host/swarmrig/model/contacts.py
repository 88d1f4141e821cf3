"""Whom a robot can ask, for the engines and the audit.

The plain functions take their random draws as arguments, and the kernel compiles them. Only its two
fast paths, `batches` and `frontier`, read the arrays directly. They need fixed contacts.
"""

from typing import NamedTuple

import numpy as np

from swarmrig.model.graph import Graph, pair_keys
from swarmrig.support.arrays import Flags, Floats, Ints
from swarmrig_robot.stream import last_at_most

_TOTAL_WEIGHT = 1 << 23  # robots draw 24 bits at a time


class Contacts(NamedTuple):
    """Robot i can ask `targets[offsets[i] : offsets[i + 1]]`, unless all can ask all."""

    robots: int
    is_complete: bool
    offsets: Ints
    targets: Ints
    is_weighted: bool
    weights: Floats
    weight_sums: Floats  # of the weights before each target

    @classmethod
    def on(cls, graph: Graph) -> "Contacts":
        weights = np.zeros(0) if graph.weights is None else graph.weights.astype(float)
        return cls(
            graph.robots,
            graph.complete and graph.robots > 1,
            np.zeros(2, np.int32) if graph.complete else graph.offsets,
            graph.targets,
            graph.weights is not None,
            weights,
            np.cumulative_sum(weights, include_initial=True),
        )

    def ranges(self, robot: int) -> list[tuple[int, int]]:
        """A robot's neighbours as it is told them: (first, count), or (neighbour, weight)."""
        if self.is_complete:
            ranges = [(0, robot), (robot + 1, self.robots - robot - 1)]
            return [(first, count) for first, count in ranges if count]
        own = slice(*self.offsets[robot : robot + 2])
        neighbours = self.targets[own].tolist()
        if self.is_weighted:
            sizes = self.weights[own] * _TOTAL_WEIGHT / self.weights[own].sum(initial=1e-300)
            return list(zip(neighbours, sizes.round().clip(1).astype(int).tolist(), strict=True))
        ranges = []
        for neighbour in neighbours:
            if ranges and sum(ranges[-1]) == neighbour:
                ranges[-1] = (ranges[-1][0], ranges[-1][1] + 1)
            else:
                ranges.append((neighbour, 1))
        return ranges

    def can_ask(self, askers: Ints, asked: Ints) -> Flags:
        if self.is_complete:
            are_distinct: Flags = askers != asked
            return are_distinct
        sources = np.repeat(np.arange(self.robots), np.diff(self.offsets))
        return np.isin(pair_keys(askers, asked), pair_keys(sources, self.targets))


def degree(contacts: Contacts, robot: int) -> int:
    if contacts.is_complete:
        return contacts.robots - 1
    return int(contacts.offsets[robot + 1] - contacts.offsets[robot])


def nth_neighbour(contacts: Contacts, robot: int, rank: int) -> int:
    if contacts.is_complete:
        return rank + (rank >= robot)
    return int(contacts.targets[contacts.offsets[robot] + rank])


def weighted_neighbour(contacts: Contacts, robot: int, uniform: float) -> int:
    """Each is chosen in proportion to its weight. The robot must have one."""
    first, end = int(contacts.offsets[robot]), int(contacts.offsets[robot + 1])
    sums = contacts.weight_sums
    point = sums[first] + uniform * (sums[end] - sums[first])
    return int(contacts.targets[last_at_most(sums, first, end, point)])
