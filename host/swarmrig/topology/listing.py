"""Edges as a reader found them, and the checks that make a graph of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from swarmrig.arrays import Floats, Ints
from swarmrig.errors import InputError, some_of
from swarmrig.topology.graph import Graph, unfit
from swarmrig.topology.names import in_order


@dataclass(frozen=True)
class Listing:
    robots: int
    sources: Ints
    targets: Ints
    directed: bool
    names: list[str] | None = None
    weights: Floats | None = None
    positions: Floats | None = None
    has_unused_weights: bool = False
    spare_columns: Sequence[str] = ()  # of numbers, which might be weights

    def graph(self, origin: object) -> Graph:
        """`origin` is the file or key to name in an error."""
        if not self.robots:
            raise InputError(f"{origin} holds no robots. Add some.")
        self._check_weights(origin)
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
        elif spare := some_of(map(repr, self.spare_columns)):
            notes.append(f"Columns not used: {spare}. topology.weight can name one as the weights.")
        if self.weights is not None and graph.repeated_edges:
            notes.append("An edge that is listed more than once has the first of its weights.")
        return replace(graph, notes=tuple(notes))

    def _check_weights(self, origin: object) -> None:
        if self.weights is None:
            return
        for edge in np.flatnonzero(unfit(self.weights) & (self.sources != self.targets))[:1]:
            ends = int(self.sources[edge]), int(self.targets[edge])
            source, target = (self.names[end] if self.names else end for end in ends)
            raise InputError(
                f"{origin}: the edge from {source!r} to {target!r} has the weight "
                f"{self.weights[edge]:g}. Give it a positive, finite one, or remove the edge."
            )
