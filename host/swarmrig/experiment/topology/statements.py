"""What a list of edges says about itself, in its comments, its first row or its other columns."""

import re
from dataclasses import replace

import numpy as np

from swarmrig.errors import InputError
from swarmrig.experiment.schema import Topology
from swarmrig.experiment.tables.columns import TextTable
from swarmrig.experiment.tables.rows import Rows, first_true, is_among, matches
from swarmrig.experiment.topology.listing import Listing
from swarmrig.support import limits
from swarmrig.support.arrays import Flags

Counts = tuple[int, int]  # how many robots and edges a file says that it has

# SNAP and KONECT are collections of networks, whose files describe themselves in comments.
# KONECT's first line, such as "% asym unweighted"
_KONECT = re.compile(r"% *(asym|sym|bip)(?: +\w*(?:weighted|positive|signed|dynamic))? *(?:\n|$)")
# As SNAP's "# Directed graph (a remark): a name". Any other sentence may mean the opposite.
_DIRECTION = re.compile(
    r"(?im)^[#%/ ]+(un)?directed(?:(?: graph| network)(?: \(.*\))?(?::.*)?|[ :=]+(?:true|yes|1)"
    r"| edges| edge ?list)?[. ]*$"
)
_DENIAL = re.compile(r"(?im)^[#%/ ]+directed[a-z ]*[:=?] *(?:false|no|0)\b.*")
_HINT = re.compile(r"(?im)^[#%/ ]+directed(?: graph| network| edge|[ :=]*(?:true|yes|1|$)).*")
_SNAP_COUNTS = re.compile(r"(?im)^[#%/ ]+nodes: *(\d{1,18}),?\s+edges: *(\d{1,18})\s*$")
_KONECT_COUNTS = re.compile(r"\s*.*\n% *(\d{1,18}) (\d{1,18}) (\d{1,18})\b")
_TIMES = re.compile(r"time ?(stamp|set|interval)s?|onset|start( time| date)?").fullmatch
_SERIALS = re.compile(r"|(.* )?(id|key|index)|unnamed 0").fullmatch
_IS_DIRECTED = re.compile("(is )?directed").fullmatch
_NO = r"[+-]?0+([.,]0*)?([eE][+-]?0+)?|(?i:false|no)"
_YES = r"1([.,]0*)?([eE][+-]?0+)?|(?i:true|yes)"


def is_bipartite(rows: Rows) -> bool:
    """Each side of a bipartite file numbers its robots from 1, so their names would clash."""
    return _konect_kind(rows) == "bip"


def with_stated_direction(listing: Listing, rows: Rows, wanted: bool | None) -> Listing:
    """Follows what the comments say of direction, and asks the user if they only hint at it."""
    comments = _DENIAL.sub("", rows.comments)
    if (kind := _konect_kind(rows)) in ("asym", "sym"):
        is_directed = kind == "asym"
    elif (found := _DIRECTION.search(comments)) and not _says_both(comments):
        is_directed = not found[1]
    elif wanted is None and (found := _HINT.search(comments)):
        raise InputError(
            f"{rows.path} says {found[0]!r:.80}. Set topology.directed = true if a row's first "
            "robot asks its second, or false if every edge works both ways."
        )
    else:
        return listing
    return listing.oriented(np.full(len(listing.sources), is_directed), wanted, rows.path)


def directions_by_row(table: TextTable, spare: list[int]) -> Flags | None:
    """Whether each edge is one-way, from a column such as Gephi's Type."""
    for place in spare:
        is_flag = place in table.named(_IS_DIRECTED)
        one_way, two_way = (_YES, _NO) if is_flag else ("(?i)directed", "(?i)undirected|mutual")
        known = f"({one_way})|({two_way})"
        sign = known if is_flag else "(?i)(un)?directed"  # a friendship may be mutual too
        cells = table.rows.column(place)
        words = cells.unique()  # matching only these keeps a long column quick
        if not matches(words, sign).any():
            continue
        if (row := first_true(is_among(cells, words.filter(~matches(words, known))))) is None:
            return is_among(cells, words.filter(matches(words, one_way)))
        raise table.rows.error(
            row,
            f"column {place + 1} gives a direction in other rows, but {cells[row].as_py()!r:.40} "
            "here. Correct it, or set topology.directed = false.",
        )
    return None


def ask_about_times(table: TextTable, spare: list[int]) -> None:
    for place in table.named(_TIMES):
        if place in spare and matches(table.rows.column(place), r".*\d.*").any():
            raise changes_in_time(table.rows.path, f"its column {table.title(place)}")


def changes_in_time(origin: object, evidence: str) -> InputError:
    return InputError(
        f"{origin} changes in time, to judge by {evidence}, and a topology does not. Set "
        "topology.ignore_times = true to keep every edge throughout, or save one moment of it."
    )


def ask_about_zeros(table: TextTable, spare: list[int], weights: list[int]) -> None:
    """A table may list every pair of robots, with a column that says which are joined."""
    for place in spare:
        if place in table.named(_SERIALS) + table.named(_IS_DIRECTED):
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


def _counts_in_comments(rows: Rows) -> Counts | None:
    if found := _SNAP_COUNTS.search(rows.comments):
        return int(found[1]), int(found[2])
    if _konect_kind(rows) and (found := _KONECT_COUNTS.match(rows.comments)):
        edges, left, right = map(int, found.groups())
        return left + right if is_bipartite(rows) else left, edges
    return None


def first_row_numbers(rows: Rows) -> list[int]:
    """The first row if it may be counts, which are up to three whole numbers. Otherwise empty."""
    first = rows[0] if rows.widths[0] <= 3 else []
    return [*map(int, first)] if all(cell.isdecimal() and len(cell) < 10 for cell in first) else []


def counts_in_first_row(rows: Rows) -> Counts | None:
    """From `robots`, `robots edges` or `robots robots edges`, if the rows below bear it out."""
    if len(rows) < 3 or rows.widths[1] < 2 or not (numbers := first_row_numbers(rows)):
        return None
    (robots, *rest), edges = numbers, len(rows) - 1
    if rest not in ([], [edges], [robots, edges]):
        return None
    for place in (0, 1):
        ends = rows.below(1).column(place).unique().to_pylist()
        if len(ends) > robots or any(end.isdecimal() and float(end) > robots for end in ends):
            return None
    return robots, edges


def ask_about_counts(rows: Rows) -> InputError:
    return rows.error(
        0,
        f"{' '.join(rows[0])!r} may be an edge, or the counts of robots and edges below. "
        "Set topology.header = true if it is the counts, or false if it is an edge.",
    )


def as_counted(listing: Listing, rows: Rows, settings: Topology, counts: Counts | None) -> Listing:
    """Checks the counts from the first row, or else from the comments, against the listing.

    It adds any numbered robots that no edge names. An edge may be listed in both directions.
    """
    if settings.ignore_counts or not (counts := counts or _counts_in_comments(rows)):
        return listing
    robots, edges = counts
    names = listing.names or []
    loops = np.count_nonzero(listing.sources == listing.targets)  # these have but one direction
    are_edges_right = len(listing.sources) in (edges, 2 * edges, 2 * edges - loops)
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


def _says_both(comments: str) -> bool:
    return bool(_HINT.search(comments)) and "undirected" in comments.lower()


def _konect_kind(rows: Rows) -> str | None:
    found = _KONECT.match(rows.comments.lstrip())
    return found[1] if found else None
