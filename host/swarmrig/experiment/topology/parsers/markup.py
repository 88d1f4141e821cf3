"""GraphML and GEXF, read a node or an edge at a time, so that no tree of the file is held."""

from collections.abc import Iterator
from typing import Any, Literal
from xml.etree.ElementTree import Element, XMLPullParser

from swarmrig.experiment.topology.parsed import NO_ATTRIBUTES, ParsedGraph, TimeVarying, as_drawn

_PIECE = 1 << 14  # bytes
_GRAPHML_DIRECTED = {"true": True, "1": True, "false": False, "0": False}
_GEXF_DIRECTED = {"directed": True, "undirected": False, "mutual": False}  # others say nothing
_TIMES = {"start", "end", "startopen", "endopen", "timestamp", "timestamps", "intervals"}


class _Titles(dict[str, str]):
    """The name of each attribute, by its id."""

    def __missing__(self, key: str) -> str:
        raise ValueError(f"the attribute {key!r} is used before it is declared")


def parse_graphml(content: bytes) -> ParsedGraph:
    network, titles = ParsedGraph({}, [], may_omit_nodes=True), _Titles()
    direction, directions = None, set()  # the latest edgedefault, and those of graphs with edges
    for tag, element in _elements(content, "graphml"):
        own = element.attrib
        if tag == "edge":
            is_directed = _GRAPHML_DIRECTED.get(own.get("directed", "").lower())
            data = _graphml_attributes(element, titles)
            if isinstance(arrows := data.get("arrows"), tuple):
                network.edges.append(as_drawn(own["source"], own["target"], data, *arrows))
            else:
                network.edges.append((own["source"], own["target"], data, is_directed))
        elif tag == "node":
            network.nodes.setdefault(own["id"], {}).update(_graphml_attributes(element, titles))
        elif tag == "key":
            titles[own["id"]] = own.get("attr.name", own["id"])
            default = element.findtext("{*}default")
            if default and own.get("for", "all") in ("edge", "all"):
                network.defaults[titles[own["id"]]] = default
        elif tag == "graph":  # the outermost comes last
            direction = own.get("edgedefault")
            network.directed = direction == "directed"
            if element.find("{*}edge") is not None:
                directions.add(direction)
        elif tag == "hyperedge":
            raise ValueError("it has a hyperedge, and an edge joins just two robots")
    if directions - {None, direction}:
        raise ValueError("the graphs within it differ in their edgedefault")
    return network


def parse_gexf(content: bytes) -> ParsedGraph:
    network = ParsedGraph({}, [], may_omit_nodes=True)
    titles = {"node": _Titles(), "edge": _Titles(weight="weight")}
    for tag, element in _elements(content, "gexf"):
        own = element.attrib
        if not _TIMES.isdisjoint(own) and tag in ("node", "edge", "spell", "slice"):
            network.has_times = True
        if tag == "edge":
            values = _gexf_attributes(element, titles["edge"])
            is_directed = _GEXF_DIRECTED.get(own.get("type", "").lower())
            network.edges.append((own["source"], own["target"], values, is_directed))
            if "weight" in own:  # Gephi leaves out a weight of 1
                network.defaults.setdefault("weight", 1)
        elif tag == "node":
            network.nodes.setdefault(own["id"], {}).update(
                _gexf_attributes(element, titles["node"])
            )
        elif tag == "attributes":
            for attribute in element.iterfind("{*}attribute"):
                key = attribute.attrib["id"]
                title = titles[own["class"]][key] = attribute.get("title", key)
                if (default := attribute.findtext("{*}default")) and own["class"] == "edge":
                    network.defaults[title] = default
        elif tag == "graph":
            network.directed = own.get("defaultedgetype") == "directed"
    return network


def _elements(content: bytes, kind: str) -> Iterator[tuple[str, Element]]:
    """Each element with its tag, once it is whole, so children come before their parent.

    Only a tag from another namespace than the root's keeps its namespace.
    """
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
        # An unfinished tag is scanned again at each feed, so pieces grow until an element comes.
        size *= 2
        for _, element in parser.read_events():
            size = _PIECE
            yield element
    parser.close()
    for _, element in parser.read_events():
        yield element


def _local(tag: str) -> str:
    return tag.rpartition("}")[2]


def _graphml_attributes(element: Element, titles: _Titles) -> dict[str, object]:
    data: dict[str, object] = {}
    for child in element:
        if _local(child.tag) != "data":
            continue
        if len(child):
            data |= _drawing(child)
        else:
            data[titles[child.attrib["key"]]] = child.text or ""
    return data or NO_ATTRIBUTES


def _drawing(data: Element) -> dict[str, object]:
    """yEd keeps labels and positions in its own markup. Of several, the first counts."""
    drawn: dict[str, object] = {}
    for part in reversed([*data.iter()]):
        if _local(part.tag) in ("NodeLabel", "EdgeLabel"):
            drawn["label"] = part.text or ""
        elif _local(part.tag) == "Geometry":
            drawn |= {axis: part.get(axis) for axis in "xy"}
        elif _local(part.tag) == "Arrows":
            drawn["arrows"] = part.get("source", "none"), part.get("target", "none")
    return drawn


def _gexf_attributes(element: Element, titles: _Titles) -> dict[str, object]:
    values: dict[str, object] = {}
    for child in element:
        if _local(child.tag) == "position":
            values["position"] = {axis: child.get(axis, 0) for axis in "xy"}
        elif _local(child.tag) == "attvalues":
            for value in child:  # one that changes over time comes more than once
                title, now = titles[value.attrib["for"]], value.get("value")
                earlier = values.setdefault(title, now)
                if isinstance(earlier, TimeVarying):
                    earlier.append(now)
                elif earlier != now:
                    values[title] = TimeVarying([earlier, now])
    for key in ("label", "weight"):
        if key in element.attrib and not isinstance(values.get(key), TimeVarying):
            values[key] = element.get(key)
    return values or NO_ATTRIBUTES
