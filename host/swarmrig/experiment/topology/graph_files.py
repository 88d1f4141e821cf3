"""Takes names, weights and positions from the attributes of a network's nodes and edges."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import count
from operator import itemgetter
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np

from swarmrig.errors import InputError, suggest
from swarmrig.experiment.schema import Topology
from swarmrig.experiment.topology.listing import Listing
from swarmrig.experiment.topology.names import refuse_repeats
from swarmrig.experiment.topology.parsed import Attributes, ParsedGraph, TimeVarying, parsing
from swarmrig.experiment.topology.parsers import gml, markup, node_link, pajek
from swarmrig.experiment.topology.statements import changes_in_time
from swarmrig.support.arrays import Floats
from swarmrig.support.garbage import not_collecting

_PARSERS: dict[str, Callable[[Any], ParsedGraph]] = {
    "graphml": markup.parse_graphml,
    "gexf": markup.parse_gexf,
    "gml": gml.parse_gml,
    "pajek": pajek.parse_pajek,
    "json": node_link.parse_node_link,
}
_SERIAL = re.compile(r"n?\d+(\.0+|(::n\d+)*)").fullmatch  # yEd writes n1::n0 within a group
_AXES = (("x", "y"), ("longitude", "latitude"), ("lon", "lat"), ("lng", "lat"), ("long", "lat"))


@not_collecting()
def read_graph_file(path: Path, content: str | bytes, kind: str, settings: Topology) -> Listing:
    with parsing(path, kind):
        network = _PARSERS[kind](content.lstrip())
    return network_listing(path, network, kind, settings)


@not_collecting()
def network_listing(path: Path, network: ParsedGraph, kind: str, settings: Topology) -> Listing:
    if network.has_times and not settings.ignore_times:
        raise changes_in_time(path, "the times of its nodes or edges")
    edges, declared = network.edges, len(network.nodes)
    # A node that is not declared takes the next number.
    numbers = defaultdict(count(declared).__next__, zip(network.nodes, count(), strict=False))
    sources, targets = (
        np.fromiter(map(numbers.__getitem__, map(itemgetter(end), edges)), np.int32)
        for end in (0, 1)
    )
    omitted = list(numbers)[declared:]
    if omitted and not network.may_omit_nodes:
        with parsing(path, kind):
            raise ValueError(f"an edge names {omitted[0]!r}, which is no node's id")
    nodes = {node: network.nodes.get(node, {}) for node in numbers} if omitted else network.nodes
    positions = np.array([_position(node) for node in nodes.values()]).reshape(-1, 2)
    listing = Listing(
        len(nodes),
        sources,
        targets,
        network.directed,
        _names(path, nodes),
        weights=_weights(path, network, settings) if settings.weight else None,
        positions=positions if np.isfinite(positions).any() else None,
        has_unused_weights=settings.weight is None and _has_uneven_weights(network),
    )
    one_way = [network.directed if edge[3] is None else edge[3] for edge in edges]
    return listing.oriented(np.array(one_way, bool), settings.directed, path)


def _names(path: Path, nodes: dict[str, Attributes]) -> list[str]:
    """Ids that are mere serial numbers give way to labels, unless those are mostly alike."""
    names = ids = list(nodes)
    for key in ("label", "name") if all(map(_SERIAL, ids)) else ():
        labels = [str(_lowered(node).get(key, "")).strip() for node in nodes.values()]
        counts = Counter(labels)
        if 2 * len(counts.keys() - {""}) > len(ids):
            names = [
                label if label and counts[label] == 1 else f"{label} ({serial})".lstrip()
                for label, serial in zip(labels, ids, strict=True)
            ]
            break
    names = [normalize("NFC", name) for name in names]  # an accent may be one character or two
    refuse_repeats(path, names)
    # JSON can spell half of a surrogate pair, which could not be written to a UTF-8 file.
    return [name.encode(errors="replace").decode() for name in names]


def _weights(path: Path, network: ParsedGraph, settings: Topology) -> Floats:
    weight = settings.weight
    if weight is not True and not isinstance(weight, str):
        raise InputError(f"topology.weight: {path} has no columns. Name an attribute of its edges.")
    name = "weight" if weight is True else weight
    weights = []
    for (source, target, _, _), value in zip(network.edges, _values(network, name), strict=True):
        if isinstance(value, TimeVarying) and not settings.ignore_times:
            edge = f"the edge from {source!r} to {target!r}"
            raise changes_in_time(path, f"{edge}, which has {value!r:.40} as its {name!r}")
        try:
            weights.append(float(value[0] if isinstance(value, TimeVarying) else value))
        except (TypeError, ValueError, OverflowError):
            known = _edge_keys(network)
            advice = "Give every edge a number."
            if known and name.lower() not in map(str.lower, known):
                advice = suggest(name, sorted(known))
            raise InputError(
                f"topology.weight: in {path}, the edge from {source!r} to {target!r} has "
                f"{'no' if value is None else f'{value!r:.40} as its'} {name!r}. {advice}"
            ) from None
    return np.array(weights)


def _has_uneven_weights(network: ParsedGraph) -> bool:
    values = {str(value) for value in _values(network, "weight") if value is not None}
    return len({value.removesuffix(".0") for value in values}) > 1


def _values(network: ParsedGraph, name: str) -> list[Any]:
    """Each edge's value of one attribute. Letter case matters only where an edge has several."""
    edges, defaults = network.edges, network.defaults
    values: list[object] = [None] * len(edges)
    spellings = [key for key in _edge_keys(network) if key.lower() == name.lower()]
    for key in sorted(spellings, key=lambda key: (key == name, key)):  # the last prevails
        values = [defaults[key]] * len(edges) if key in defaults else values
        values = [edge[2].get(key, value) for edge, value in zip(edges, values, strict=True)]
    return values


def _edge_keys(network: ParsedGraph) -> set[str]:
    return set(network.defaults).union(*map(itemgetter(2), network.edges))


def _position(node: Attributes) -> tuple[float, float]:
    """NaN where there is none. Positions only serve pictures, so a bad one stops nothing."""
    values = _lowered(node)
    if values.keys() <= {"id", "label", "name"}:  # as in most large files
        return np.nan, np.nan
    for inner in ("graphics", "viz", "position"):
        if isinstance(nested := values.get(inner), dict):
            values |= _lowered(nested)
    pairs = [(values.get(x), values.get(y)) for x, y in _AXES]
    for pair in (*pairs, values.get("pos"), values.get("position")):
        parts: Any = pair.strip("()[]!").split(",") if isinstance(pair, str) else pair
        try:
            x, y = map(float, parts[:2])
        except (TypeError, ValueError, KeyError, OverflowError):
            continue
        if abs(x) < 1e100 and abs(y) < 1e100:
            return x, y
    return np.nan, np.nan


def _lowered(attributes: Attributes) -> dict[str, object]:
    return {key.lower(): value for key, value in attributes.items()}
