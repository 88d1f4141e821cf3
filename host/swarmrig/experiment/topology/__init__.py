"""Makes the graph that [topology] describes: generates it, or reads the user's file."""

from swarmrig.errors import InputError
from swarmrig.experiment.schema import Topology
from swarmrig.experiment.topology.generate import KEYS, generate
from swarmrig.model.graph import Graph
from swarmrig.support import seeds

_SOURCE_KEYS = {
    "edges": {"n", "directed", "exact_names"},
    "file": {
        "directed",
        "columns",
        "header",
        "exact_names",
        "weight",
        "format",
        "sheet",
        "ignore_times",
        "ignore_counts",
    },
    "positions": {"radius", "columns", "header", "sheet"},
}


def build_graph(table: Topology, seed: int, most_robots: int) -> tuple[Graph, Topology]:
    """The graph, and the table with the defaults that were used."""
    given = table.given()
    source = next((key for key in _SOURCE_KEYS if key in given), None)
    kind = table.kind or "complete"
    usable = _SOURCE_KEYS[source] if source else {"n", *KEYS.get(kind, ())}
    for key in sorted(given.keys() - usable - {source, "kind"}):
        raise InputError(
            f"topology.{key} has no meaning for {source or f'kind = {kind!r}'}, which takes "
            f"{', '.join(sorted(usable))}. Remove it."
        )
    _check_size("topology.n", table.n or 0, most_robots)
    if source:
        from swarmrig.experiment.topology.formats import (
            read_graph,  # the readers are slow to import
        )

        graph = read_graph(table)
    else:
        graph, table = generate(table, seeds.generator(seed, "graph"))
    _check_size(f"topology.{source}", graph.robots, most_robots)
    return graph, table


def _check_size(key: str, robots: int, most: int) -> None:
    if robots > most:
        raise InputError(
            f"{key}: {robots:,} robots are past this engine's limit of {most:,}. "
            "Use fewer, or a faster engine (virtual, then kernel)."
        )
