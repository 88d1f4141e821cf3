"""The generated kinds of graph."""

import math

import numpy as np

from swarmrig.errors import InputError
from swarmrig.experiment.schema import Topology
from swarmrig.experiment.topology import random_graphs
from swarmrig.experiment.topology.keys import KIND_KEYS
from swarmrig.model.graph import Graph, check_edge_count
from swarmrig.support.arrays import Floats, Ints


def _with_defaults(table: Topology) -> Topology:
    kind, n = table.kind or "complete", table.n or 200
    defaults = {
        "degree": min(8, (n - 1) // 2 * 2) or None,
        "rewire": 0.1,
        # Twice the area at which a large graph becomes connected. `generate` widens it if need be.
        "radius": round(math.sqrt(2 * math.log(n + 1) / (math.pi * n)), 6),
        "size": min(10, n),
        "width": next(k for k in range(math.isqrt(n), 0, -1) if n % k == 0),
        "p": None,
    }
    if n == 2 and "degree" in KIND_KEYS.get(kind, ()) and table.degree is None and table.p is None:
        raise InputError(f'topology: two robots make no {kind} graph. Use kind = "complete".')
    if table.p is not None and table.degree is not None:
        raise InputError("topology.p and topology.degree clash. Keep only one.")
    if table.p is not None:
        defaults["degree"] = None
    if "width" in KIND_KEYS.get(kind, ()) and not table.width and n > 3 and defaults["width"] == 1:
        raise InputError(f"topology.n = {n} is prime, so it fills no {kind}. Change it.")
    filled = {key: defaults[key] for key in KIND_KEYS.get(kind, ())}
    return Topology.model_validate(filled | table.given() | {"kind": kind, "n": n})


def generate(given: Topology, rng: np.random.Generator) -> tuple[Graph, Topology]:
    """The graph, and the table with the defaults that were used."""
    table = _with_defaults(given)
    n = table.n or 0
    if table.kind == "complete":
        return Graph(n, complete=True), table
    if table.kind == "geometric":
        positions, radius = rng.random((n, 2)), table.radius or 0
        graph = within_radius(positions, radius)
        while given.radius is None and graph.components > 1:
            radius = round(1.05 * radius, 6)
            graph = within_radius(positions, radius)
        return graph, table.model_copy(update={"radius": radius})
    sources, targets = _edges(table, n, rng)
    graph = Graph.from_edges(n, sources, targets)
    # A small ring or torus repeats edges. The user made no mistake, so drop the count of them.
    return Graph(n, offsets=graph.offsets, targets=graph.targets), table


def within_radius(positions: Floats, radius: float, names: list[str] | None = None) -> Graph:
    from scipy.spatial import KDTree  # slow to import, and most graphs do without

    tree = KDTree(positions)
    reach = radius * (1 + 1e-9)  # rounding must not part robots exactly one radius apart
    sample = positions[:: max(1, len(positions) // 500)]
    degree = float(np.mean(tree.query_ball_point(sample, reach, return_length=True))) - 1
    check_edge_count(degree * len(positions) / 2)
    pairs = tree.query_pairs(reach, output_type="ndarray").astype(np.int32)
    return Graph.from_edges(len(positions), pairs[:, 0], pairs[:, 1], False, names, positions)


def _edges(table: Topology, n: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    robots = np.arange(n, dtype=np.int32)
    degree = _checked_degree(table, n)
    match table.kind:
        case "ring":
            return robots, np.roll(robots, -1)
        case "path":
            return robots[:-1], robots[1:]
        case "star":
            return np.zeros(n - 1, np.int32), robots[1:]
        case "grid" | "torus":
            return _lattice(robots, _divisor("width", table.width, n), table.kind == "torus")
        case "cliques":
            size = _divisor("size", table.size, n)
            check_edge_count(n * (size - 1) / 2)
            first, second = np.triu_indices(size, 1)
            return (robots[::size, None] + first).ravel(), (robots[::size, None] + second).ravel()
        case "random-regular":
            return random_graphs.regular(n, degree, rng)
        case "erdos-renyi":
            p = degree / max(n - 1, 1) if table.p is None else table.p
            return random_graphs.erdos_renyi(n, p, rng)
        case "small-world":
            return random_graphs.small_world(n, degree, table.rewire or 0, rng)
        case _:
            return random_graphs.scale_free(n, degree // 2, rng)


def _checked_degree(table: Topology, n: int) -> int:
    degree = table.degree or 0
    if degree >= n:
        raise InputError(f"topology.degree = {degree} needs more than {n} robots. Lower it.")
    if degree % 2 and table.kind in ("small-world", "scale-free"):
        raise InputError(f"topology.degree = {degree}: a {table.kind} graph needs an even one.")
    if degree * n % 2 and table.kind == "random-regular":
        raise InputError(f"topology: no graph has {n} robots of degree {degree}. Make one even.")
    check_edge_count(n * degree / 2)
    return degree


def _divisor(key: str, value: int | None, n: int) -> int:
    if not value or n % value:
        raise InputError(f"topology.{key} = {value} does not divide n = {n}. Change one of them.")
    return value


def _lattice(robots: Ints, width: int, wraps: bool) -> tuple[Ints, Ints]:
    cells = robots.reshape(-1, width)
    if wraps:
        pairs = [(cells, np.roll(cells, -1, axis)) for axis in (0, 1)]
    else:
        pairs = [(cells[:-1], cells[1:]), (cells[:, :-1], cells[:, 1:])]
    sources, targets = zip(*pairs, strict=True)
    return np.concatenate(sources, axis=None), np.concatenate(targets, axis=None)
