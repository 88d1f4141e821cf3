"""GraphML and GEXF, read a node or an edge at a time, so that no tree of the file is held."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from xml.etree.ElementTree import Element, XMLPullParser

from swarmrig.topology.parsers.network import NO_ATTRIBUTES, Attributes, Edge, Network, add_value

_PIECE = 1 << 14  # characters
_IS_DIRECTED = {
    **dict.fromkeys(("directed", "true", "1"), True),
    **dict.fromkeys(("undirected", "mutual", "false", "0"), False),
}


def parse_graphml(text: str) -> Network:
    nodes: dict[str, Attributes] = {}
    edges: dict[str | None, list[Edge]] = defaultdict(list)
    names: dict[str, str] = {}
    defaults, directions = {}, set()
    for tag, element in _elements(text, "graphml"):
        if tag == "edge":
            own = element.attrib
            edges[own.get("directed")].append((own["source"], own["target"], _data(element, names)))
        elif tag == "node":
            _declare(nodes, element, _data(element, names))
        elif tag == "key":
            name = names[element.attrib["id"]] = element.get("attr.name", element.attrib["id"])
            if (default := element.findtext("{*}default")) and element.get("for") != "node":
                defaults[name] = default
        elif tag == "graph":
            directions.add(element.get("edgedefault"))
        elif tag == "hyperedge":
            raise ValueError("it has a hyperedge, and an edge joins just two robots")
    if len(directions - {None}) > 1:
        raise ValueError("the graphs within it differ in their edgedefault")
    return _network(nodes, edges, "directed" in directions, defaults)


def parse_gexf(text: str) -> Network:
    nodes: dict[str, Attributes] = {}
    edges: dict[str | None, list[Edge]] = defaultdict(list)
    titles: dict[str | None, dict[str, str]] = defaultdict(dict)  # for nodes, and for edges
    defaults: dict[str, Any] = {}
    is_directed = False
    for tag, element in _elements(text, "gexf"):
        if tag == "edge":
            own, values = element.attrib, _values(element, titles["edge"])
            edges[own.get("type")].append((own["source"], own["target"], values or NO_ATTRIBUTES))
            if "weight" in own:  # Gephi leaves out a weight of 1
                defaults.setdefault("weight", 1)
        elif tag == "node":
            _declare(nodes, element, _values(element, titles["node"]))
        elif tag == "attributes":
            for attribute in element.iterfind("{*}attribute"):
                key = attribute.attrib["id"]
                title = titles[element.get("class")][key] = attribute.get("title", key)
                if (default := attribute.findtext("{*}default")) and element.get("class") == "edge":
                    defaults[title] = default
        elif tag == "graph":
            is_directed = element.get("defaultedgetype") == "directed"
    return _network(nodes, edges, is_directed, defaults)


def _elements(text: str, root: str) -> Iterator[tuple[str, Element]]:
    """Each element once it is whole, so children come before their parents."""
    parser: XMLPullParser[Element] = XMLPullParser()
    element: Any = None
    for start in range(0, len(text) + _PIECE, _PIECE):
        parser.feed(text[start : start + _PIECE]) if start < len(text) else parser.close()
        for *_, element in parser.read_events():
            yield (tag := _local(element.tag)), element
            if tag == "edge" or tag == "node":
                element.clear()
    if _local(element.tag) != root:
        raise ValueError(f"it begins with <{_local(element.tag)}>, not <{root}>")
    if (graphs := sum(_local(child.tag) == "graph" for child in element)) != 1:
        raise ValueError(f"it holds {graphs} graphs, and a topology is one")


@lru_cache
def _local(tag: str) -> str:
    """Without the namespace, which differs from one version and writer to the next."""
    return tag.rpartition("}")[2]


def _declare(nodes: dict[str, Attributes], element: Element, attributes: Attributes) -> None:
    name = element.attrib["id"]
    nodes[name] = {**nodes.get(name, NO_ATTRIBUTES), **attributes}


def _data(element: Element, names: dict[str, str]) -> Attributes:
    data: dict[str, Any] = {}
    for child in element:
        if _local(child.tag) == "data" and not len(child):
            data[names.get(key := child.attrib["key"], key)] = child.text or ""
        elif _local(child.tag) == "data":
            data |= _drawing(child)
    return data or NO_ATTRIBUTES


def _drawing(data: Element) -> Attributes:
    """yEd keeps labels and positions in its own markup. Of several, the first counts."""
    drawn: dict[str, Any] = {}
    for part in reversed([*data.iter()]):
        if _local(part.tag) in ("NodeLabel", "EdgeLabel"):
            drawn["label"] = part.text or ""
        elif _local(part.tag) == "Geometry":
            drawn |= {axis: part.get(axis) for axis in "xy"}
    return drawn


def _values(element: Element, titles: dict[str, str]) -> Attributes:
    values: dict[str, Any] = {}
    for child in element:
        if _local(child.tag) == "position":
            values["position"] = {axis: child.get(axis, 0) for axis in "xy"}
        elif _local(child.tag) == "attvalues":
            for value in child:  # one that changes over time comes more than once
                add_value(values, titles.get(key := value.attrib["for"], key), value.get("value"))
    for key in ("label", "weight"):
        if key in element.attrib:
            values[key] = element.get(key)
    return values


def _network(
    nodes: dict[str, Attributes],
    by_direction: dict[str | None, list[Edge]],
    is_directed: bool,
    defaults: Attributes,
) -> Network:
    """An edge's own word on its direction overrides the graph's."""
    arcs: list[Edge] = []
    mutual: list[Edge] = []
    for word, edges in by_direction.items():
        (arcs if (_IS_DIRECTED[word.lower()] if word else is_directed) else mutual).extend(edges)
    return Network(nodes, arcs, is_directed or bool(arcs), mutual, defaults, may_omit_nodes=True)
