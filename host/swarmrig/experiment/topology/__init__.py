"""Makes the graph that [topology] describes: generates it, or reads the user's own.

`formats` picks the reader for a file. Each reader makes a `Listing` of the edges that it found,
and the listing makes the `Graph`. Tables are cut into columns by `experiment.tables`. Files that
declare nodes and edges, and networkx's graphs, first become a `Network`.
"""

from swarmrig.errors import InputError
from swarmrig.experiment.schema import Topology
from swarmrig.experiment.topology.generate import generate
from swarmrig.experiment.topology.keys import KIND_KEYS, SOURCE_KEYS
from swarmrig.model.graph import Graph
from swarmrig.support import seeds


def build_graph(table: Topology, seed: int, most_robots: int) -> tuple[Graph, Topology]:
    """The graph, and the table with the defaults that were used."""
    given = table.given()
    source = next((key for key in SOURCE_KEYS if key in given), None)
    kind = table.kind or "complete"
    usable = SOURCE_KEYS[source] if source else {"n", *KIND_KEYS.get(kind, ())}
    if unused := given.keys() - usable - {source, "kind"}:
        raise InputError(
            f"topology.{min(unused)} has no meaning for {source or f'kind = {kind!r}'}, "
            f"which takes {', '.join(sorted(usable))}. Remove it."
        )
    _check_size("topology.n", table.n or 0, most_robots)
    if source:
        # The readers are slow to import, and a generated graph needs none.
        from swarmrig.experiment.topology.formats import read_graph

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
