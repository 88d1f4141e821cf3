"""Columns of data from rows as people save them: with a header or none, and a title above."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from swarmrig.arrays import Floats, Ints
from swarmrig.errors import InputError, suggest
from swarmrig.topology.rows import MOST_LEADING_ROWS, SAMPLE_ROWS, Rows, Texts, is_number


@dataclass(frozen=True)
class TextTable:
    header: list[str] | None
    rows: Rows
    width: int

    def column(self, place: int) -> Texts:
        cells = self.rows.column(place)
        if (row := cells.index("").as_py()) >= 0:
            raise self.rows.error(row, f"column {place + 1} is empty. Fill it in.")
        return cells

    def numbers(self, place: int) -> Floats:
        return self.rows.numbers(self.column(place), np.arange(len(self.rows)))

    def named(self, fits: Callable[[str], object]) -> list[int]:
        return [place for place, name in enumerate(self.header or []) if fits(plain(name))]

    def places(self, columns: Sequence[int | str], key: str = "columns") -> list[int]:
        """The user's columns, which are names or count from 1."""
        names = [plain(name) for name in self.header or []]
        for column in columns:
            if isinstance(column, int) and column > self.width:
                raise InputError(f"topology.{key}: {self.rows.path} has only {self.width} columns.")
            if isinstance(column, str) and plain(column) not in names:
                advice = suggest(column, self.header) if self.header else "Use numbers."
                raise InputError(f"topology.{key}: {self.rows.path} has no {column!r}. {advice}")
        return [c - 1 if isinstance(c, int) else names.index(plain(c)) for c in columns]


def plain(name: str) -> str:
    """Source_ID and sourceId are both "source id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def as_table(rows: Rows, header: bool | None, is_heading: Callable[[str], object]) -> TextTable:
    """`is_heading` knows the usual column names, for files whose data are words as well."""
    first = _first_data_row(rows, header, is_heading)
    if first == len(rows):
        raise InputError(f"{rows.path} has a header but no rows of data.")
    data = rows.below(first)
    width = _usual(data.widths)
    names = rows[first - 1] if first and rows.widths[first - 1] >= width else None
    width = len(names) if names and len(names) >= data.widths.max() else width
    for row in np.flatnonzero(data.widths > width if names else data.widths != width)[:1].tolist():
        problem = f"{data.widths[row]} values, where other rows have {width}. Correct it."
        raise data.error(row, problem)
    if names:
        # Tables that were pasted together repeat their header, which names no robot.
        for again in np.flatnonzero(pc.equal(data.column(0), names[0]).to_numpy(False)).tolist():
            if data[again] == names:
                raise data.error(again, "the header is repeated here. Remove this row.")
    return TextTable(names if names and len(names) == width else None, data, width)


def _usual(widths: Ints) -> int:
    return int(np.bincount(widths).argmax())


def _first_data_row(rows: Rows, header: bool | None, is_heading: Callable[[str], object]) -> int:
    if header is False:
        return 0
    top = [rows[row] for row in range(min(len(rows), MOST_LEADING_ROWS))]
    for place, row in enumerate(top):
        if sum(bool(is_heading(plain(cell))) for cell in row) >= 2:
            return place + 1
    # Otherwise data begin at the first row with numbers where the last row has them.
    numeric = [place for place, cell in enumerate(rows[-1]) if is_number(cell)]
    width = _usual(rows.widths[-SAMPLE_ROWS:])
    first = next((n for n, row in enumerate(top) if _may_be_data(row, width, numeric)), 0)
    if header:
        return first if first and len(top[first - 1]) == width else first + 1
    if numeric:
        return _checked_skip(rows, first, numeric)
    if len(rows) > first + 1 and not _holds_any(rows.below(first + 1).cells, top[first]):
        raise rows.error(
            first,
            f"cannot tell whether {' '.join(top[first])!r:.60} is a header or data. "
            "Set topology.header to true or false.",
        )
    return first


def _may_be_data(row: list[str], width: int, numeric: list[int]) -> bool:
    if len(row) != width:
        return bool(row) and all(map(is_number, row))
    return not numeric or any(is_number(row[place]) for place in numeric if place < width)


def _checked_skip(rows: Rows, first: int, numeric: list[int]) -> int:
    """Refuses to skip a row as a title when its words are also names further down."""
    for place in np.flatnonzero(rows.widths[:first] == rows.widths[-1]).tolist():
        later = pa.concat_arrays([rows.below(first).column(n) for n in numeric])
        if _holds_any(later, [rows[place][n] for n in numeric]):
            return int(place)
    return first


def _holds_any(cells: Texts, words: list[str]) -> bool:
    return bool(pc.any(pc.is_in(cells, pa.array(words))).as_py())
