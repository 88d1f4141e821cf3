"""The voter model is a set of random walks run backwards, which merge when they meet."""

import math

import numpy as np
from scipy.sparse import coo_array, csr_array

from swarmrig.model.graph import Graph
from swarmrig.support.arrays import Ints
from swarmrig.support.budget import Budget, OverBudget
from swarmrig.theory.markov import absorb, leaving_rates
from swarmrig.theory.statement import Setting, Statement, left_out, unless
from swarmrig.theory.walk import closed_group, mass_by_opinion, undirected_mass, walk_rates


def statements(setting: Setting) -> list[Statement]:
    group = closed_group(setting.graph)
    assumptions = setting.as_modelled | {
        "one group of robots that all others lead to": group is not None,
        "no undecided robot": setting.shares[0] == 0,
    }
    if refusal := unless("Stationary mass", assumptions):
        return [refusal]
    assert group is not None
    return [_stationary_mass(setting, group), coalescence(setting)]


def _stationary_mass(setting: Setting, group: Ints) -> Statement:
    name, states = "Stationary mass", setting.experiment.start.states
    chances = setting.shares  # of robots placed at random, whatever their masses
    if states is not None:
        budget = Budget("the walk's stationary distribution", setting.steps)
        try:
            masses = mass_by_opinion(setting.graph, group, np.array(states), budget)
        except OverBudget as reason:
            return left_out(name, reason, setting.steps)
        chances = np.pad(masses, (0, len(chances) - len(masses)))
    listed = ", ".join(f"{chance:.4g}" for chance in chances[1:])
    text = f"The chances of consensus on each option are {listed}: its first holders' mass."
    return Statement(name, text, {"consensus": chances.tolist()})


def coalescence(setting: Setting, exact_up_to: int = 10) -> Statement:
    """How long the walks take to merge: exactly for up to `exact_up_to` robots, else a bound."""
    name, graph, n = "Coalescence", setting.graph, setting.graph.robots
    if graph.complete:
        time, how = (n - 1) ** 2 / n, "is"
    elif n <= exact_up_to:
        if (exact := _exact_coalescence(walk_rates(graph))) is None:
            return Statement(name, "Left out: walks merge so slowly that rounding swamps the time.")
        time, how = exact, "is"
    else:
        wanted = f"an undirected graph, or at most {exact_up_to} robots"
        if refusal := unless(name, {wanted: not graph.directed}):
            return refusal
        try:
            hitting = _longest_hitting_time(graph, Budget("the hitting times", setting.steps))
        except OverBudget as reason:
            return left_out(name, reason, setting.steps)
        # Two walks meet within the longest hitting time, and n within e (ln n + 2) times that.
        time, how = math.e * (math.log(n) + 2) * hitting, "is at most"
    time /= setting.experiment.rate
    text = f"The mean time for walks from all robots to merge {how} {time:.4g}."
    return Statement(name, f"{text} Consensus is no later.", {"mean_time_at_most": time})


def _exact_coalescence(rates: csr_array) -> float | None:
    """A state is the set of robots that have a walk on them, as a bit mask."""
    masks, edges = np.arange(1 << rates.shape[0]), rates.tocoo()
    before, edge = np.nonzero(masks[:, None] >> edges.row & 1)
    after = before & ~(1 << edges.row[edge]) | 1 << edges.col[edge]
    moves = coo_array((edges.data[edge], (before, after)), (len(masks), len(masks))).tocsr()
    has_merged, start = np.bitwise_count(masks) == 1, masks == masks[-1]
    merging = absorb(moves, has_merged.astype(int), start.astype(float), 1)
    return merging.mean_time if merging else None


def _longest_hitting_time(graph: Graph, budget: Budget) -> float:
    budget.spend(graph.robots**3 / 100)
    mass, leaving = undirected_mass(graph), leaving_rates(walk_rates(graph)).toarray()
    fundamental = np.linalg.inv(leaving + mass)
    return float(((fundamental.diagonal() - fundamental) / mass).max())
