"""What a parser finds in a file, before any of it is taken for names, weights or positions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

Attributes = Mapping[str, Any]
Edge = tuple[str, str, Attributes, bool | None]  # last, whether it is directed, if it says

NO_ATTRIBUTES: Attributes = {}  # shared, because most edges of a large file have none


@dataclass(frozen=True)
class Network:
    nodes: dict[str, Attributes]
    edges: list[Edge]
    directed: bool  # for edges that do not say
    defaults: Attributes = field(default_factory=dict)  # for edges without such an attribute
    may_omit_nodes: bool = False  # so that an edge's unknown end is a further node
    has_times: bool = False  # nodes or edges come and go


class Changing(list[Any]):
    """The values that an attribute takes in the course of time."""


def as_drawn(source: str, target: str, attributes: Attributes, tail: str, head: str) -> Edge:
    """yEd calls every graph directed, and only its arrowheads say which way an edge goes."""
    if (tail == "none") == (head == "none"):
        return source, target, attributes, False
    if head == "none":
        return target, source, attributes, None
    return source, target, attributes, None


def by_id(nodes: Iterable[tuple[str, Attributes]]) -> dict[str, Attributes]:
    found: dict[str, Attributes] = {}
    for name, attributes in nodes:
        if found.setdefault(name, attributes) is not attributes:
            raise ValueError(f"two nodes have one id, {name!r}")
    return found
