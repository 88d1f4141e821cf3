"""What a list of edges says about itself, in its comments, its first row or its other columns."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from swarmrig import limits
from swarmrig.arrays import Flags
from swarmrig.errors import InputError
from swarmrig.topology.listing import Listing
from swarmrig.topology.rows import NUMBER, Rows, matches
from swarmrig.topology.tables import TextTable

# KONECT's files begin with "% sym", "% asym" or "% bip", and SNAP's with "# Directed graph".
_DIRECTION = re.compile(
    r"(?im)^[#%/ ]+(?:(asym|sym|bip)\b|((?:un)?directed)(?:\W*$| (?:graph|network|edge)))"
)
_SNAP_COUNTS = re.compile(r"(?im)^[#%/ ]+nodes: *(\d{1,18}),?\s+edges: *(\d{1,18})\s*$")
_KONECT_COUNTS = re.compile(r"\A% *(?:asym|sym|bip)\b.*\n% *(\d{1,18}) (\d{1,18}) (\d{1,18})\s")
_TIMES = re.compile(r"time ?(stamp|set|interval)s?|onset|start( time| date)?").fullmatch
_SERIALS = re.compile(r"|(.* )?(id|key|index)|unnamed 0").fullmatch
_NO = r"[+-]?0+([.,]0*)?([eE][+-]?0+)?|(?i:false|no)"
_YES = r"1([.,]0*)?([eE][+-]?0+)?|(?i:true|yes)"


def is_bipartite(rows: Rows) -> bool:
    """Each side of such a file numbers its robots from 1."""
    return _direction(rows) == "bip"


def with_stated_direction(listing: Listing, rows: Rows, wanted: bool | None) -> Listing:
    said = _direction(rows)
    if said is None or said == "bip":
        return listing
    one_way = np.full(len(listing.sources), said in ("asym", "directed"))
    return listing.oriented(one_way, wanted, rows.path)


def directions_by_row(table: TextTable, spare: list[int]) -> Flags | None:
    """Whether each edge is one-way, from a column such as Gephi's Type."""
    for place in spare:
        is_flag = place in table.named(re.compile("(is )?directed").fullmatch)
        one_way, two_way = (_YES, _NO) if is_flag else ("(?i)directed", "(?i)undirected|mutual")
        known = f"({one_way})|({two_way})"
        if not matches(table.rows.sample().column(place), known).any():
            continue
        cells = table.rows.column(place).dictionary_encode()
        is_known = matches(cells.dictionary, known)[cells.indices.to_numpy()]
        if is_known.all():
            is_one_way: Flags = matches(cells.dictionary, one_way)[cells.indices.to_numpy()]
            return is_one_way
        row = int(is_known.argmin())
        raise table.rows.error(
            row,
            f"column {place + 1} gives a direction in other rows, but {cells[row].as_py()!r:.40} "
            "here. Correct it, or set topology.directed = false.",
        )
    return None


def ask_about_times(table: TextTable, spare: list[int]) -> None:
    for place in table.named(_TIMES):
        if place in spare and pc.any(pc.not_equal(table.rows.column(place), "")).as_py():
            raise changes_in_time(table.rows.path, f"its column {table.title(place)}")


def changes_in_time(origin: object, evidence: str) -> InputError:
    return InputError(
        f"{origin} changes in time, to judge by {evidence}, and a topology does not. Set "
        "topology.ignore_times = true to keep every edge throughout, or save one moment of it."
    )


def ask_about_zeros(table: TextTable, spare: list[int], weights: list[int]) -> None:
    """A table may list every pair of robots, with a column that says which are joined."""
    for place in spare:
        is_serial = place in table.named(_SERIALS)
        if is_serial or not matches(table.rows.sample().column(place), f"{NUMBER}|{_NO}").any():
            continue
        counted = table.rows.column(place).value_counts()
        values, counts = counted.field("values"), counted.field("counts").to_numpy()
        zeros = counts[matches(values, _NO)].sum()
        are_flags = matches(values, f"{_NO}|{_YES}|").all()
        is_suspect = are_flags or place in weights or 2 * zeros > len(table.rows)
        if is_suspect and 0 < zeros < len(table.rows):
            raise InputError(
                f"{table.rows.path}: does column {table.title(place)} say who is joined? Set "
                f"topology.weight = {place + 1} if its 0 means no edge, or topology.weight = false "
                "if every row is an edge."
            )


def counts_in_comments(rows: Rows) -> tuple[int, int] | None:
    """Of robots and edges."""
    if found := _SNAP_COUNTS.search(rows.comments):
        return int(found[1]), int(found[2])
    if found := _KONECT_COUNTS.search(rows.comments + "\n"):
        edges, left, right = map(int, found.groups())
        return left + right if is_bipartite(rows) else left, edges
    return None


def counts_in_first_row(rows: Rows) -> tuple[int, int] | None:
    """From `robots`, `robots edges` or `robots robots edges`, if the rows below bear it out."""
    if len(rows) < 3 or rows.widths[0] > 3 or rows.widths[1] < 2:
        return None
    first, edges = rows[0], len(rows) - 1
    if not all(cell.isdecimal() and len(cell) < 10 for cell in first):
        return None
    robots, *rest = map(int, first)
    if rest not in ([], [edges], [robots, edges]):
        return None
    for place in (0, 1):
        ends = rows.below(1).column(place).unique().to_pylist()
        if len(ends) > robots or any(end.isdecimal() and float(end) > robots for end in ends):
            return None
    return robots, edges


def as_counted(listing: Listing, rows: Rows, robots: int, edges: int) -> Listing:
    """Adds any numbered robots that no edge names. An edge may be listed in both directions."""
    names = listing.names or []
    are_edges_right = len(listing.sources) in (edges, 2 * edges)
    if are_edges_right and robots == len(names):
        return listing
    if are_edges_right and len(names) < robots <= len(names) + limits.DECLARED_ROBOTS:
        start = 0 if "0" in names else 1
        unnamed = set(map(str, range(start, start + robots))).difference(names)
        if len(names) + len(unnamed) == robots:
            return replace(listing, robots=robots, names=[*names, *unnamed])
    raise InputError(
        f"{rows.path} says that it has {robots:,} robots and {edges:,} edges, but lists "
        f"{len(names):,} and {len(listing.sources):,}. If it is not cut short, set "
        "topology.ignore_counts = true."
    )


def _direction(rows: Rows) -> str | None:
    found = _DIRECTION.search(rows.comments)
    return (found[1] or found[2]).lower() if found else None
