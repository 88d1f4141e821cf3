"""Edges as a reader found them, and the checks that make a graph of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from swarmrig.errors import InputError, some_of
from swarmrig.experiment.tables.rows import first_true
from swarmrig.experiment.topology.names import in_order
from swarmrig.model.graph import Graph, unfit
from swarmrig.support.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class Listing:
    """Edge i goes from robot `sources[i]` to `targets[i]`, numbered in the order of the file."""

    robots: int
    sources: Ints
    targets: Ints
    directed: bool
    names: list[str] | None = None
    weights: Floats | None = None
    positions: Floats | None = None
    has_unused_weights: bool = False
    spare_columns: Sequence[str] = ()  # the titles of unused columns that might be weights

    def oriented(self, one_way: Flags, wanted: bool | None, origin: object) -> "Listing":
        """Directs each edge as the file says, unless `wanted`, the user's `directed`, is False.

        An arc is a one-way edge. Among arcs, a two-way edge becomes one in each direction.
        """
        has_arcs = bool(one_way.any()) if len(one_way) else self.directed
        if wanted and not has_arcs:
            raise InputError(
                f"topology.directed: {origin} says that its edges have no direction. "
                "Remove the key."
            )
        directed = has_arcs and wanted is not False
        if not directed or one_way.all():
            return replace(self, directed=directed)
        copies = np.where(one_way | (self.sources == self.targets), 1, 2)
        arcs = self._only(np.repeat(np.arange(len(copies)), copies))
        back = copies.cumsum()[copies == 2] - 1
        arcs.sources[back], arcs.targets[back] = arcs.targets[back], arcs.sources[back]
        return replace(arcs, directed=True)

    def graph(self, origin: object) -> Graph:
        """Numbers the robots in the order of their names. `origin` is what an error names."""
        if not self.robots:
            raise InputError(f"{origin} holds no robots. Add some.")
        if self.weights is not None and not self.weights.all():  # 0 is no edge, as in a matrix
            return self._only(np.flatnonzero(self.weights)).graph(origin)
        if self.weights is not None:
            self._check_weights(self.weights, origin)
        sources, targets, names, positions = self.sources, self.targets, self.names, self.positions
        if names is not None:
            order = in_order(names)
            numbers = np.empty(self.robots, np.int32)
            numbers[order] = np.arange(self.robots)
            sources, targets = numbers[sources], numbers[targets]
            names = np.array(names, object)[order].tolist()
            positions = None if positions is None else positions[order]
        graph = Graph.from_edges(
            self.robots, sources, targets, self.directed, names, positions, self.weights
        )
        notes = []
        if self.has_unused_weights:
            notes.append("The topology's weights are not used. topology.weight = true uses them.")
        elif spare := some_of(self.spare_columns):
            notes.append(f"Columns not used: {spare}. topology.weight can name one as the weights.")
        if self.weights is not None and graph.repeated_edges:
            notes.append("An edge that is listed more than once has the first of its weights.")
        return replace(graph, notes=tuple(notes))

    def _only(self, edges: Ints) -> "Listing":
        weights = None if self.weights is None else self.weights[edges]
        sources, targets = self.sources[edges], self.targets[edges]
        return replace(self, sources=sources, targets=targets, weights=weights)

    def _check_weights(self, weights: Floats, origin: object) -> None:
        if (edge := first_true(unfit(weights) & (self.sources != self.targets))) is not None:
            ends = int(self.sources[edge]), int(self.targets[edge])
            source, target = (self.names[end] if self.names else end for end in ends)
            raise InputError(
                f"{origin}: the edge from {source!r} to {target!r} has the weight "
                f"{weights[edge]:g}. Give it a positive, finite one, or 0 for no edge."
            )
