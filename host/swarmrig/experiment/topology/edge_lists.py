"""Edges that are listed one by one: inline, or in a table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from swarmrig.errors import InputError
from swarmrig.experiment.schema import Name, Topology
from swarmrig.experiment.tables.columns import TextTable, as_table, refuse_total
from swarmrig.experiment.tables.headers import plain
from swarmrig.experiment.tables.rows import Rows, Texts, is_among, is_number, split_rows
from swarmrig.experiment.topology import statements
from swarmrig.experiment.topology.listing import Listing
from swarmrig.experiment.topology.names import canonical, distinct
from swarmrig.experiment.topology.other_formats import refuse_metis
from swarmrig.support.arrays import Floats

FROM_NETWORKX = r"(?m)[\s,;]\{'.*\}\s*$"  # the attributes that it writes after an edge

_OF_A_ROBOT = r"( ?(node|robot))?( ?(id|name))?"
_STEM = r"(node|robot|id|vertex|v) ?"
_SOURCE = re.compile(rf"(source|src|from){_OF_A_ROBOT}|{_STEM}1|(node|robot|id) ?a").fullmatch
_TARGET = re.compile(
    rf"(target|dst|dest|destination|to){_OF_A_ROBOT}|{_STEM}2|(node|robot|id) ?b"
).fullmatch
_ONE_OF_MANY = re.compile(rf"{_STEM}[03c]").fullmatch
_WEIGHT = re.compile(r"(edge )?weights?").fullmatch
_MOST_COLUMNS_COMPARED = 12


def heads_edges(row: list[str]) -> bool:
    """Whether this is a header of edges. robot1 and robot2 are one, unless a robot3 follows."""
    names = [plain(cell) for cell in row if not is_number(cell)]
    ends = [name for name in names if _is_heading(name)]
    is_series = any(map(_ONE_OF_MANY, names)) and all(re.match(_STEM, end) for end in ends)
    return len(ends) >= 2 and not is_series


def _is_heading(name: str) -> bool:
    return bool(_SOURCE(name) or _TARGET(name))


def inline_edges(edges: Sequence[Sequence[Name | float]], settings: Topology) -> Listing:
    n, weights = settings.n, _inline_weights(edges)
    ends = pa.array([str(edge[end]) for end in (0, 1) for edge in edges], pa.string())
    if n is None:
        if not edges:
            raise InputError("topology.edges is empty. List some edges, or give n.")
        return _listing_by_name(ends, settings, weights)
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
    header = settings.header
    if header is not False:
        refuse_metis(rows)
    counts = None if header is False else statements.counts_in_first_row(rows)
    if counts:
        if header is None and rows.widths[0] == rows.widths[1]:
            raise statements.ask_about_counts(rows)
        rows, header = rows.below(1), False
    table = as_table(rows, header, _is_heading)
    weight = _weight_column(table, settings.weight)
    unused = table.named(_WEIGHT) if weight is None else []
    places = _end_columns(table, settings, unused if weight is None else [weight])
    if weight in places:
        raise InputError(
            f"topology.weight: that column of {rows.path} holds an end of the edge. Name another."
        )
    if not settings.exact_names and table.rows[-1][0].lower().endswith("total"):
        refuse_total(table.rows, table.rows[-1][0])
    spare = [place for place in range(table.width) if place not in (*places, weight)]
    if not (settings.ignore_times or settings.columns):
        statements.ask_about_times(table, spare)
    listing = _listing_by_name(_ends(table, places), settings, _weights(table, weight))
    if settings.weight is None:
        statements.ask_about_zeros(table, spare, unused)
        cells = enumerate(table.rows[0] if table.header and settings.columns is None else [])
        titles = [table.title(n) for n, cell in cells if n in spare and is_number(cell)]
        titles = [title for title in titles if title != "''"]
        listing = replace(listing, has_unused_weights=bool(unused), spare_columns=titles)
    listing = statements.as_counted(listing, rows, settings, counts)
    one_way = None if settings.directed is False else statements.directions_by_row(table, spare)
    if one_way is None:
        return statements.with_stated_direction(listing, rows, settings.directed)
    return listing.oriented(one_way, settings.directed, rows.path)


def read_networkx_edges(path: Path, text: str, settings: Topology) -> Listing:
    """For rows such as `a b {'weight': 2}`. The weight becomes a third column."""
    if not settings.weight:
        listing = read_edge_table(split_rows(path, text, "topology"), settings)
        unused = settings.weight is None and "'weight': " in text
        return replace(listing, has_unused_weights=unused)
    name = settings.weight if isinstance(settings.weight, str) else "weight"
    value = rf"\{{.*'{re.escape(name)}': (?:np\.\w+\()?([^,)}}]*).*\}}"
    text, found = re.subn(value, r"\1", text)
    if not found:
        raise InputError(f"topology.weight: no edge in {path} has a {name!r}. Name another.")
    return read_edge_table(
        split_rows(path, text, "topology"), settings.model_copy(update={"weight": 3})
    )


def _ends(table: TextTable, places: list[int]) -> Texts:
    columns = [table.column(place) for place in places]
    if statements.is_bipartite(table.rows):
        sides = zip(("left", "right"), columns, strict=True)
        columns = [pc.binary_join_element_wise(side, column, " ") for side, column in sides]
    return pa.concat_arrays(columns)


def _weights(table: TextTable, place: int | None) -> Floats | None:
    if place is None:
        return None
    cells = table.column(place)
    if not is_number(cells[0].as_py()):
        cells = pc.replace_substring_regex(cells, "(?i)^(true|yes)$", "1")
        cells = pc.replace_substring_regex(cells, "(?i)^(false|no)$", "0")
    return table.rows.numbers(cells, np.arange(len(cells)))


def _weight_column(table: TextTable, weight: int | str | bool | None) -> int | None:
    if weight is not True:
        return table.places([weight], "weight")[0] if weight else None
    if named := table.named(_WEIGHT):
        return named[0]
    if table.width != 3:
        raise InputError(
            f"topology.weight: no column of {table.rows.path} is headed weight. "
            f"Give the column's name or number.{_matrix_advice(table)}"
        )
    return 2


def _end_columns(table: TextTable, settings: Topology, weights: list[int]) -> list[int]:
    if settings.columns is not None:
        places = table.places(settings.columns)
        if len(set(places)) != 2 or len(places) != 2:
            raise InputError("topology.columns needs two columns: the two ends of an edge.")
        return places
    if heads_edges(table.header or []) and table.named(_SOURCE) and table.named(_TARGET):
        return [table.named(_SOURCE)[0], table.named(_TARGET)[0]]
    if [plain(name) for name in table.header or []][:2] in (["id", "label"], ["id", "name"]):
        raise InputError(
            f"{table.rows.path} seems to list robots, not edges. Give the table of edges, or set "
            "topology.columns to the two that hold the ends of an edge."
        )
    others = [place for place in range(table.width) if place not in weights]
    if len(others) == 3 and table.header and not table.header[0]:
        others = others[1:]  # R and pandas number the rows, in a column without a heading
    if len(others) == 2:
        return others
    if len(others) < 2:
        raise table.rows.error(0, "an edge needs two robots, with a space, comma or tab between.")
    raise InputError(
        f"{table.rows.path} has {table.width} columns, as in line {table.rows.lines[0]}: "
        f"{' | '.join(table.rows[0])!r:.100}. Say which two hold the ends of an edge, with "
        f"topology.columns.{_column_advice(table, others)}{_matrix_advice(table)}"
    )


def _column_advice(table: TextTable, places: list[int]) -> str:
    """Advice, if two columns have more of their values in common than any other two."""
    if len(places) > _MOST_COLUMNS_COMPARED:
        return ""
    values = {place: set(table.rows.column(place).unique().to_pylist()) for place in places}
    shared = {(a, b): len(values[a] & values[b] - {""}) for a, b in combinations(places, 2)}
    best, runner_up, *_ = sorted(shared, key=shared.__getitem__, reverse=True)
    advice = ""
    if shared[best] > shared[runner_up]:
        advice = f" The same names occur in topology.columns = [{best[0] + 1}, {best[1] + 1}]."
    if table.width == 3 and all(map(is_number, values[2])):
        has_fractions = not all(map(str.isdecimal, canonical(list(values[2]))))
        if has_fractions or (advice and best == (0, 1)):
            advice += " If the third is a weight, set topology.weight = 3 instead."
    return advice


def _matrix_advice(table: TextTable) -> str:
    is_near_square = abs(len(table.rows) - table.width) <= 2
    if is_near_square and is_among(table.rows.cells, ["0", "0.0"]).any():
        return ' If it is an adjacency matrix, set topology.format = "matrix".'
    return ""


def _listing_by_name(ends: Texts, settings: Topology, weights: Floats | None) -> Listing:
    """`ends` holds every source and then every target."""
    names, robots = distinct(ends, settings.exact_names)
    sources, targets = robots.reshape(2, -1)
    return Listing(len(names), sources, targets, bool(settings.directed), names, weights)
