"""GraphML and GEXF, read a node or an edge at a time, so that no tree of the file is held."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal
from xml.etree.ElementTree import Element, XMLPullParser

from swarmrig.experiment.topology.parsers.network import (
    NO_ATTRIBUTES,
    Attributes,
    Changing,
    Edge,
    Network,
    as_drawn,
)

_PIECE = 1 << 14  # bytes
_GRAPHML_DIRECTED = {"true": True, "1": True, "false": False, "0": False}
_GEXF_DIRECTED = {"directed": True, "undirected": False, "mutual": False}  # or any word of a user's
_TIMES = {"start", "end", "startopen", "endopen", "timestamp", "timestamps", "intervals"}


class _Titles(dict[str, str]):
    """The name of each attribute, by its id."""

    def __missing__(self, key: str) -> str:
        raise ValueError(f"the attribute {key!r} is used before it is declared")


def parse_graphml(content: bytes) -> Network:
    nodes: dict[str, dict[str, Any]] = defaultdict(dict)
    edges: list[Edge] = []
    titles, defaults = _Titles(), {}
    directions: list[str | None] = []  # of the graphs that hold edges
    direction = None
    for tag, element in _elements(content, "graphml"):
        own = element.attrib
        if tag == "edge":
            is_directed = _GRAPHML_DIRECTED.get(own.get("directed", "").lower())
            data = _data(element, titles)
            if isinstance(arrows := data.get("arrows"), tuple):
                edges.append(as_drawn(own["source"], own["target"], data, *arrows))
            else:
                edges.append((own["source"], own["target"], data, is_directed))
        elif tag == "node":
            nodes[own["id"]].update(_data(element, titles))
        elif tag == "key":
            titles[own["id"]] = own.get("attr.name", own["id"])
            default = element.findtext("{*}default")
            if default and own.get("for", "all") in ("edge", "all"):
                defaults[titles[own["id"]]] = default
        elif tag == "graph":  # the outermost comes last
            direction = own.get("edgedefault")
            if element.find("{*}edge") is not None:
                directions.append(direction)
        elif tag == "hyperedge":
            raise ValueError("it has a hyperedge, and an edge joins just two robots")
    if set(directions) - {None, direction}:
        raise ValueError("the graphs within it differ in their edgedefault")
    return Network(dict(nodes), edges, direction == "directed", defaults, may_omit_nodes=True)


def parse_gexf(content: bytes) -> Network:
    nodes: dict[str, dict[str, Any]] = defaultdict(dict)
    edges: list[Edge] = []
    titles = {"node": _Titles(), "edge": _Titles(weight="weight")}
    defaults: dict[str, Any] = {}
    direction, has_times = None, False
    for tag, element in _elements(content, "gexf"):
        own = element.attrib
        if not _TIMES.isdisjoint(own) and tag in ("node", "edge", "spell", "slice"):
            has_times = True
        if tag == "edge":
            values = _values(element, titles["edge"])
            is_directed = _GEXF_DIRECTED.get(own.get("type", "").lower())
            edges.append((own["source"], own["target"], values, is_directed))
            if "weight" in own:  # Gephi leaves out a weight of 1
                defaults.setdefault("weight", 1)
        elif tag == "node":
            nodes[own["id"]].update(_values(element, titles["node"]))
        elif tag == "attributes":
            for attribute in element.iterfind("{*}attribute"):
                key = attribute.attrib["id"]
                title = titles[own["class"]][key] = attribute.get("title", key)
                if (default := attribute.findtext("{*}default")) and own["class"] == "edge":
                    defaults[title] = default
        elif tag == "graph":
            direction = own.get("defaultedgetype")
    directed = direction == "directed"
    return Network(dict(nodes), edges, directed, defaults, may_omit_nodes=True, has_times=has_times)


def _elements(content: bytes, kind: str) -> Iterator[tuple[str, Element]]:
    """Each once it is whole, so children come first. Only a foreign tag keeps its namespace."""
    if b"<!ENTITY" in content:  # each may stand for any amount of text
        raise ValueError("it defines entities. Write their text in their place")
    root = next(_parsed(content, "start")).tag
    if _local(root) != kind:
        raise ValueError(f"it begins with <{_local(root)}>, not <{kind}>")
    namespace = root.removesuffix(kind)
    for element in _parsed(content, "end"):
        tag = element.tag.removeprefix(namespace)
        yield tag, element
        if tag == "edge" or tag == "node":
            element.clear()
        elif tag == kind and (graphs := len(element.findall("{*}graph"))) != 1:
            raise ValueError(f"it holds {graphs} graphs, and a topology is one")


def _parsed(content: bytes, event: Literal["start", "end"]) -> Iterator[Element]:
    parser: Any = XMLPullParser([event])
    start, size = 0, _PIECE
    while start < len(content):
        parser.feed(content[start : start + size])
        start += size
        size *= 2  # until an element comes, because an unfinished tag is scanned again each time
        for _, element in parser.read_events():
            size = _PIECE
            yield element
    parser.close()
    for _, element in parser.read_events():
        yield element


def _local(tag: str) -> str:
    return tag.rpartition("}")[2]


def _data(element: Element, titles: _Titles) -> Attributes:
    data: dict[str, Any] = {}
    for child in element:
        if _local(child.tag) != "data":
            continue
        if len(child):
            data |= _drawing(child)
        else:
            data[titles[child.attrib["key"]]] = child.text or ""
    return data or NO_ATTRIBUTES


def _drawing(data: Element) -> Attributes:
    """yEd keeps labels and positions in its own markup. Of several, the first counts."""
    drawn: dict[str, Any] = {}
    for part in reversed([*data.iter()]):
        if _local(part.tag) in ("NodeLabel", "EdgeLabel"):
            drawn["label"] = part.text or ""
        elif _local(part.tag) == "Geometry":
            drawn |= {axis: part.get(axis) for axis in "xy"}
        elif _local(part.tag) == "Arrows":
            drawn["arrows"] = part.get("source", "none"), part.get("target", "none")
    return drawn


def _values(element: Element, titles: _Titles) -> Attributes:
    values: dict[str, Any] = {}
    for child in element:
        if _local(child.tag) == "position":
            values["position"] = {axis: child.get(axis, 0) for axis in "xy"}
        elif _local(child.tag) == "attvalues":
            for value in child:  # one that changes over time comes more than once
                title, now = titles[value.attrib["for"]], value.get("value")
                earlier = values.setdefault(title, now)
                if isinstance(earlier, Changing):
                    earlier.append(now)
                elif earlier != now:
                    values[title] = Changing([earlier, now])
    for key in ("label", "weight"):
        if key in element.attrib and not isinstance(values.get(key), Changing):
            values[key] = element.get(key)
    return values or NO_ATTRIBUTES
