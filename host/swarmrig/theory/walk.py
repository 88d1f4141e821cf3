"""The random walk that follows a robot's asks, and where it spends its time in the long run.

A general sparse solver fills in on a well-mixed graph, for hours and past any Ctrl-C, and loses all
accuracy when masses differ hugely. The two methods here never subtract, and count their work.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components

from swarmrig.model.graph import Graph
from swarmrig.support.arrays import Flags, Floats, Ints
from swarmrig.support.budget import PYTHON_CALL, Budget, OverBudget
from swarmrig.theory.expansion import adjacency

_MOST_AVERAGINGS = 1000
_ACCURACY = 1e-10
_LARGEST = 1e250  # mass, relative to another robot's


def walk_rates(graph: Graph) -> csr_array:
    if graph.weights is not None:
        return adjacency(graph)
    return csr_array(diags_array(1 / np.maximum(graph.degrees, 1)) @ adjacency(graph))


def closed_group(graph: Graph) -> Ints | None:
    """The robots among which every walk ends up. None where it has more than one such place."""
    if not graph.directed:
        return np.arange(graph.robots) if graph.components == 1 else None
    count, groups = connected_components(graph.links(), connection="strong")
    sources, targets = np.repeat(groups, graph.degrees), groups[graph.targets]
    is_closed = np.ones(count, bool)
    is_closed[sources[sources != targets]] = False
    return np.flatnonzero(is_closed[groups]) if is_closed.sum() == 1 else None


def undirected_mass(graph: Graph) -> Floats:
    """The stationary mass of each robot in a connected graph."""
    is_even = graph.weights is not None or graph.robots == 1
    weights = np.ones(graph.robots) if is_even else graph.degrees.astype(float)
    return np.asarray(weights / weights.sum())


def mass_by_opinion(graph: Graph, group: Ints, opinions: Ints, budget: Budget) -> Floats:
    """Up to the highest opinion that is held. `group` is the graph's closed group."""
    if not graph.directed:
        return np.bincount(opinions, undirected_mass(graph)).astype(float)
    held, columns = np.unique(opinions[group], return_inverse=True)
    budget.spend(5 * len(graph.targets) + len(group) * len(held))
    rates, holds = walk_rates(graph)[group][:, group], np.eye(len(held))[columns]
    found = np.ones(1) if len(held) == 1 else _by_averaging(rates, holds, budget)
    if found is None:
        found = _by_elimination(rates, holds, budget)
    return np.bincount(held, found / found.sum(), opinions.max() + 1).astype(float)


def _by_averaging(rates: csr_array, holds: Floats, budget: Budget) -> Floats | None:
    """For a walk that mixes fast. None if it does not.

    `times` is the mean time that a walk from each robot will spend on each opinion in its next
    step. The long-run mean always lies between the least and the greatest, which close in.
    """
    leaving = rates.sum(axis=1)
    jumps, times = diags_array(1 / leaving) @ rates, holds / leaving[:, None]
    steps = rates.nnz * (holds.shape[1] + 2) / 20 + 2 * holds.size + 40 * PYTHON_CALL
    for _ in range(min(_MOST_AVERAGINGS, int(budget.left / 2 / steps))):
        budget.spend(steps)
        times = 0.25 * times + 0.75 * (jumps @ times)  # a walk that never rests could oscillate
        least, greatest = times.min(axis=0), times.max(axis=0)
        if (greatest - least).sum() < _ACCURACY * least.sum():
            return np.asarray(times.mean(axis=0))
    return None


def _by_elimination(rates: csr_array, masses: Floats, budget: Budget) -> Floats:
    """For a graph that is small or thin, after Grassmann, Taksar and Heyman.

    A robot that is taken out hands its links and its mass to those that lead to it. `masses` is the
    mass by opinion that a robot stands for, relative to its own.
    """
    rng = np.random.default_rng(0)
    while len(masses) > 1:
        budget.spend(8 * rates.nnz + 2 * masses.size + 2000 * PYTHON_CALL)
        leaving = rates.sum(axis=1)
        new_links = np.diff(rates.indptr) * np.bincount(rates.indices, minlength=len(masses))
        can_go = masses.sum(axis=1) < _LARGEST * leaving
        goes = can_go & _local_minima(rates, np.where(can_go, new_links, np.inf), rng)
        if not goes.any():
            raise OverBudget("the walk would take too long to pass between parts of the graph")
        budget.spend(4 * new_links[goes].sum(dtype=float))
        staying = rates[~goes]
        into, onward = staying[:, goes], rates[goes][:, ~goes]
        masses = masses[~goes] + into @ (masses[goes] / leaving[goes, None])
        rates = staying[:, ~goes] + into @ (diags_array(1 / leaving[goes]) @ onward)
        rates = csr_array(rates - diags_array(rates.diagonal()))
    return np.asarray(masses[0])


def _local_minima(rates: csr_array, costs: Floats, rng: np.random.Generator) -> Flags:
    """The robots that cost less than all those linked to them, so no two of them are linked."""
    costs = costs + rng.random(len(costs))
    links = rates.tocoo()
    is_least = np.ones(len(costs), bool)
    is_least[np.where(costs[links.row] < costs[links.col], links.col, links.row)] = False
    return is_least
