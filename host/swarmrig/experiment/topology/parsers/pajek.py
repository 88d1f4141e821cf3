"""Pajek: a section of vertices, and then sections of two-way edges or one-way arcs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from swarmrig.experiment.topology.parsed import NO_ATTRIBUTES, Attributes, Edge, ParsedGraph, by_id
from swarmrig.support import limits

_WORD = re.compile(r""""((?:\\.|[^"\\])*+)"|'([^']*+)'(?!\S)|(\S+)""", re.ASCII)
_ESCAPE = re.compile(r'\\(["\\])')
_END_OF_FILE = "\x1a"  # as DOS marked it
_CONVERT = 'Convert it with igraph.Graph.Read_Pajek(FILE).write_graphml("net.graphml")'


class _Section(NamedTuple):
    kind: str
    heading: str
    body: str


def parse_pajek(text: str) -> ParsedGraph:
    _, *parts = re.split(r"(?m)^[ \t]*\*(\w+)(.*)", text.partition(_END_OF_FILE)[0])
    sections = [*map(_Section, map(str.lower, parts[::3]), parts[1::3], parts[2::3])]
    kinds = [section.kind for section in sections]
    for kind, _, body in sections:
        if kind in ("matrix", "edgeslist", "arcslist") and body.strip():
            raise ValueError(f"Pajek's *{kind.title()} is not read. {_CONVERT}")
    if kinds.count("vertices") > 1:
        raise ValueError(f"a Pajek project, with several parts, is not read. {_CONVERT}")
    links = [section for section in sections if section.kind in ("edges", "arcs")]
    if "vertices" not in kinds or not links:
        raise ValueError("it needs *Vertices, and *Edges or *Arcs")
    if len({number for link in links for number in re.findall(r"^\s*:(\d+)", link.heading)}) > 1:
        raise ValueError("it holds several relations, and a topology is one")
    vertices = _vertices(sections[kinds.index("vertices")])
    labels = {label: label for label, _ in vertices.values()}
    labels |= {number: label for number, (label, _) in vertices.items()}
    edges = [edge for section in links for edge in _edges(section, labels)]
    # Pajek itself writes both headings, and leaves one section empty.
    return ParsedGraph(by_id(vertices.values()), edges, "edges" not in kinds)


def _vertices(section: _Section) -> dict[str, tuple[str, Attributes]]:
    """The label and attributes of each number. A vertex without a line is labelled by number."""
    if not (counted := re.match(r"\s+(\d+)(?!\S)", section.heading)):
        raise ValueError("*Vertices needs their number after it")
    count = int(counted[1])
    vertices: dict[str, tuple[str, Attributes]] = {}
    for number, *rest in _rows(section.body):
        if number in vertices:
            raise ValueError(f"vertex {number} has two lines")
        attributes = {**dict(zip("xy", rest[1:3], strict=False)), **_pairs(rest[4:])}
        vertices[number] = rest[0] if rest else number, attributes
    if count - len(vertices) > limits.DECLARED_ROBOTS:
        raise ValueError(
            f"its vertices without a line are past the limit of {limits.DECLARED_ROBOTS:,}"
        )
    if len(vertices) < count:
        numbers = map(str, range(1, count + 1))
        vertices = {number: (number, NO_ATTRIBUTES) for number in numbers} | vertices
    if len(vertices) != count:
        raise ValueError(f"its vertices are not numbered from 1 to {count:,}")
    return vertices


def _edges(section: _Section, labels: dict[str, str]) -> Iterator[Edge]:
    is_directed = section.kind == "arcs"
    for row in _rows(section.body):
        try:
            source, target = labels[row[0]], labels[row[1]]
        except LookupError:
            raise ValueError(f"{' '.join(row)!r:.60} does not join two of its vertices") from None
        if (rest := row[2:]) and not rest[0].isalpha():
            rest.insert(0, "weight")
        yield source, target, _pairs(rest) if rest else NO_ATTRIBUTES, is_directed


def _rows(body: str) -> Iterator[list[str]]:
    for line in body.split("\n"):
        if line.isascii() and '"' not in line and "'" not in line:
            words = line.split()
        else:
            found = _WORD.findall(line)
            words = [_ESCAPE.sub(r"\1", double) or single or bare for double, single, bare in found]
        if words and not words[0].startswith("%"):
            yield words


def _pairs(words: list[str]) -> Attributes:
    return dict(zip(words[::2], words[1::2], strict=False))
