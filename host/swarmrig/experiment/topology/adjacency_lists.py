"""Adjacency lists, in which each row is a robot and then its neighbours."""

import re
from pathlib import Path

import numpy as np

from swarmrig.errors import InputError
from swarmrig.experiment.schema import Topology
from swarmrig.experiment.topology import statements
from swarmrig.experiment.topology.listing import Listing
from swarmrig.experiment.topology.names import distinct, first_list
from swarmrig.experiment.topology.other_formats import refuse_metis
from swarmrig.experiment.topology.rows import NUMBER, SEPARATORS, Rows, is_among, matches, read_rows
from swarmrig.experiment.topology.tables import ask_about_header, holds_any

FROM_NETWORKX = r"(?m)^# GMT \w{3} \w{3} "  # the date that it writes above an adjacency list

_COLON = r"(?::|->)(?!\S)"  # as in "ant: bee, cow"
_WITH_COLON = re.compile(rf'[^,;\t"]+{_COLON}').match
# A comment, a name in quotes, or a tuple
_ENCLOSED = re.compile(r'(?m)^#.*|"[^"\n]*"|\((?:[^()\n]|\([^()\n]*\))*+\)')
_OPENING_CHARACTERS = 100_000


def read_adjacency_list(path: Path, text: str, settings: Topology) -> Listing:
    rows = _parted_rows(path, _without_colons(text))
    is_from_networkx = re.search(FROM_NETWORKX, rows.comments)
    if settings.header is not False:
        refuse_metis(rows)
    if settings.header is None and not is_from_networkx:
        if _may_begin_with_counts(rows):
            raise statements.ask_about_counts(rows)
        rows = rows.below(_leading_rows(rows))
    elif settings.header:
        rows = rows.below(1)
    if not len(rows):
        raise InputError(f"{path} has a header but no rows of data.")
    if (empty := rows.cells.index("").as_py()) >= 0:
        row = int(np.searchsorted(rows.starts, empty, "right")) - 1
        raise rows.error(row, "a name is empty. Fill it in, or close the gap.")
    names, robots = distinct(rows.cells, settings.exact_names)
    if is_from_networkx and not settings.ignore_counts:
        _check_a_row_each(rows, len(names))
    sources = np.repeat(robots[rows.starts[:-1]], rows.widths - 1)
    targets = np.delete(robots, rows.starts[:-1])
    listing = Listing(len(names), sources, targets, bool(settings.directed), names)
    counts = statements.counts_in_comments(rows)
    if counts and not settings.ignore_counts:
        listing = statements.as_counted(listing, rows, *counts)
    return statements.with_stated_direction(listing, rows, settings.directed)


def refuse_as_edges(path: Path, text: str) -> None:
    """With two neighbours each, `ant: bee, cow` also has the shape of an edge."""
    lines = _opening_lines(text)
    if 2 * sum(bool(re.match(r"[^,;\t\"]+:(?!\S)", line)) for line in lines) > len(lines):
        raise InputError(
            f"{path} has rows such as {lines[-1]!r:.60}. If they list a robot's neighbours, set "
            'topology.format = "adjacency-list". If the colon is part of a name, set it to "edges".'
        )


def _opening_lines(text: str) -> list[str]:
    return re.findall(r"(?m)^ *[^#%\s].*", text[:_OPENING_CHARACTERS])


def _without_colons(text: str) -> str:
    lines = _opening_lines(text)
    colons = [line.count(":") for line in lines]
    # Names such as host:1883 have colons too, but then some row has two.
    if colons and max(colons) == 1 and 2 * sum(colons) > len(lines):
        colon = ":"
    elif any(map(_WITH_COLON, lines)):
        colon = _COLON
    else:
        return text
    body = re.sub(r"\A([#%].*\n|\n)*", "", text)
    # Between tabs, a space may be part of a name.
    may_hold_spaces = "," in body or re.search(rf"(?m)^[^\s:]+ \w.*?{colon}", body)
    parted = re.sub(f"{colon}|,", "\t" if may_hold_spaces else " ", body)
    return text.removesuffix(body) + parted


def _parted_rows(path: Path, text: str) -> Rows:
    """Rows have any width, so the separator is the first that gives likely names."""
    between_names = _ENCLOSED.sub("", text)
    for separator in SEPARATORS[:-1]:
        if separator in between_names:
            rows = read_rows(path, text, separator)
            if _is_no_stray_mark(rows) and not first_list(rows.cells.unique()):
                return rows
    return read_rows(path, text, " ")


def _is_no_stray_mark(rows: Rows) -> bool:
    """A separator that parts only one row may belong to a title or a name."""
    parted = np.flatnonzero(rows.widths > 1).tolist()
    if len(parted) != 1:
        return bool(parted)
    others = rows.column(0).filter(rows.widths == 1)
    rivals = "".join(SEPARATORS if parted == [0] else SEPARATORS[:-1])
    return holds_any(others, rows[parted[0]]) or not matches(others, f".*[{rivals}].*").any()


def _check_a_row_each(rows: Rows, robots: int) -> None:
    if not robots == len(rows) == len(rows.column(0).unique()):
        raise InputError(
            f"{rows.path} is from networkx, which gives each robot one row, but some name has "
            'none or several. If names hold spaces, write it with delimiter=",". If you changed '
            "it, set topology.ignore_counts = true."
        )


def _may_begin_with_counts(rows: Rows) -> bool:
    """Of a row for each robot, and of edges that are listed once or at both ends."""
    if len(rows) < 3 or rows.widths[0] != 2:
        return False
    body = rows.below(1)
    listed = len(body.cells) - len(body)
    robots, edges = rows[0]
    if robots != str(len(body)) or edges not in (str(listed), str(listed / 2).removesuffix(".0")):
        return False
    return len(body.cells.unique()) == len(body)


def _leading_rows(rows: Rows) -> int:
    """How many are a title or a header: rows of words that name no robot further down."""
    first = rows.cells[: rows.widths[0]]
    if len(rows) == 1 or matches(first[:1], NUMBER).any():
        return 0
    if matches(first, NUMBER).any() and matches(rows.below(1).cells, f"{NUMBER}|").all():
        raise ask_about_header(rows, 0)  # such as "Floor 2", above robots with numbers
    if is_among(rows.below(1).cells, first).any():
        return 0
    has_numbers = np.logical_or.reduceat(matches(rows.cells, NUMBER), rows.starts[:-1])
    start = int(has_numbers.argmax())
    if start and matches(rows.below(start).cells, f"{NUMBER}|").all():
        if len(first) == 1:  # a title of one word, or a robot without neighbours
            raise ask_about_header(rows, 0)
        return start
    is_only_phrase = matches(rows.cells, ".* .*").nonzero()[0].tolist() == [0]
    if len(first) == 1 and not is_only_phrase:  # a robot without neighbours
        return 0
    raise ask_about_header(rows, 0)
