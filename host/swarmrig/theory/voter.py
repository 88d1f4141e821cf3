"""The voter model is a set of random walks run backwards, which merge when they meet."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve

from swarmrig.arrays import Floats
from swarmrig.theory.expansion import adjacency
from swarmrig.theory.markov import leaving_rates
from swarmrig.theory.statement import Setting, Statement, unless
from swarmrig.topology import Graph

_EXACT = 10
_DENSE = {True: 500, False: 3000}  # by whether it must be quick


def statements(setting: Setting) -> Iterator[Statement]:
    mass = stationary_mass(setting.graph)
    assumptions = setting.as_modelled | {
        "one group of robots that all others lead to": mass is not None,
        "no undecided robot": setting.shares[0] == 0,
    }
    if refusal := unless("Stationary mass", assumptions):
        yield refusal
        return
    states = setting.experiment.start.states
    chances = setting.shares if states is None else np.bincount(states, mass, setting.options + 1)
    listed = ", ".join(f"{chance:.4g}" for chance in chances[1:])
    text = f"The chances of consensus on each option are {listed}: its first holders' mass."
    yield Statement("Stationary mass", text, {"consensus": chances.tolist()})
    yield _coalescence(setting)


def stationary_mass(graph: Graph) -> Floats | None:
    """None where the walk has more than one place to settle."""
    if not graph.directed:
        even = graph.complete or graph.weights is not None or graph.robots == 1
        weights = np.ones(graph.robots) if even else graph.degrees.astype(float)
        return weights / weights.sum() if graph.components == 1 else None
    rates = _walk(graph)
    count, groups = connected_components(rates, connection="strong")
    sources, targets = (groups[ends] for ends in rates.nonzero())
    closed = np.setdiff1d(np.arange(count), sources[sources != targets])
    if len(closed) > 1:
        return None
    anchor, *rest = np.flatnonzero(groups == closed[0])
    mass = np.zeros(graph.robots)
    mass[anchor] = 1
    if rest:
        leaving = leaving_rates(rates)[rest][:, rest]
        mass[rest] = spsolve(leaving.T.tocsc(), rates[[anchor]][:, rest].toarray()[0])
    return np.asarray(mass / mass.sum())


def _walk(graph: Graph) -> csr_array:
    if graph.weights is not None:
        return adjacency(graph)
    return csr_array(diags_array(1 / np.maximum(graph.degrees, 1)) @ adjacency(graph))


def _coalescence(setting: Setting) -> Statement:
    name, graph, n = "Coalescence", setting.graph, setting.graph.robots
    if graph.complete:
        time, how = (n - 1) ** 2 / n, "is"
    elif n <= _EXACT:
        time, how = _exact_coalescence(_walk(graph)), "is"
    else:
        most = _DENSE[setting.is_quick]
        if refusal := unless(
            name, {f"an undirected graph of at most {most:,}": not graph.directed and n <= most}
        ):
            return refusal
        # Two walks meet within the longest hitting time, and n within e (ln n + 2) times that.
        time, how = math.e * (math.log(n) + 2) * _longest_hitting_time(graph), "is at most"
    time /= setting.experiment.rate
    text = (
        f"The mean time for walks from all robots to merge {how} {time:.4g}. Consensus is no later."
    )
    return Statement(name, text, {"mean_time_at_most": time})


def _exact_coalescence(rates: csr_array) -> float:
    """A state is the set of robots that have a walk on them, as a bit mask."""
    masks, edges = np.arange(1 << rates.shape[0]), rates.tocoo()
    masks = masks[np.bitwise_count(masks) > 1]
    if not len(masks):
        return 0.0
    state, edge = np.nonzero(masks[:, None] >> edges.row & 1)
    after = masks[state] & ~(1 << edges.row[edge]) | 1 << edges.col[edge]
    moves = coo_array((edges.data[edge], (masks[state], after)), (masks[-1] + 1,) * 2).tocsr()
    leaving = leaving_rates(moves)[masks][:, masks]
    return float(spsolve(leaving.tocsc(), np.ones(len(masks)))[-1])


def _longest_hitting_time(graph: Graph) -> float:
    mass = stationary_mass(graph)
    assert mass is not None
    fundamental = np.linalg.inv(leaving_rates(_walk(graph)).toarray() + mass)
    return float(((fundamental.diagonal() - fundamental) / mass).max())
