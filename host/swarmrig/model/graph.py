"""A graph as sorted neighbour lists. A complete graph stores none."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from swarmrig.errors import InputError
from swarmrig.support import limits
from swarmrig.support.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Graph:
    """Robot i may ask `targets[offsets[i] : offsets[i + 1]]`."""

    robots: int
    complete: bool = False
    offsets: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    targets: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    directed: bool = False
    names: list[str] | None = None
    positions: Floats | None = None  # NaN for a robot that the file does not place
    weights: Floats | None = None  # of each target: the rate at which the robot asks it
    repeated_edges: int = 0
    self_loops: int = 0
    notes: tuple[str, ...] = ()  # what the user should know about how their file was read

    @classmethod
    def from_edges(
        cls,
        robots: int,
        sources: Ints,
        targets: Ints,
        directed: bool = False,
        names: list[str] | None = None,
        positions: Floats | None = None,
        weights: Floats | None = None,
    ) -> "Graph":
        """Of an edge that is listed twice, the first weight counts."""
        check_edge_count(len(sources))
        proper = sources != targets
        loops = len(sources) - int(proper.sum())
        if loops:
            sources, targets = sources[proper], targets[proper]
            weights = None if weights is None else weights[proper]
        arcs = np.empty(len(sources) * (1 if directed else 2), np.int64)
        pair_keys(sources, targets, arcs[: len(sources)])
        if not directed:
            pair_keys(targets, sources, arcs[len(sources) :])
        if weights is not None:
            rows = np.arange(len(arcs)) % max(len(weights), 1)
            weights = weights[rows[np.lexsort((rows, arcs))]]
        arcs.sort()
        repeats = np.flatnonzero(arcs[1:] == arcs[:-1])
        if len(repeats):
            arcs = np.delete(arcs, repeats)
            weights = None if weights is None else np.delete(weights, repeats + 1)
        offsets = np.searchsorted(arcs, np.arange(robots + 1, dtype=np.int64) << 32)
        return cls(
            robots,
            offsets=offsets.astype(np.int32),
            targets=arcs.astype(np.int32),
            directed=directed,
            names=names,
            positions=positions,
            weights=weights,
            repeated_edges=len(repeats) // (1 if directed else 2),
            self_loops=loops,
        )

    @property
    def edges(self) -> int:
        if self.complete:
            return self.robots * (self.robots - 1) // 2
        return len(self.targets) // (1 if self.directed else 2)

    @cached_property
    def degrees(self) -> Ints:
        if self.complete:
            return np.broadcast_to(self.robots - 1, self.robots)
        return np.diff(self.offsets)

    def links(self) -> csr_array:
        """The adjacency matrix, without weights. Not for a complete graph."""
        ones = np.broadcast_to(1.0, len(self.targets))
        return csr_array((ones, self.targets, self.offsets), (self.robots, self.robots))

    def pairs(self) -> Ints:
        """[edge, end]. An undirected edge comes once. Not for a complete graph."""
        ends = np.column_stack([np.repeat(np.arange(self.robots), self.degrees), self.targets])
        return ends if self.directed else ends[ends[:, 0] < ends[:, 1]]

    @cached_property
    def isolated(self) -> int:
        """How many robots have no one to ask."""
        return self.robots - int(np.count_nonzero(self.degrees))

    @cached_property
    def components(self) -> int:
        if self.complete:
            return 1
        matrix = self.links()
        # On a symmetric matrix both kinds agree, and "strong" needs no transposed copy.
        return connected_components(matrix, connection="weak" if self.directed else "strong")[0]

    def check(self) -> None:
        """For arrays read from disk: the kernel indexes with them unchecked."""
        offsets, targets, weights, places = self.offsets, self.targets, self.weights, self.positions
        if (
            offsets.shape != (self.robots + 1,)
            or targets.shape != (offsets[-1],)
            or offsets[0] != 0
            or self.degrees.min() < 0
            or not 0 <= targets.min(initial=0) <= targets.max(initial=0) < self.robots
            or len(self.names or offsets[1:]) != self.robots
            or (weights is not None and (weights.shape != targets.shape or unfit(weights).any()))
            or (places is not None and places.shape not in ((self.robots, 2), (self.robots, 3)))
        ):
            raise ValueError("its arrays do not make a graph")

    def name(self, robot: int) -> str:
        return self.names[robot] if self.names else str(robot)

    def index(self, name: int | str) -> int | None:
        if self.names:
            return self._indices.get(str(name))
        return int(name) if str(name).isdecimal() and int(name) < self.robots else None

    def indices(self, names: Iterable[int | str]) -> list[int]:
        return [index for index in map(self.index, names) if index is not None]

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {name: robot for robot, name in enumerate(self.names or [])}


def pair_keys(high: Ints, low: Ints, out: Ints | None = None) -> Ints:
    """One sortable number for each ordered pair of robots."""
    keys: Ints = np.left_shift(high, 32, out=out, dtype=np.int64)
    keys |= low
    return keys


def unfit(weights: Floats) -> Flags:
    return ~(np.isfinite(weights) & (weights > 0))


def check_edge_count(edges: float) -> None:
    if edges > limits.EDGES:
        raise InputError(
            f"topology: about {edges:,.0f} edges are past the limit of {limits.EDGES:,}. "
            'Use fewer robots or neighbours; kind = "complete" has no such limit.'
        )
