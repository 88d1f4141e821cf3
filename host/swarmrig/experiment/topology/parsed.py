"""Nodes and edges as a file or a networkx graph declares them, with all their attributes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from swarmrig.errors import InputError

Attributes = dict[str, object]
# Source, target, attributes, and whether the edge is directed, or None if it does not say.
# It is a plain tuple because a large file has millions.
Edge = tuple[str, str, Attributes, bool | None]

NO_ATTRIBUTES: Attributes = {}  # shared and never changed: most edges of a large file have none


@dataclass
class ParsedGraph:
    nodes: dict[str, Attributes]  # by id
    edges: list[Edge]
    directed: bool = False  # for edges that do not say
    defaults: Attributes = field(default_factory=dict)  # for edges without such an attribute
    may_omit_nodes: bool = False  # so that an edge's unknown end is a further node
    has_times: bool = False  # nodes or edges come and go


class TimeVarying(list[Any]):
    """The values that an attribute takes in the course of time."""


@contextmanager
def parsing(path: Path, kind: str) -> Iterator[None]:
    """Turns whatever a parser raises at a flaw into an error that names the file."""
    try:
        yield
    except (ValueError, TypeError, LookupError, SyntaxError, RecursionError) as error:
        problem = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error)
        raise InputError(
            f"{path} cannot be read as {kind}: {problem.rstrip('.'):.200}. "
            "Correct it, or set topology.format."
        ) from None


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
