"""As much of a run's graph as a picture can show, placed in the unit square."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse.csgraph import breadth_first_order
from scipy.spatial import KDTree

from swarmrig.model.graph import Graph
from swarmrig.record.folder import GRAPH, RunFolder
from swarmrig.support.arrays import Floats, Ints
from swarmrig.views.placing import place

MOST_ROBOTS = 2500
MOST_EDGES = 6000
_MOST_JOINED = 40  # The edges of a complete graph with more robots would only blacken it.


@dataclass(frozen=True)
class Sketch:
    graph: Graph
    robots: Ints  # those that are shown
    points: Floats  # [shown robot, axis]
    edges: Ints  # [shown edge, end], as places in `points`

    @cached_property
    def radius(self) -> float:
        """The radius of a robot's dot, small enough that most dots do not overlap."""
        spacings = np.asarray(KDTree(self.points).query(self.points, [2])[0])
        return float(np.clip(0.4 * np.median(spacings), 0.004, 0.015))

    @property
    def omissions(self) -> str:
        graph, shown = self.graph, len(self.robots)
        text = f"{shown:,} of {graph.robots:,} robots are shown. " if shown < graph.robots else ""
        if graph.complete and len(self.edges) < graph.edges:
            return text + "Every robot may ask every other, so no edges are drawn."
        if len(self.edges) < graph.edges:
            text += f"{len(self.edges):,} of {graph.edges:,} edges are drawn."
        return text.strip()


def sketch_of(folder: RunFolder) -> Sketch | None:
    """None where the folder keeps no graph."""
    if not folder.manifest.graph.complete and not (folder / GRAPH).exists():
        return None
    graph = folder.graph()
    robots = _shown(graph)
    if graph.complete:
        joined = len(robots) if len(robots) <= _MOST_JOINED else 0
        edges = np.column_stack(np.triu_indices(joined, 1))
        return Sketch(graph, robots, place(Graph(len(robots), complete=True)), edges)
    links = graph.links()[robots][:, robots]
    part = Graph(
        len(robots),
        offsets=links.indptr,
        targets=links.indices,
        directed=graph.directed,
        positions=None if graph.positions is None else graph.positions[robots],
    )
    edges = np.random.default_rng(0).permutation(part.pairs())[:MOST_EDGES]
    return Sketch(graph, robots, place(part), edges)


def _shown(graph: Graph) -> Ints:
    """A large graph is shown around its best connected robot, as a sample would have no edges."""
    first = np.arange(min(graph.robots, MOST_ROBOTS))
    if graph.complete or graph.robots <= MOST_ROBOTS:
        return first
    around = breadth_first_order(graph.links(), int(graph.degrees.argmax()))[0][:MOST_ROBOTS]
    return np.sort(np.concatenate([around, np.setdiff1d(first, around)])[:MOST_ROBOTS])
