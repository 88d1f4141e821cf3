"""The exact chance and time of consensus, from the whole Markov chain."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import splu
from scipy.special import gammaln, xlogy

from swarmrig.support.arrays import Floats, Ints
from swarmrig.support.budget import Budget
from swarmrig.theory.expansion import adjacency
from swarmrig.theory.statement import Setting
from swarmrig.theory.switching import Switching

_COUNTLESS = 10**18  # states; more would overflow a float in the estimates below
# The diagonal dominates, so pivoting is not needed, and it would spoil the sparse ordering.
_NO_PIVOTING: dict[str, Any] = {"diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}

# By state: how many robots hold each opinion, the rates to other states, and the chance at first.
_Chain = tuple[Ints, csr_array, Floats]


@dataclass(frozen=True)
class ExactConsensus:
    chances: list[float]  # index 0 is never
    mean_time: float | None  # given that it comes
    sd_time: float | None
    states: int


def exact_consensus(setting: Setting, switching: Switching) -> ExactConsensus | None:
    """None where the chain is so slow that rounding swamps the answer."""
    n, first = setting.graph.robots, 0 if setting.shares[0] else 1
    size, budget = setting.options + 1, Budget("a chain of so many states", setting.steps)
    kinds = size - first
    if setting.graph.complete and n > 1 and (n + 1) ** kinds <= 1 << 62:
        states = comb(n + kinds - 1, kinds - 1)
        # Counts lie on a lattice, and those with none of one opinion are enough to cut it in two.
        cut = states * (kinds - 1) / (n + kinds - 1)
        budget.spend(states * (200 + 10 * size**2) + _steps_to_solve(states, cut))
        counts, moves, start = _chain_of_counts(setting, switching, first)
    else:
        states = min(kinds ** min(n, 64), _COUNTLESS)
        budget.spend((states * size + 200) * n * (n + 10) + _steps_to_solve(states, states))
        counts, moves, start = _chain_of_states(setting, switching, first)
    winners = np.where(counts[:, 1:].max(axis=1) == n, counts.argmax(axis=1), 0)
    return absorb(moves * setting.experiment.rate, winners, start, setting.options)


def _steps_to_solve(states: int, cut: float) -> float:
    """Factorising fills in a dense block, about as wide as a set that cuts the chain in two."""
    width = min(cut, 0.27 * states)
    return states * width + width**3 / 20


def _chain_of_counts(setting: Setting, switching: Switching, first: int) -> _Chain:
    """On a complete graph, a state need only count the holders of each opinion from `first` on."""
    n, size = setting.graph.robots, setting.options + 1
    counts = np.zeros((1, size), np.int64)
    counts[0, -1] = n
    for option in range(first, size - 1):
        choices = counts[:, -1] + 1
        counts = np.repeat(counts, choices, axis=0)
        counts[:, option] = np.arange(len(counts)) - np.repeat(choices.cumsum() - choices, choices)
        counts[:, -1] -= counts[:, option]
    places = (n + 1) ** np.arange(size - 1, -1, -1) * (np.arange(size) >= first)
    keys, parts = counts @ places, []
    for old in range(first, size):
        rows = np.flatnonzero(counts[:, old])
        heard = (counts[rows] - np.eye(size)[old]) / (n - 1)
        rates = counts[rows, old, None] * switching(np.full(len(rows), old), heard, n - 1)
        row, new = np.nonzero(rates)
        targets = np.searchsorted(keys, keys[rows[row]] + places[new] - places[old])
        parts.append((rates[row, new], rows[row], targets))
    if setting.experiment.start.shares is None:
        start = (counts == (setting.shares * n).round()).all(axis=1).astype(float)
    else:
        by_opinion = xlogy(counts, setting.shares) - gammaln(counts + 1)
        start = np.exp(gammaln(n + 1) + by_opinion.sum(axis=1))  # the multinomial distribution
    return counts, _matrix(parts, len(counts)), start


def _chain_of_states(setting: Setting, switching: Switching, first: int) -> _Chain:
    """On any other graph, a state lists the opinion of every robot."""
    n, size, given = setting.graph.robots, setting.options + 1, setting.experiment.start
    places = (size - first) ** np.arange(n)
    states = first + np.arange(places[-1] * (size - first))[:, None] // places % (size - first)
    holds = np.eye(size)[states]
    parts = []
    for robot, weights in enumerate(adjacency(setting.graph).toarray()):
        total, degree = weights.sum(), int(np.count_nonzero(weights))
        heard = weights @ holds / total if degree else np.eye(size)[np.zeros(len(states), int)]
        rates = switching(states[:, robot], heard, degree or None)
        rates = rates * (1 if setting.graph.weights is None else total)
        row, new = np.nonzero(rates)
        parts.append((rates[row, new], row, row + (new - states[row, robot]) * places[robot]))
    counts = holds.sum(axis=1).astype(int)
    if given.shares is not None:
        start = setting.shares[states].prod(axis=1)
    else:
        matches = states == given.states if given.states else counts == given.counts
        start = matches.all(axis=1).astype(float)
    return counts, _matrix(parts, len(states)), start / start.sum()


def leaving_rates(moves: csr_array) -> csr_array:
    """Minus the chain's generator."""
    return csr_array(diags_array(moves.sum(axis=1)) - moves)


def _matrix(parts: Sequence[tuple[Floats, Ints, Ints]], size: int) -> csr_array:
    rates, rows, columns = (np.concatenate(column) for column in zip(*parts, strict=True))
    return coo_array((rates, (rows, columns)), (size, size)).tocsr()


@np.errstate(over="ignore", invalid="ignore")
def absorb(moves: csr_array, winners: Ints, start: Floats, options: int) -> ExactConsensus | None:
    """The chain ends in the states that have a winner. None where rounding swamps the answer."""
    ends = np.flatnonzero(winners)
    can_end = np.isfinite(dijkstra(moves.T, indices=ends, unweighted=True, min_only=True))
    inner = np.flatnonzero(can_end & (winners == 0))
    chances = np.bincount(winners[ends], start[ends], options + 1).astype(float)
    first = second = 0.0
    trapped = start[~can_end].sum()
    if len(inner):
        leaving = leaving_rates(moves)[inner][:, inner]
        try:
            solve = splu(leaving.T.tocsc(), "MMD_AT_PLUS_A", **_NO_PIVOTING).solve
        except RuntimeError:  # singular, once rounded
            return None
        # The mean time spent in each state, and then that weighted by the time of being there
        visits = solve(start[inner])
        exits = moves[inner][:, ends]
        chances += np.bincount(winners[ends], visits @ exits, options + 1)
        trapped += (visits @ moves[inner])[~can_end].sum()
        timed = solve(visits)
        first, second = float((timed @ exits).sum()), 2 * float((solve(timed) @ exits).sum())
    total = float(chances.sum())
    if not abs(total + trapped - 1) < 1e-7 or not 0 <= first < 1e150 or not np.isfinite(second):
        return None
    chances[0] = trapped
    if not total:
        return ExactConsensus(chances.tolist(), None, None, len(start))
    mean = first / total
    deviation = max(second / total - mean**2, 0) ** 0.5
    return ExactConsensus(chances.clip(0, 1).tolist(), mean, deviation, len(start))
