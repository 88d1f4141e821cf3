"""Rows of text from a file as people save it: any separator, a header or none, a title above."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from swarmrig import limits
from swarmrig.errors import InputError, suggest
from swarmrig.files import read_text

_SEPARATORS = ("\t", ";", ",", "|", " ")
_SAMPLE_LINES = 200
_MOST_LEADING_ROWS = 20
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
# A blank row, a comment, or Excel's note of the separator
_NO_DATA = re.compile(r"""[\s,;|"\x1a]*($|#|%|//|sep=.$)""")
# A comment after the data, or the attributes that networkx writes there
_TRAILER = re.compile(r"[ \t]+(#\s.*|\{.*\}[ \t]*)$", re.MULTILINE)


@dataclass(frozen=True)
class TextTable:
    path: Path
    header: list[str] | None
    rows: list[list[str]]
    lines: list[int]

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def column(self, place: int) -> list[str]:
        values = [row[place] for row in self.rows]
        if "" in values:
            raise self.error(values.index(""), f"column {place + 1} is empty. Fill it in.")
        return values

    def named(self, fits: Callable[[str], object]) -> list[int]:
        return [place for place, name in enumerate(self.header or []) if fits(plain(name))]

    def places(self, columns: Sequence[int | str]) -> list[int]:
        """The user's `columns`, which are names or count from 1."""
        names = [plain(name) for name in self.header or []]
        for column in columns:
            if isinstance(column, int) and column > self.width:
                raise InputError(f"topology.columns: {self.path} has only {self.width} columns.")
            if isinstance(column, str) and plain(column) not in names:
                advice = suggest(column, self.header) if self.header else "Use numbers."
                raise InputError(f"topology.columns: {self.path} has no {column!r}. {advice}")
        return [c - 1 if isinstance(c, int) else names.index(plain(c)) for c in columns]


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def plain(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


def read_table(path: Path, header: bool | None, is_heading: Callable[[str], object]) -> TextTable:
    """`is_heading` knows the usual column names, for files whose data are words as well."""
    text = _TRAILER.sub("", read_text(path, limits.TOPOLOGY_BYTES))
    numbered = [(n, line) for n, line in enumerate(text.split("\n"), 1) if not _NO_DATA.match(line)]
    if not numbered:
        raise InputError(f"{path} has no rows of data.")
    lines = [line for _, line in numbered]
    try:
        separator = max(_SEPARATORS, key=lambda s: _fit(_split(lines[-_SAMPLE_LINES:], s)))
        rows = _split(lines, separator)
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table: {error}.") from None
    if len(rows) != len(lines):
        raise InputError(f"{path} has a quotation mark that does not close on its line.")
    table = TextTable(path, None, rows, [number for number, _ in numbered])
    return _without_leading_rows(table, header, is_heading)


def _split(lines: Iterable[str], separator: str) -> list[list[str]]:
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [[cell.strip() for cell in row] for row in reader]
    for row in rows:
        while row and not row[-1]:
            row.pop()
    return rows


def _fit(rows: list[list[str]]) -> tuple[int, int]:
    """How well a separator did: rows of one width, then cells with no space left in a number."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    torn = sum(all(map(is_number, cell.split())) for row in rows for cell in row if " " in cell)
    return max(widths.values(), default=0), -torn


def _without_leading_rows(
    table: TextTable, header: bool | None, is_heading: Callable[[str], object]
) -> TextTable:
    rows = table.rows
    first = _first_data_row(table, header, is_heading)
    if first == len(rows):
        raise InputError(f"{table.path} has a header but no rows of data.")
    width = Counter(map(len, rows[first:])).most_common(1)[0][0]
    names = rows[first - 1] if first and len(rows[first - 1]) >= width else None
    width = len(names) if names and len(names) >= max(map(len, rows[first:])) else width
    for place in range(first, len(rows)):
        if names and len(rows[place]) < width:
            rows[place] += [""] * (width - len(rows[place]))
        if len(rows[place]) != width:
            raise table.error(
                place, f"{len(rows[place])} values, where other rows have {width}. Correct it."
            )
    kept = names if names and len(names) == width else None
    return TextTable(table.path, kept, rows[first:], table.lines[first:])


def _first_data_row(
    table: TextTable, header: bool | None, is_heading: Callable[[str], object]
) -> int:
    rows = table.rows
    if header is False:
        return 0
    top = rows[:_MOST_LEADING_ROWS]
    for place, row in enumerate(top):
        if sum(bool(is_heading(plain(cell))) for cell in row) >= 2:
            return place + 1
    # Otherwise data begin at the first row with numbers where the last row has them.
    numeric = [place for place, cell in enumerate(rows[-1]) if is_number(cell)]
    width = Counter(map(len, rows[-_SAMPLE_LINES:])).most_common(1)[0][0]
    first = next((n for n, row in enumerate(top) if _may_be_data(row, width, numeric)), 0)
    if header:
        return first if first and len(rows[first - 1]) == width else first + 1
    if numeric:
        return _checked_skip(table, first, numeric)
    elsewhere = {cell for row in rows[first + 1 :] for cell in row}
    if len(rows) > first + 1 and elsewhere.isdisjoint(rows[first]):
        raise table.error(
            first,
            f"cannot tell whether {' '.join(rows[first])!r:.60} is a header or data. "
            "Set topology.header to true or false.",
        )
    return first


def _may_be_data(row: list[str], width: int, numeric: list[int]) -> bool:
    if len(row) != width:
        return bool(row) and all(map(is_number, row))
    return not numeric or any(is_number(row[place]) for place in numeric if place < width)


def _checked_skip(table: TextTable, first: int, numeric: list[int]) -> int:
    """Refuses to skip a row as a title when its words are also names further down."""
    if first:
        later = {row[place] for row in table.rows[first:] for place in numeric if place < len(row)}
        for place, row in enumerate(table.rows[:first]):
            if len(row) == len(table.rows[-1]) and any(row[n] in later for n in numeric):
                return place
    return first
