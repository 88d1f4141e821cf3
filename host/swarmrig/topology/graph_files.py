"""Files that declare nodes and edges with attributes: GraphML, GEXF, GML, Pajek and JSON."""

import io
import json
import re
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from swarmrig import limits
from swarmrig.arrays import Floats
from swarmrig.errors import InputError, suggest
from swarmrig.experiment.schema import Topology
from swarmrig.garbage import not_collecting
from swarmrig.topology.listing import Listing

Attributes = Mapping[str, Any]

_SERIAL = re.compile(r"n?\d+").fullmatch
_AXES = (("x", "y"), ("longitude", "latitude"), ("lon", "lat"), ("lng", "lat"), ("long", "lat"))
# Text in quotes, or a number that other writers spell in a way that networkx misreads
_GML_ODDITY = re.compile(r'"[^"]*"|(?<=\s)(?:([+-]?\d+)([eE][+-]?\d+)|(NaN|[+-]?Inf))(?=[\s\]])')


@dataclass(frozen=True)
class Network:
    nodes: Mapping[Hashable, Attributes]
    edges: list[tuple[Hashable, Hashable, Attributes]]
    directed: bool

    def attributes(self) -> set[str]:
        """Those that any edge has."""
        return set().union(*(edge[2] for edge in self.edges))


@not_collecting()
def read_graph_file(path: Path, text: str, kind: str, settings: Topology) -> Listing:
    try:
        with warnings.catch_warnings(action="ignore"):  # about ports and untyped attributes
            network = _PARSERS[kind](text.lstrip())
    except MemoryError:
        raise
    except Exception as error:  # networkx meets a malformed file with whatever error comes first
        problem = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path} cannot be read as {kind}: {str(problem).rstrip('.'):.200}. "
            "Correct it, or set topology.format."
        ) from None
    numbers = {node: robot for robot, node in enumerate(network.nodes)}
    ends = np.array([numbers[edge[end]] for end in (0, 1) for edge in network.edges], np.int32)
    sources, targets = ends.reshape(2, -1)
    directed = network.directed if settings.directed is None else settings.directed
    if directed and not network.directed:
        raise InputError(
            f"topology.directed: {path} says that its edges have no direction. Remove the key."
        )
    positions = np.array([_position(node) for node in network.nodes.values()]).reshape(-1, 2)
    is_weighed = "weight" in map(str.lower, network.attributes())
    weighed = (edge[2] for edge in (network.edges if is_weighed else ()) if edge[2])
    weighings = {str(_lowered(attributes).get("weight")) for attributes in weighed}
    return Listing(
        len(numbers),
        sources,
        targets,
        directed,
        _names(path, network.nodes),
        weights=_weights(path, network, settings.weight) if settings.weight else None,
        positions=positions if np.isfinite(positions).any() else None,
        has_unused_weights=settings.weight is None and len(weighings) > 1,
    )


def _from_networkx(graph: Any) -> Network:
    default = graph.graph.get("edge_default", {})
    edges = [(source, target, default | data) for source, target, data in graph.edges(data=True)]
    return Network(dict(graph.nodes(data=True)), edges, graph.is_directed())


def _graphml(text: str) -> Network:
    import networkx

    if re.search(r"</graph>\s*<graph\b", text):
        raise ValueError("it holds several graphs, and a topology is one")
    return _from_networkx(networkx.parse_graphml(text, force_multigraph=True))


def _gexf(text: str) -> Network:
    import networkx

    return _from_networkx(networkx.read_gexf(io.StringIO(text)))


def _gml(text: str) -> Network:
    import networkx

    def respelled(found: re.Match[str]) -> str:
        return f"{found[1]}.0{found[2]}" if found[1] else found[3].upper() if found[3] else found[0]

    # networkx refuses a repeated edge unless the file allows for one, and a repeated label always.
    text = re.sub(r"(?m)(^|\s)graph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    return _from_networkx(networkx.parse_gml(_GML_ODDITY.sub(respelled, text), label=None))


def _pajek(text: str) -> Network:
    import networkx

    sections = re.findall(r"(?im)^\*(?:edges|arcs|matrix)\w*", text)
    if [section.lower() for section in sections] not in (["*edges"], ["*arcs"]):
        raise ValueError("it needs one section of either *Edges or *Arcs")  # networkx skips others
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("%")]
    start = next(n for n, line in enumerate(lines) if line.lower().startswith("*vertices"))
    count = int(lines[start].split()[1])
    if lines[start + 1].startswith("*") and count <= max(limits.ROBOTS.values()):
        lines[start + 1 : start + 1] = [f"{n} {n}" for n in range(1, count + 1)]  # they go unlisted
    graph = networkx.parse_pajek(lines)
    if len(graph) != count:
        raise ValueError("each vertex needs a line, and a label of its own")
    return _from_networkx(graph)


def _node_link(text: str) -> Network:
    """Read here because networkx takes a link's unknown end for a new node."""
    data = json.loads(text)
    if not isinstance(data, dict) or "nodes" not in data or not {"links", "edges"} & data.keys():
        raise ValueError('node-link data have "nodes", and "links" or "edges"')
    listed = [node if isinstance(node, dict) else {"id": node} for node in data["nodes"]]
    links = [
        link if isinstance(link, dict) else dict(zip(("source", "target", "weight"), link))  # noqa: B905
        for link in data["links" if "links" in data else "edges"]
    ]
    ends = [(_key(link["source"]), _key(link["target"]), link) for link in links]
    # Without ids, D3's links give a node's place in the list or else its name.
    by_name = any(not end[0].isdecimal() for end in ends[:1])
    nodes: dict[Hashable, Attributes] = {
        _key(node.get("id", node.get("name") if by_name else place)): node
        for place, node in enumerate(listed)
    }
    if len(nodes) < len(listed):
        raise ValueError("two nodes have one id")
    for unknown in sorted({end for edge in ends for end in edge[:2]} - nodes.keys())[:1]:
        raise ValueError(f"a link names {unknown!r}, which is no node's id")
    return Network(nodes, [*ends], data.get("directed") is True)


def _key(node: Any) -> str:
    if isinstance(node, (str, int)):
        return str(node)
    if isinstance(node, dict):  # D3 puts the node itself in a link once it has run
        return _key(node["id"])
    return str(tuple(node) if isinstance(node, list) else node)


_PARSERS: dict[str, Callable[[str], Network]] = {
    "graphml": _graphml,
    "gexf": _gexf,
    "gml": _gml,
    "pajek": _pajek,
    "json": _node_link,
}


def _names(path: Path, nodes: Mapping[Hashable, Attributes]) -> list[str]:
    """Ids that are mere serial numbers give way to labels, unless those are mostly alike."""
    names = ids = [str(node) for node in nodes]
    for key in ("label", "name") if all(map(_SERIAL, ids)) else ():
        labels = [str(_lowered(node).get(key, "")).strip() for node in nodes.values()]
        counts = Counter(labels)
        if 2 * len(counts.keys() - {""}) > len(ids):
            names = [
                label if label and counts[label] == 1 else f"{label} ({serial})".lstrip()
                for label, serial in zip(labels, ids, strict=True)
            ]
            break
    if len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        raise InputError(f"{path} names {twice!r} twice. Give each robot its own name.")
    # JSON can spell half a character, which no file can then hold.
    return [name.encode(errors="replace").decode() for name in names]


def _weights(path: Path, network: Network, weight: int | str | bool) -> Floats:
    if weight is not True and not isinstance(weight, str):
        raise InputError(f"topology.weight: {path} has no columns. Name an attribute of its edges.")
    name = "weight" if weight is True else weight
    weights = []
    for source, target, attributes in network.edges:
        value: Any = (
            attributes[name] if name in attributes else _lowered(attributes).get(name.lower())
        )
        try:
            weights.append(float(value))
        except (TypeError, ValueError, OverflowError):
            known = network.attributes() - {"source", "target"}
            advice = "Give every edge a number."
            if known and name.lower() not in map(str.lower, known):
                advice = suggest(name, sorted(known))
            raise InputError(
                f"topology.weight: in {path}, the edge from {source!r} to {target!r} has "
                f"{'no' if value is None else f'{value!r:.40} as its'} {name!r}. {advice}"
            ) from None
    return np.array(weights)


def _position(node: Attributes) -> tuple[float, float]:
    """NaN where there is none. Positions only serve pictures, so a bad one stops nothing."""
    values = _lowered(node)
    if values.keys() <= {"id", "label", "name"}:  # as in most large files
        return np.nan, np.nan
    for inner in ("graphics", "viz", "position"):
        if isinstance(values.get(inner), dict):
            values |= _lowered(values[inner])
    pairs: list[Any] = [(values.get(x), values.get(y)) for x, y in _AXES]
    for pair in (*pairs, values.get("pos"), values.get("position")):
        parts: Any = pair.strip("()[]!").split(",") if isinstance(pair, str) else pair
        try:
            x, y = map(float, parts[:2])
        except (TypeError, ValueError, KeyError, OverflowError):
            continue
        if abs(x) < 1e100 and abs(y) < 1e100:
            return x, y
    return np.nan, np.nan


def _lowered(attributes: Attributes) -> dict[str, Any]:
    return {key.lower(): value for key, value in attributes.items()}
