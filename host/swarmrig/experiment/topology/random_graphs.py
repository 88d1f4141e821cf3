"""Random graphs as arrays of edges. Graph libraries take 2 to 25 s for a million robots."""

import numpy as np

from swarmrig.model.graph import check_edge_count, pair_keys
from swarmrig.support.arrays import Flags, Floats, Ints

Edges = tuple[Ints, Ints]

_MENDING_ROUNDS = 400
_MOST_INTERPRETED = 1_000_000  # ends of edges; with more, compiling pays for itself


def regular(n: int, degree: int, rng: np.random.Generator) -> Edges:
    """Pairs the ends of edges at random, then mends loops and repeats by switching ends."""
    if 2 * degree >= n:  # a dense graph is hard to mend, so draw the edges that it lacks
        absent = np.zeros((n, n), bool)
        absent[regular(n, n - 1 - degree, rng)] = True
        sources, targets = np.nonzero(np.triu(~(absent | absent.T), 1))
        return sources, targets
    while True:
        ends = rng.permutation(np.repeat(np.arange(n, dtype=np.int32), degree))
        sources, targets = ends[: len(ends) // 2], ends[len(ends) // 2 :]
        for _ in range(_MENDING_ROUNDS):
            present, bad = _loops_and_repeats(sources, targets)
            if not len(bad):
                return sources, targets
            _switch_ends(sources, targets, present, bad, rng)


def erdos_renyi(n: int, p: float, rng: np.random.Generator) -> Edges:
    pairs = n * (n - 1) // 2
    check_edge_count(pairs * p)
    chosen = rng.choice(pairs, rng.binomial(pairs, p), replace=False, shuffle=False)
    # Pairs are numbered row by row below the diagonal.
    rows = ((1 + np.sqrt(1 + 8 * chosen)) // 2).astype(np.int64)
    return rows, chosen - rows * (rows - 1) // 2


def small_world(n: int, degree: int, rewire: float, rng: np.random.Generator) -> Edges:
    """Watts and Strogatz: a ring lattice, each edge's far end moved with chance `rewire`."""
    sources = np.tile(np.arange(n), degree // 2)
    targets = (sources + np.repeat(np.arange(1, degree // 2 + 1), n)) % n
    moving = np.flatnonzero(rng.random(len(sources)) < rewire)
    for _ in range(_MENDING_ROUNDS):  # an edge with nowhere to go stays
        if not len(moving):
            break
        ends = rng.integers(n, size=len(moving))
        fits = _are_new(sources[moving], ends, np.sort(_edge_keys(sources, targets)))
        targets[moving[fits]] = ends[fits]
        moving = moving[~fits]
    return sources, targets


def scale_free(n: int, links: int, rng: np.random.Generator) -> Edges:
    """Barabasi and Albert: from a star, each new robot links to others in proportion to degree."""
    ends = np.zeros(2 * links * (n - links), np.int32)
    ends[: 2 * links : 2] = np.arange(1, links + 1)
    attach = _attach
    if len(ends) > _MOST_INTERPRETED:
        from numba import njit  # slow to import

        attach = njit(_attach)
    filled, last_linker = 2 * links, np.zeros(n, np.int32)
    while filled < len(ends):
        filled = attach(ends, filled, links, last_linker, rng.random(4096)[::-1])
    return ends[0::2], ends[1::2]


def _attach(ends: Ints, filled: int, links: int, last_linker: Ints, draws: Floats) -> int:
    """Adds edges until the draws run out, and returns how many ends there then are."""
    for draw in draws:
        if filled == len(ends):
            break
        earlier = filled // (2 * links)
        robot, other = links + earlier, ends[int(draw * (2 * links * earlier))]
        if last_linker[other] != robot:
            ends[filled], ends[filled + 1], last_linker[other] = robot, other, robot
            filled += 2
    return filled


def _edge_keys(sources: Ints, targets: Ints) -> Ints:
    return pair_keys(np.minimum(sources, targets), np.maximum(sources, targets))


def _is_in(keys: Ints, ordered: Ints) -> Flags:
    return np.equal(ordered.take(np.searchsorted(ordered, keys), mode="clip"), keys)


def _only_once(values: Ints) -> Flags:
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.equal(counts[places], 1)


def _are_new(sources: Ints, targets: Ints, present: Ints) -> Flags:
    keys = _edge_keys(sources, targets)
    return ~np.equal(sources, targets) & ~_is_in(keys, present) & _only_once(keys)


def _loops_and_repeats(sources: Ints, targets: Ints) -> tuple[Ints, Ints]:
    """The sorted keys of all edges, and the places of loops and of all but the first of repeats."""
    keys = _edge_keys(sources, targets)
    present = np.sort(keys)
    repeated = present[1:][present[1:] == present[:-1]]
    copies = np.flatnonzero(_is_in(keys, repeated)) if len(repeated) else np.zeros(0, int)
    firsts = np.unique(keys[copies], return_index=True)[1]
    return present, np.union1d(np.delete(copies, firsts), np.flatnonzero(sources == targets))


def _switch_ends(
    sources: Ints, targets: Ints, present: Ints, bad: Ints, rng: np.random.Generator
) -> None:
    """Each bad edge trades targets with a random other, where that makes two new edges."""
    other = rng.integers(len(sources), size=len(bad))
    alone = _only_once(np.concatenate([bad, other])).reshape(2, -1).all(axis=0)
    bad, other = bad[alone], other[alone]
    new_sources = np.concatenate([sources[bad], sources[other]])
    new_targets = np.concatenate([targets[other], targets[bad]])
    fits = _are_new(new_sources, new_targets, present).reshape(2, -1).all(axis=0)
    bad, other = bad[fits], other[fits]
    targets[bad], targets[other] = targets[other], targets[bad]
