"""Edges that are listed one by one: inline, in a table, or after each robot's name."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from swarmrig.arrays import Floats
from swarmrig.errors import InputError
from swarmrig.experiment.schema import Name, Topology
from swarmrig.topology.listing import Listing
from swarmrig.topology.names import canonical, distinct
from swarmrig.topology.rows import Rows, Texts, is_number, read_rows
from swarmrig.topology.tables import TextTable, as_table

_OF_A_ROBOT = r"( ?(node|robot))?( ?(id|name))?"
_SOURCE = re.compile(rf"(source|src|from){_OF_A_ROBOT}|(node|robot|id) ?[1a]").fullmatch
_TARGET = re.compile(
    rf"(target|dst|dest|destination|to){_OF_A_ROBOT}|(node|robot|id) ?[2b]"
).fullmatch
_WEIGHT = re.compile(r"(edge )?weights?").fullmatch


def is_heading(name: str) -> bool:
    return bool(_SOURCE(name) or _TARGET(name))


def inline_edges(edges: Sequence[Sequence[Name | float]], settings: Topology) -> Listing:
    n, weights = settings.n, _inline_weights(edges)
    ends = pa.array([str(edge[end]) for end in (0, 1) for edge in edges], pa.string())
    if n is None:
        if not edges:
            raise InputError("topology.edges is empty. List some edges, or give n.")
        return _named(ends, settings, weights)
    names = canonical(ends)
    for end in names:
        if not end.isdecimal() or int(end) >= n:
            raise InputError(f"topology.edges names {end}. With n = {n}, robots are 0 to {n - 1}.")
    sources, targets = np.array(names, np.int32).reshape(2, -1)
    return Listing(n, sources, targets, bool(settings.directed), weights=weights)


def _inline_weights(edges: Sequence[Sequence[Name | float]]) -> Floats | None:
    if all(len(edge) == 2 for edge in edges):
        return None
    for place, edge in enumerate(edges):
        if len(edge) == 2 or isinstance(edge[2], str):
            raise InputError(
                f"topology.edges[{place}] = {edge!r:.60}: a third value is a weight. "
                "Give every edge a number there, or none."
            )
    return np.array([edge[2] for edge in edges], float)


def read_edge_table(rows: Rows, settings: Topology) -> Listing:
    table = as_table(rows, settings.header, is_heading)
    weight = _weight_column(table, settings.weight)
    unused = table.named(_WEIGHT) if weight is None else []
    places = _end_columns(table, settings, unused if weight is None else [weight])
    if weight in places:
        raise InputError(
            f"topology.weight: that column of {rows.path} holds an end of the edge. Name another."
        )
    ends = pa.concat_arrays([table.column(place) for place in places])
    listing = _named(ends, settings, None if weight is None else table.numbers(weight))
    if settings.weight is not None:
        return listing
    cells = enumerate(table.rows[0] if table.header and settings.columns is None else [])
    spare = [(table.header or [])[n] for n, cell in cells if n not in places and is_number(cell)]
    return replace(listing, has_unused_weights=bool(unused), spare_columns=spare)


def read_networkx_edges(path: Path, text: str, settings: Topology) -> Listing:
    """For rows such as `a b {'weight': 2}`. The weight becomes a third column."""
    if not settings.weight:
        listing = read_edge_table(read_rows(path, text), settings)
        unused = settings.weight is None and "'weight': " in text
        return replace(listing, has_unused_weights=unused)
    name = settings.weight if isinstance(settings.weight, str) else "weight"
    value = rf"\{{.*'{re.escape(name)}': (?:np\.\w+\()?([^,)}}]*).*\}}"
    text, found = re.subn(value, r"\1", text)
    if not found:
        raise InputError(f"topology.weight: no edge in {path} has a {name!r}. Name another.")
    return read_edge_table(read_rows(path, text), settings.model_copy(update={"weight": 3}))


def read_adjacency_list(rows: Rows, settings: Topology) -> Listing:
    """Each row is a robot and then its neighbours."""
    if (empty := rows.cells.index("").as_py()) >= 0:
        row = int(np.searchsorted(rows.starts, empty, "right")) - 1
        raise rows.error(row, "a name is empty. Fill it in, or close the gap.")
    names, robots = distinct(rows.cells, settings.exact_names)
    sources = np.repeat(robots[rows.starts[:-1]], rows.widths - 1)
    targets = np.delete(robots, rows.starts[:-1])
    return Listing(len(names), sources, targets, bool(settings.directed), names)


def _weight_column(table: TextTable, weight: int | str | bool | None) -> int | None:
    if weight is not True:
        return table.places([weight], "weight")[0] if weight else None
    if named := table.named(_WEIGHT):
        return named[0]
    if table.width != 3:
        raise InputError(
            f"topology.weight: no column of {table.rows.path} is headed weight. "
            f"Give the column's name or number.{_if_a_matrix(table)}"
        )
    return 2


def _end_columns(table: TextTable, settings: Topology, weights: list[int]) -> list[int]:
    if settings.columns is not None:
        places = table.places(settings.columns)
        if len(set(places)) != 2 or len(places) != 2:
            raise InputError("topology.columns needs two columns: the two ends of an edge.")
        return places
    if table.named(_SOURCE) and table.named(_TARGET):
        return [table.named(_SOURCE)[0], table.named(_TARGET)[0]]
    others = [place for place in range(table.width) if place not in weights]
    if len(others) == 2:
        return others
    if len(others) < 2:
        raise table.rows.error(0, "an edge needs two robots, with a space, comma or tab between.")
    advice = "Say which two hold the ends of an edge, such as topology.columns = [1, 2]."
    if table.width == 3:
        advice += " If the third is a weight, set topology.weight = 3 instead."
    raise InputError(f"{table.rows.path} has {table.width} columns. {advice}{_if_a_matrix(table)}")


def _if_a_matrix(table: TextTable) -> str:
    is_near_square = abs(len(table.rows) - table.width) <= 2
    return ' If it is an adjacency matrix, set topology.format = "matrix".' * is_near_square


def _named(ends: Texts, settings: Topology, weights: Floats | None) -> Listing:
    """`ends` holds every source and then every target."""
    names, robots = distinct(ends, settings.exact_names)
    sources, targets = robots.reshape(2, -1)
    return Listing(len(names), sources, targets, bool(settings.directed), names, weights)
