"""GML: keys with values, where a value may be more of the same in square brackets."""

import html
import re
from typing import Any

from swarmrig.topology.parsers.network import NO_ATTRIBUTES, Network, add_value, by_id

# A key and its value, a closing bracket, a comment, or a stray character
_ENTRY = re.compile(
    r'(?:([A-Za-z_]\w*+)\s*+(?:#.*+\s*+)*+(\[|"[^"]*+"|[^\s\[\]"#]++)|(\])|#.*|(\S))\s*'
)
_ENTITY = re.compile(r"&#?\w+;")
_DEEPEST = 50


def parse_gml(text: str) -> Network:
    graphs = _blocks(_entries(text), "graph")
    if len(graphs) != 1:
        raise ValueError(f"it holds {len(graphs)} graphs, and a topology is one")
    [graph] = graphs
    nodes = by_id((_id(node, "id"), node) for node in _blocks(graph, "node"))
    edges = [
        (_id(edge, "source"), _id(edge, "target"), edge or NO_ATTRIBUTES)
        for edge in _blocks(graph, "edge")
    ]
    if (directed := graph.get("directed", "0")) not in ("0", "1"):
        raise ValueError(f"directed is 0 or 1, not {directed!r}")
    return Network(nodes, edges, directed == "1")


def _entries(text: str) -> dict[str, Any]:
    block: dict[str, Any] = {}
    outer: list[dict[str, Any]] = []
    for found in _ENTRY.finditer(text):
        key, value, closing, stray = found.groups()
        if value == "[" and len(outer) < _DEEPEST:
            outer.append(block)
            block = {}
            add_value(outer[-1], key, block)
        elif value and value != "[":
            add_value(block, key, _unquoted(value) if value[0] == '"' else value)
        elif closing and outer:
            block = outer.pop()
        elif value or closing or stray:
            line = text.count("\n", 0, found.start()) + 1
            rest = text[found.start() :][:40].partition("\n")[0]
            raise ValueError(f"{rest!r} makes no sense in line {line:,}")
    if outer:
        raise ValueError("it ends before its last ]")
    return block


def _unquoted(value: str) -> str:
    one_line = " ".join(map(str.strip, value.split("\n")))
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), one_line[1:-1])


def _blocks(parent: dict[str, Any], key: str) -> list[dict[str, Any]]:
    found = parent.get(key, [])
    blocks = found if isinstance(found, list) else [found]
    if not all(type(block) is dict for block in blocks):
        raise ValueError(f"each {key} needs its entries in [ ]")
    return blocks


def _id(block: dict[str, Any], key: str) -> str:
    if type(value := block.pop(key)) is not str:
        raise ValueError(f"{key} needs one value, not {value!r}")
    return value
