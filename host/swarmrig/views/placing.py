"""Where to draw each robot. Points are complex numbers here, which keeps the geometry short."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from swarmrig.model.graph import Graph
from swarmrig.support.arrays import Floats

Points = NDArray[np.complex128]

_PIVOTS = 24
_MOST_RELAXED = 400  # Relaxing looks at every pair of robots, so larger components skip it.
_RELAXING_STEPS = 60
_MOST_ON_A_CIRCLE = 40
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def place(graph: Graph) -> Floats:
    """[robots, 2] in the unit square, with y upwards, and always the same for the same graph.

    A graph's own positions are kept, in proportion. Otherwise distances follow hops.
    """
    if graph.positions is not None and np.isfinite(graph.positions[:, :2]).all(axis=1).any():
        points = _filled_in(graph.positions[:, 0] + 1j * graph.positions[:, 1], _links(graph))
    elif graph.complete:
        points = _evenly(graph.robots)
    else:
        points = _side_by_side(_links(graph))
    points = _fitted(points)
    return np.column_stack([points.real, points.imag]) + 0.5


def _links(graph: Graph) -> csr_array:
    links = graph.links().copy()
    return csr_array(links + links.T) if graph.directed else links


def _fitted(points: Points) -> Points:
    """Moves and scales the points into a square of side 1 around 0."""
    x, y = points.real, points.imag
    centre = complex(x.min() + x.max(), y.min() + y.max()) / 2
    return (points - centre) / (float(max(np.ptp(x), np.ptp(y))) or 1)


def _evenly(robots: int) -> Points:
    """A circle, or for many robots the seeds of a sunflower."""
    steps = np.arange(robots)
    if robots <= _MOST_ON_A_CIRCLE:
        return np.exp(2j * np.pi * steps / robots)
    points: Points = np.sqrt((steps + 0.5) / robots) * np.exp(1j * _GOLDEN_ANGLE * steps)
    return points


def _filled_in(points: Points, links: csr_array) -> Points:
    """A robot that the file does not place goes among its neighbours, or else below the rest."""
    known = np.isfinite(points)
    points = np.where(known, points, 0)
    extent = max(np.ptp(points[known].real), np.ptp(points[known].imag)) or 1
    nudges = 0.02 * extent * np.exp(1j * _GOLDEN_ANGLE * np.arange(len(points)))
    while (reached := ~known & ((counts := links @ known.astype(float)) > 0)).any():
        points[reached] = np.asarray(links @ points)[reached] / counts[reached] + nudges[reached]
        known |= reached
    corner = complex(points[known].real.min(), points[known].imag.min() - 0.05 * extent)
    points[~known] = corner + np.linspace(0, extent, int((~known).sum()))
    return points


def _side_by_side(links: csr_array) -> Points:
    """Each component gets a square in proportion to its robots, in rows, the largest first."""
    labels = connected_components(links, directed=False)[1]
    members = np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])
    members.sort(key=len, reverse=True)
    points = np.zeros(len(labels), complex)
    width = 1.25 * np.sqrt(len(labels))
    left = top = height = 0.0
    for robots in members:
        side = np.sqrt(len(robots))
        if left + side > width:
            left, top, height = 0, top - height, 0
        shape = _evenly(len(robots)) if len(robots) < 3 else _by_hops(links[robots][:, robots])
        points[robots] = complex(left + side / 2, top - side / 2) + (side - 0.8) * _fitted(shape)
        left, height = left + side, max(height, side)
    return points


def _by_hops(links: csr_array) -> Points:
    """Places one component so that distances follow hops, by Brandes and Pich's pivot MDS."""
    robots = links.shape[0]
    if links.nnz == robots * (robots - 1):
        return _evenly(robots)
    hops, nearest = [], np.full(robots, np.inf)
    for _ in range(min(_PIVOTS, robots)):
        hops.append(dijkstra(links, indices=[int(nearest.argmax())], unweighted=True)[0])
        nearest = np.minimum(nearest, hops[-1])
    squares = np.square(hops)
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    strengths, axes = np.linalg.eigh(squares @ squares.T)
    x, y = (axes[:, k] @ squares / max(strengths[k], 1e-9) ** 0.25 for k in (-1, -2))
    points = _fitted(x + 1j * y) * np.max(hops)
    # Robots with the same neighbours would hide each other.
    points += 0.4 * _evenly(robots)[np.random.default_rng(0).permutation(robots)]
    return points if robots > _MOST_RELAXED else _relaxed(points, dijkstra(links, unweighted=True))


def _relaxed(points: Points, hops: Floats) -> Points:
    """Stress majorisation: each robot moves to where the others would have it."""
    np.fill_diagonal(hops, np.inf)
    pull, push = hops**-2, (1 / hops).astype(np.float32)
    for _ in range(_RELAXING_STEPS):
        coarse = points.astype(np.complex64)
        force = push / (abs(coarse[:, None] - coarse) + np.float32(1e-4))
        wanted = (pull - force) @ np.column_stack([points.real, points.imag]) @ [1, 1j]
        points = 0.2 * points + 0.8 * (wanted + force.sum(axis=1) * points) / pull.sum(axis=1)
    return points
