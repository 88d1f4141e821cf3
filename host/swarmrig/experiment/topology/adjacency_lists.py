"""Adjacency lists, in which each row is a robot and then its neighbours."""

import re
from pathlib import Path

import numpy as np

from swarmrig.errors import InputError
from swarmrig.experiment.schema import Topology
from swarmrig.experiment.tables.headers import data_rows, first_ragged_row
from swarmrig.experiment.tables.rows import BRACKETED, SEPARATORS, Rows, matches, split_rows
from swarmrig.experiment.topology import statements
from swarmrig.experiment.topology.listing import Listing
from swarmrig.experiment.topology.names import distinct, first_list
from swarmrig.experiment.topology.other_formats import refuse_metis

FROM_NETWORKX = r"(?m)^# GMT \w{3} \w{3} "  # the date that it writes above an adjacency list

_COLON = r"(?::|->)(?!\S)"  # as in "ant: bee, cow"
_WITH_COLON = re.compile(rf'[^,;\t"]+{_COLON}').match
# A comment, a name in quotes, or a tuple
_ENCLOSED = re.compile(rf'(?m)^#.*|"[^"\n]*"|{BRACKETED}')
_OPENING_CHARACTERS = 100_000


def read_adjacency_list(path: Path, text: str, settings: Topology) -> Listing:
    rows = _parted_rows(path, _without_colons(text))
    is_from_networkx = re.search(FROM_NETWORKX, rows.comments)
    if settings.header is not False:
        refuse_metis(rows)
    if settings.header is None and not is_from_networkx:
        if _may_begin_with_counts(rows):
            raise statements.ask_about_counts(rows)
        rows = rows.below(first_ragged_row(rows))
    elif settings.header:
        rows = data_rows(rows, 1)
    if (empty := rows.cells.index("").as_py()) >= 0:
        row = int(np.searchsorted(rows.starts, empty, "right")) - 1
        raise rows.error(row, "a name is empty. Fill it in, or close the gap.")
    names, robots = distinct(rows.cells, settings.exact_names)
    if is_from_networkx and not settings.ignore_counts:
        _check_a_row_each(rows, len(names))
    sources = np.repeat(robots[rows.starts[:-1]], rows.widths - 1)
    targets = np.delete(robots, rows.starts[:-1])
    listing = Listing(len(names), sources, targets, bool(settings.directed), names)
    listing = statements.as_counted(listing, rows, settings, None)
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
    """Rewrites rows such as `ant: bee, cow` with one separator between all their names."""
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
            rows = split_rows(path, text, "topology", separator)
            if _is_no_stray_mark(rows) and not first_list(rows.cells.unique()):
                return rows
    return split_rows(path, text, "topology", " ")


def _is_no_stray_mark(rows: Rows) -> bool:
    """A separator that parts only one row may belong to a title or a name."""
    parted = np.flatnonzero(rows.widths > 1).tolist()
    if len(parted) != 1:
        return bool(parted)
    others = rows.column(0).filter(rows.widths == 1)
    rivals = "".join(SEPARATORS if parted == [0] else SEPARATORS[:-1])
    is_named_elsewhere = not set(rows[parted[0]]).isdisjoint(others.to_pylist())
    return is_named_elsewhere or not matches(others, f".*[{rivals}].*").any()


def _check_a_row_each(rows: Rows, robots: int) -> None:
    if not robots == len(rows) == len(rows.column(0).unique()):
        raise InputError(
            f"{rows.path} is from networkx, which gives each robot one row, but some name has "
            'none or several. If names hold spaces, write it with delimiter=",". If you changed '
            "it, set topology.ignore_counts = true."
        )


def _may_begin_with_counts(rows: Rows) -> bool:
    """Whether the first row fits as the counts of the robots and edges in the rows below."""
    body = rows.below(1)
    robots, listed = len(body), len(body.cells) - len(body)
    # An edge may be listed once, or in the rows of both its ends.
    counts = [[str(robots), str(edges).removesuffix(".0")] for edges in (listed, listed / 2)]
    return robots > 1 and rows[0] in counts and len(body.cells.unique()) == robots
