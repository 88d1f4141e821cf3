"""Pajek: a section of vertices, and then sections of two-way edges or one-way arcs."""

import re
from collections.abc import Iterator

from swarmrig import limits
from swarmrig.topology.parsers.network import NO_ATTRIBUTES, Attributes, Edge, Network, by_id

_WORD = re.compile(r""""((?:\\.|[^"\\])*+)"|'([^']*+)'(?!\S)|(\S+)""")
_ESCAPE = re.compile(r'\\(["\\])')


def parse_pajek(text: str) -> Network:
    _, *parts = re.split(r"(?m)^[ \t]*\*(\w+)(.*)", text)
    sections: dict[str, list[str]] = {}
    for name, heading, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        kind = name.lower()
        if kind not in ("network", "vertices", "edges", "arcs"):
            raise ValueError(f"*{name} is not read. Save the network with *Edges or *Arcs")
        if kind == "vertices" and kind in sections:
            raise ValueError("it holds several networks, and a topology is one")
        sections.setdefault(kind, []).extend([heading, body] if kind == "vertices" else [body])
    if "vertices" not in sections or not sections.keys() & {"edges", "arcs"}:
        raise ValueError("it needs *Vertices, and *Edges or *Arcs")
    vertices = _vertices(*sections["vertices"])
    labels = {number: label for number, (label, _) in vertices.items()}
    arcs, edges = (_edges("".join(sections.get(kind, [])), labels) for kind in ("arcs", "edges"))
    # Pajek itself writes both headings, and leaves one section empty.
    return Network(by_id(vertices.values()), arcs, bool(arcs) or "edges" not in sections, edges)


def _vertices(heading: str, body: str) -> dict[str, tuple[str, Attributes]]:
    """By number. A vertex without a line of its own has its number for a label."""
    count = int("".join(heading.split()[:1]))
    if count > (most := max(limits.ROBOTS.values())):
        raise ValueError(f"{count:,} vertices are past the limit of {most:,}")
    vertices: dict[str, tuple[str, Attributes]] = {}
    for number, *rest in _rows(body):
        if number in vertices:
            raise ValueError(f"vertex {number} has two lines")
        attributes = dict(zip("xy", rest[1:3], strict=False)) | _pairs(rest[4:])
        vertices[number] = rest[0] if rest else number, attributes
    if len(vertices) < count:
        vertices = {number: (number, {}) for number in map(str, range(1, count + 1))} | vertices
    if len(vertices) != count:
        raise ValueError(f"its vertices are not numbered from 1 to {count:,}")
    return vertices


def _edges(section: str, labels: dict[str, str]) -> list[Edge]:
    edges = []
    for row in _rows(section):
        try:
            source, target = labels[row[0]], labels[row[1]]
        except LookupError:
            raise ValueError(f"{' '.join(row)!r:.60} does not join two of its vertices") from None
        attributes = {"weight": row[2]} if len(row) > 2 else NO_ATTRIBUTES
        edges.append((source, target, {**attributes, **_pairs(row[3:])} if row[3:] else attributes))
    return edges


def _rows(section: str) -> Iterator[list[str]]:
    for line in section.split("\n"):
        if '"' in line or "'" in line:
            words = [_ESCAPE.sub(r"\1", a) or b or c for a, b, c in _WORD.findall(line)]
        else:
            words = line.split()
        if words and not words[0].startswith("%"):
            yield words


def _pairs(words: list[str]) -> dict[str, str]:
    return dict(zip(words[::2], words[1::2], strict=False))
