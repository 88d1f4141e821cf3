"""How hard a graph is to cut in two: exactly when it is small, and otherwise between bounds."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh

from swarmrig.model.graph import Graph
from swarmrig.support.arrays import Floats
from swarmrig.support.budget import STEPS, Budget, OverBudget

_RESTARTS = 200  # of Lanczos's method, each with about 20 products

_Cuts = tuple[Floats, Floats, Floats]  # by set: the edges that leave it, its size, its total degree


@dataclass(frozen=True)
class Expansion:
    """Each is (low, high). Both are least over sets S that hold at most half of the whole."""

    isoperimetric: tuple[float, float]  # edges that leave S, for each robot in it
    conductance: tuple[float, float]  # edges that leave S, for each end of an edge in it
    is_rough: bool = False  # the spectral gap was not found, so the bounds are far apart


def adjacency(graph: Graph) -> csr_array:
    if graph.complete:
        return csr_array(1 - np.eye(graph.robots))
    weights = np.ones(len(graph.targets)) if graph.weights is None else graph.weights
    return csr_array((weights, graph.targets, graph.offsets), (graph.robots, graph.robots))


def expansion(graph: Graph, steps: float = STEPS, exact_up_to: int = 20) -> Expansion:
    """For an undirected graph with no weights. Up to `exact_up_to` robots, every cut is tried."""
    n = graph.robots
    if graph.components > 1 or n == 1:
        return Expansion((0, 0), (0, 0))
    if graph.complete:
        outside = n - n // 2
        return Expansion((outside, outside), (outside / (n - 1), outside / (n - 1)))
    if n <= exact_up_to:
        eta, phi = _least_ratios(graph, _all_cuts(graph))
        return Expansion((eta, eta), (phi, phi))
    try:
        gap, order = _second_eigenpair(graph, Budget("the spectral gap", steps))
        is_rough = False
    except (OverBudget, ArpackNoConvergence):
        gap, order, is_rough = 0.0, np.arange(n, dtype=float), True
    eta, phi = _least_ratios(graph, _sweep(graph, order))
    # Cheeger's inequality, and the one edge that must leave any set in a connected graph
    least_phi = max(gap / 2, 1 / graph.edges)
    least_eta = max(least_phi * int(graph.degrees.min()), 1 / (n // 2))
    return Expansion((min(least_eta, eta), eta), (min(least_phi, phi), phi), is_rough)


def _all_cuts(graph: Graph) -> _Cuts:
    """For every set of robots, indexed by bit mask. Each robot in turn doubles the tables."""
    cuts, sizes, volumes = np.zeros((3, 1))
    for robot, degree in enumerate(graph.degrees.tolist()):
        mask = sum(1 << other for other in graph.targets[graph.offsets[robot] :][:degree].tolist())
        inside = np.bitwise_count(np.arange(len(cuts)) & mask).astype(float)
        cuts = np.append(cuts, cuts + degree - 2 * inside)
        sizes, volumes = np.append(sizes, sizes + 1), np.append(volumes, volumes + degree)
    return cuts[1:-1], sizes[1:-1], volumes[1:-1]


def _second_eigenpair(graph: Graph, budget: Budget) -> tuple[float, Floats]:
    """The walk's spectral gap, and an order of the robots for cuts."""
    n, dense_steps = graph.robots, graph.robots**3 / 50
    is_dense = dense_steps <= budget.left
    budget.spend(dense_steps if is_dense else 20 * _RESTARTS * n)
    scale, links = graph.degrees**-0.5, adjacency(graph)
    if is_dense:
        values, vectors = np.linalg.eigh(scale[:, None] * links.toarray() * scale)
    else:

        def walk(vector: Floats) -> Floats:
            budget.spend(links.nnz / 20)
            return np.asarray(scale * (links @ (scale * vector)))

        start = np.random.default_rng(0).random(n)
        operator = LinearOperator((n, n), walk, dtype=float)
        values, vectors = eigsh(operator, 2, which="LA", maxiter=_RESTARTS, tol=1e-8, v0=start)
    return max(1 - float(values[-2]) - 1e-7, 0), vectors[:, -2] * scale


def _sweep(graph: Graph, keys: Floats) -> _Cuts:
    """As `_all_cuts`, but only for the sets of the first so many robots in order of `keys`."""
    order = np.argsort(keys)
    ranks = np.argsort(order)
    own = np.repeat(ranks, graph.degrees)
    change = np.bincount(own, np.sign(ranks[graph.targets] - own), graph.robots)
    volumes = graph.degrees[order].cumsum(dtype=float)
    return change.cumsum(dtype=float)[:-1], np.arange(1.0, graph.robots), volumes[:-1]


def _least_ratios(graph: Graph, sets: _Cuts) -> tuple[float, float]:
    cuts, sizes, volumes = sets
    smaller = np.minimum(sizes, graph.robots - sizes)
    lighter = np.minimum(volumes, 2 * graph.edges - volumes)
    return float((cuts / smaller).min()), float((cuts / lighter).min())
