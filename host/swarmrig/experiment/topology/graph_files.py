"""Takes names, weights and positions from files that declare nodes and edges with attributes."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from itertools import count
from operator import itemgetter
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np

from swarmrig.errors import InputError, suggest
from swarmrig.experiment.schema import Topology
from swarmrig.experiment.topology.listing import Listing
from swarmrig.experiment.topology.parsers.gml import parse_gml
from swarmrig.experiment.topology.parsers.markup import parse_gexf, parse_graphml
from swarmrig.experiment.topology.parsers.network import (
    NO_ATTRIBUTES,
    Attributes,
    Changing,
    Edge,
    Network,
)
from swarmrig.experiment.topology.parsers.node_link import parse_node_link
from swarmrig.experiment.topology.parsers.pajek import parse_pajek
from swarmrig.experiment.topology.statements import changes_in_time
from swarmrig.support.arrays import Flags, Floats
from swarmrig.support.garbage import not_collecting

_PARSERS: dict[str, Callable[[Any], Network]] = {
    "graphml": parse_graphml,
    "gexf": parse_gexf,
    "gml": parse_gml,
    "pajek": parse_pajek,
    "json": parse_node_link,
}
_SERIAL = re.compile(r"n?\d+(\.0+|(::n\d+)*)").fullmatch  # yEd writes n1::n0 within a group
_AXES = (("x", "y"), ("longitude", "latitude"), ("lon", "lat"), ("lng", "lat"), ("long", "lat"))


class _Numbers(dict[str, int]):
    """A node that is not declared takes the next number."""

    def __missing__(self, node: str) -> int:
        return self.setdefault(node, len(self))


@not_collecting()
def read_graph_file(path: Path, content: str | bytes, kind: str, settings: Topology) -> Listing:
    def unreadable(problem: object) -> InputError:
        return InputError(
            f"{path} cannot be read as {kind}: {str(problem).rstrip('.'):.200}. "
            "Correct it, or set topology.format."
        )

    try:
        network = _PARSERS[kind](content.lstrip())
    except KeyError as error:
        raise unreadable(f"{error} is missing or unknown") from None
    except (ValueError, TypeError, LookupError, SyntaxError, RecursionError) as error:
        raise unreadable(error) from None
    if network.has_times and not settings.ignore_times:
        raise changes_in_time(path, "the times of its nodes or edges")
    edges = network.edges
    numbers = _Numbers(zip(network.nodes, count(), strict=False))
    sources, targets = (
        np.fromiter(map(numbers.__getitem__, map(itemgetter(end), edges)), np.int32)
        for end in (0, 1)
    )
    omitted = list(numbers)[len(network.nodes) :]
    if omitted and not network.may_omit_nodes:
        raise unreadable(f"an edge names {omitted[0]!r}, which is no node's id")
    nodes = network.nodes | dict.fromkeys(omitted, NO_ATTRIBUTES)
    positions = np.array([_position(node) for node in nodes.values()]).reshape(-1, 2)
    weight, defaults = settings.weight, network.defaults
    listing = Listing(
        len(nodes),
        sources,
        targets,
        network.directed,
        _names(path, nodes),
        weights=_weights(path, edges, defaults, settings) if weight else None,
        positions=positions if np.isfinite(positions).any() else None,
        has_unused_weights=weight is None and _have_uneven_weights(edges, defaults),
    )
    return listing.oriented(_one_way(network), settings.directed, path)


def _one_way(network: Network) -> Flags:
    said = np.fromiter(map(itemgetter(3), network.edges), object, len(network.edges))
    return np.where(np.equal(said, np.array(None)), network.directed, said.astype(bool))


def _names(path: Path, nodes: Mapping[str, Attributes]) -> list[str]:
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
    if len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        raise InputError(f"{path} names {twice!r} twice. Give each robot its own name.")
    # JSON can spell half a character, which no file can then hold.
    return [name.encode(errors="replace").decode() for name in names]


def _weights(path: Path, edges: list[Edge], defaults: Attributes, settings: Topology) -> Floats:
    weight = settings.weight
    if weight is not True and not isinstance(weight, str):
        raise InputError(f"topology.weight: {path} has no columns. Name an attribute of its edges.")
    name = "weight" if weight is True else weight
    weights = []
    for (source, target, _, _), value in zip(edges, _values(edges, defaults, name), strict=True):
        if isinstance(value, Changing) and not settings.ignore_times:
            edge = f"the edge from {source!r} to {target!r}"
            raise changes_in_time(path, f"{edge}, which has {value!r:.40} as its {name!r}")
        try:
            weights.append(float(value[0] if isinstance(value, Changing) else value))
        except (TypeError, ValueError, OverflowError):
            known = _keys(edges) | defaults.keys()
            advice = "Give every edge a number."
            if known and name.lower() not in map(str.lower, known):
                advice = suggest(name, sorted(known))
            raise InputError(
                f"topology.weight: in {path}, the edge from {source!r} to {target!r} has "
                f"{'no' if value is None else f'{value!r:.40} as its'} {name!r}. {advice}"
            ) from None
    return np.array(weights)


def _have_uneven_weights(edges: list[Edge], defaults: Attributes) -> bool:
    values = {str(value) for value in _values(edges, defaults, "weight") if value is not None}
    return len({value.removesuffix(".0") for value in values}) > 1


def _values(edges: list[Edge], defaults: Attributes, name: str) -> list[Any]:
    """Of one attribute. Letter case matters only where an edge has it in several."""
    values: list[Any] = [None] * len(edges)
    spellings = [key for key in _keys(edges) | defaults.keys() if key.lower() == name.lower()]
    for key in sorted(spellings, key=lambda key: (key == name, key)):  # the last prevails
        values = [defaults[key]] * len(edges) if key in defaults else values
        values = [edge[2].get(key, value) for edge, value in zip(edges, values, strict=True)]
    return values


def _keys(edges: list[Edge]) -> set[str]:
    return set().union(*map(itemgetter(2), edges))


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
