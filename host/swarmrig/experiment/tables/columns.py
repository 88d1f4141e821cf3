"""Rows as a table, whose columns are found by their headings or their numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from swarmrig.errors import InputError, suggest
from swarmrig.experiment.tables import headers
from swarmrig.experiment.tables.headers import NameTest, plain, usual
from swarmrig.experiment.tables.rows import NUMBER, Rows, first_true, is_among, is_number, matches
from swarmrig.support.arrays import Flags, Floats

_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE).fullmatch


@dataclass(frozen=True)
class TextTable:
    """`rows` holds only the data. A column's place counts from 0."""

    header: list[str] | None
    rows: Rows
    width: int

    def column(self, place: int) -> pa.StringArray:
        cells = self.rows.column(place)
        if (row := cells.index("").as_py()) >= 0:
            raise self.rows.error(row, f"column {place + 1} is empty. Fill it in.")
        return cells

    def numbers(self, place: int) -> Floats:
        return self.rows.numbers(self.column(place), np.arange(len(self.rows)))

    def title(self, place: int) -> str:
        """What a message calls the column."""
        return repr(self.header[place]) if self.header else str(place + 1)

    def named(self, fits: NameTest) -> list[int]:
        """The places of the columns whose plain headings pass the test."""
        return [place for place, name in enumerate(self.header or []) if fits(plain(name))]

    def places(self, columns: Sequence[int | str], key: str = "columns") -> list[int]:
        """Finds the columns that the user gave under this key, by name or counting from 1."""
        key = f"{self.rows.section}.{key}"
        names = [plain(name) for name in self.header or []]
        for column in columns:
            if isinstance(column, int) and column > self.width:
                raise InputError(f"{key}: {self.rows.path} has only {self.width} columns.")
            if isinstance(column, str) and plain(column) not in names:
                advice = suggest(column, self.header) if self.header else "Use numbers."
                raise InputError(f"{key}: {self.rows.path} has no {column!r}. {advice}")
        return [c - 1 if isinstance(c, int) else names.index(plain(c)) for c in columns]


def refuse_total(rows: Rows, last_name: str) -> None:
    if _TOTAL(last_name):
        raise rows.error(-1, f"{last_name!r} looks like a total, not a robot. Remove or rename it.")


def as_table(rows: Rows, header: bool | None, is_heading: NameTest) -> TextTable:
    """`header` says whether there is one, or is None to guess.

    `is_heading` knows the usual names of columns, which show the header where data are words too.
    """
    fitting = _fitting_marked(rows)
    if fitting.sum() >= len(rows):  # too many for comments
        rows, fitting = _with_data(rows, fitting), np.zeros_like(fitting)
    first = 0 if header is False else headers.first_data_row(rows, header, is_heading)
    if first and rows.marked:
        rows = _with_data(rows, fitting & (rows.marked.lines > rows.lines[first - 1]))
    data = headers.data_rows(rows, first)
    width = _width(data)
    names = rows[first - 1] if first and rows.widths[first - 1] >= width else None
    if names and len(names) >= data.widths.max():
        width = len(names)
    # A row that lacks a separator has its values in the wrong columns.
    is_odd = (data.widths > width) | (data.spans < min(width, usual(data.spans)))
    if (row := first_true(is_odd)) is not None:
        problem = f"{data.widths[row]} values, where other rows have {width}. Correct it."
        raise data.error(row, problem)
    if names:
        # Tables that were pasted together repeat their header, which names no robot.
        for again in np.flatnonzero(pc.equal(data.column(0), names[0])).tolist():
            if data[again] == names:
                raise data.error(again, "the header is repeated here. Remove this row.")
    elif header is not False and not first:
        names = headers.commented_header(rows, is_heading)
    return TextTable(names if names and len(names) == width else None, data, width)


def _width(rows: Rows) -> int:
    """A last column may be mostly empty, if every row has the separator before it."""
    widest = int(rows.widths.max())
    return widest if rows.spans.min() >= widest else usual(rows.widths)


def _fitting_marked(rows: Rows) -> Flags:
    """Which marked rows, below the first row, have the shape of the last row."""
    if rows.marked is None:
        return np.zeros(0, bool)
    marked, last = rows.marked, rows.below(len(rows) - 1)
    fits: Flags = (marked.lines > rows.lines[0]) & ~np.isin(marked.lines, rows.lines)
    fits &= (marked.widths <= last.spans[0]) & (marked.spans >= last.widths[0])
    cells = last.top()[0]
    if cells and is_number(cells[0]):  # among numbers, #7 begins a row that is commented out
        fits &= ~matches(marked.column(0), f"[#%]({NUMBER})")
    for place, cell in enumerate(cells[1:4], 1):
        if is_number(cell):
            fits &= matches(marked.column(place), f"{NUMBER}|[#%].+")
    return fits


def _with_data(rows: Rows, chosen: Flags) -> Rows:
    """Takes these marked rows for data, unless one may as well be a comment of a few words."""
    if rows.marked and rows.separator == " " and len(rows) > 1 and chosen.any():
        seconds = rows.marked.column(1)
        is_known = is_among(seconds, rows.cells) | matches(seconds, f"{NUMBER}|[#%].+")
        if (row := first_true(chosen & ~is_known)) is not None:
            raise rows.marked.error(
                row,
                f"{' '.join(rows.marked[row])!r:.60} may be a comment or data. Put a space after "
                "the mark of a comment, or else part the file's values with commas.",
            )
    return rows.with_marked(chosen)
