"""GML: keys with values, where a value may be more of the same in square brackets."""

import html
import re
from html.entities import html5
from typing import Any

from swarmrig.experiment.topology.parsed import NO_ATTRIBUTES, Edge, ParsedGraph, as_drawn, by_id

# A key and its value, a closing bracket, a comment, or a stray character
_ENTRY = re.compile(
    r'(?:([A-Za-z_][\w<>.]*+)\s*+(?:#.*+\s*+)*+(\[|"[^"]*+"|[^\s\[\]"#]++)|(\])|#.*|(\S))\s*'
)
_ENTITY = re.compile(r"&#?\w+;")
_DEEPEST = 50  # levels of brackets


def parse_gml(text: str) -> ParsedGraph:
    entries = _entries(text)
    graphs = _blocks(entries, "graph")
    is_drawing = entries.get("Creator") == "yFiles"
    if len(graphs) != 1:
        raise ValueError(f"it holds {len(graphs)} graphs, and a topology is one")
    [graph] = graphs
    nodes = by_id((_pop_id(node, "id"), node) for node in _blocks(graph, "node"))
    edges: list[Edge] = []
    for edge in _blocks(graph, "edge"):
        source, target = _pop_id(edge, "source"), _pop_id(edge, "target")
        if is_drawing and isinstance(drawn := edge.get("graphics"), dict):
            tail, head = (drawn.get(end, "none") for end in ("sourceArrow", "targetArrow"))
            edges.append(as_drawn(source, target, edge, tail, head))
        else:
            edges.append((source, target, edge or NO_ATTRIBUTES, None))
    said = graph.get("directed", "0")
    words = {str(word).lower() for word in _each(said)}
    if not (words <= {"1", "true"} or words <= {"0", "false"}):
        raise ValueError(f"directed is 0 or 1, not {said!r}")
    return ParsedGraph(nodes, edges, words <= {"1", "true"})


def _entries(text: str) -> dict[str, Any]:
    block: dict[str, Any] = {}
    outer: list[dict[str, Any]] = []
    for found in _ENTRY.finditer(text):
        key, value, closing, stray = found.groups()
        if value == "[" and len(outer) < _DEEPEST:
            outer.append(block)
            block = {}
            _add_value(outer[-1], key, block)
        elif value and value != "[":
            _add_value(block, key, _unquoted(value) if value[0] == '"' else value)
        elif closing and outer:
            block = outer.pop()
        elif value or closing or stray:
            line = text.count("\n", 0, found.start()) + 1
            rest = text[found.start() :][:40].partition("\n")[0]
            raise ValueError(f"{rest!r} makes no sense in line {line:,}")
    if outer:
        raise ValueError("it ends before its last ]")
    return block


def _add_value(block: dict[str, Any], key: str, value: object) -> None:
    """The values of a repeated key make a list."""
    if key not in block:
        block[key] = value
    elif type(block[key]) is list:
        block[key].append(value)
    else:
        block[key] = [block[key], value]


def _unquoted(value: str) -> str:
    one_line = " ".join(map(str.strip, value.split("\n")))
    return _ENTITY.sub(_character, one_line[1:-1])


def _character(entity: re.Match[str]) -> str:
    """`unescape` alone would take the start of an unknown name for an entity."""
    text = entity[0]
    return html.unescape(text) if text[1] == "#" else html5.get(text[1:], text)


def _each(value: object) -> list[Any]:
    """The values of a key that may come once or several times."""
    return value if isinstance(value, list) else [value]


def _blocks(parent: dict[str, Any], key: str) -> list[dict[str, Any]]:
    blocks = _each(parent.get(key, []))
    if not all(type(block) is dict for block in blocks):
        raise ValueError(f"each {key} needs its entries in [ ]")
    return blocks


def _pop_id(block: dict[str, Any], key: str) -> str:
    if type(value := block.pop(key)) is not str:
        raise ValueError(f"{key} needs one value, not {value!r}")
    return value
