"""Text cut into rows and cells, whatever the separator. Arrow keeps a million rows quick."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from swarmrig.arrays import Flags, Floats, Ints
from swarmrig.errors import InputError

Texts = Any  # an Arrow array of strings

SAMPLE_ROWS = 200
MOST_LEADING_ROWS = 20
SPREADSHEET_ERROR = r"#(N/A|NAME\?|(DIV/0|REF|VALUE|NUM|NULL)!)"

_SEPARATORS = ("\t", ";", ",", "|", " ")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
# A blank row, a comment, or Excel's note of the separator
_NO_DATA = r"""^[\s\x{a0},;|"\x1a]*($|#|%|//|sep=.$)"""
# A comment after the data, or the attributes that networkx writes there
_TRAILER = r"([ \t]+#\s.*|[ \t,;]+\{('.*)?\}[ \t]*)$"


@dataclass(frozen=True)
class Rows:
    """Row i is `cells[starts[i] : starts[i + 1]]`, without empty cells at its end."""

    path: Path
    cells: Texts
    starts: Ints
    lines: Ints

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, row: int) -> list[str]:
        row %= len(self)
        return list(self.cells[self.starts[row] : self.starts[row + 1]].to_pylist())

    @cached_property
    def widths(self) -> Ints:
        return np.diff(self.starts)

    def below(self, first: int) -> "Rows":
        start = self.starts[first]
        return Rows(self.path, self.cells[start:], self.starts[first:] - start, self.lines[first:])

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def column(self, place: int) -> Texts:
        """A row that is too short has an empty cell."""
        cells = self.cells.take(pa.array(self.starts[:-1] + place, mask=self.widths <= place))
        return cells.fill_null("")

    def numbers(self, cells: Texts, rows: Ints) -> Floats:
        """Cells as numbers, with a decimal point or comma. `rows` says where each came from."""
        for place in np.flatnonzero(~matches(cells, _NUMBER.pattern))[:1]:
            problem = f"{cells[place].as_py()!r:.40} is not a number. Write one such as 21.5."
            raise self.error(rows[place], problem)
        commas = np.flatnonzero(pc.match_substring(cells, ",").to_numpy(False))
        if len(commas) and matches(cells.take(commas), r"-?[1-9]\d{0,2},\d{3}").all():
            raise self.error(
                rows[commas[0]],
                f"the comma in {cells[commas[0]]} may mark decimals or thousands. "
                "Write a decimal point, and no mark for thousands.",
            )
        values: Floats = pc.replace_substring(cells, ",", ".").cast(pa.float64()).to_numpy()
        for place in np.flatnonzero(abs(values) > 1e100)[:1]:
            raise self.error(rows[place], f"{cells[place]} is too large. Use another unit.")
        return values


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def matches(cells: Texts, pattern: str) -> Flags:
    found: Flags = pc.match_substring_regex(cells, f"^({pattern})$").to_numpy(False)
    return found


def read_rows(path: Path, text: str) -> Rows:
    lines = pc.split_pattern(pa.array([text]), "\n").flatten()
    if "#" in text or "{" in text:
        lines = pc.replace_substring_regex(lines, _TRAILER, "")
    is_data = ~pc.match_substring_regex(lines, _NO_DATA).to_numpy(False)
    if not is_data.any():
        raise InputError(f"{path} has no rows of data.")
    try:
        data = lines.filter(is_data)
        sample = data[-SAMPLE_ROWS if len(data[-1].as_py()) < 1000 else -5 :]
        separator = max(_SEPARATORS, key=lambda s: _fit(_split(sample, s).to_pylist()))
        rows = _split(data, separator)
        if named := _no_comments(lines, np.flatnonzero(~is_data), rows.flatten(), separator):
            is_data[named] = True
            rows = _split(lines.filter(is_data), separator)
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table: {error}.") from None
    if len(rows) != is_data.sum():
        raise InputError(f"{path} has a quotation mark that does not close on its line.")
    return Rows(path, rows.flatten(), rows.offsets.to_numpy(), np.flatnonzero(is_data) + 1)


def _no_comments(lines: Texts, skipped: Ints, cells: Texts, separator: str) -> list[int]:
    """The skipped lines that begin with a name such as #7, to judge by the other rows."""
    marked = skipped[matches(lines.take(skipped), r'[\s"]*[#%][^\s,;|"].*')].tolist()
    names = set(cells.filter(matches(cells, "[#%].+")).to_pylist()) if marked else set()
    errors = skipped[matches(lines.take(skipped), rf'[\s"]*{SPREADSHEET_ERROR}.*')].tolist()
    firsts = (_split(lines[n : n + 1], separator)[0][0].as_py() for n in marked if names)
    return [*errors, *(n for n, first in zip(marked, firsts, strict=False) if first in names)]


def _split(lines: Texts, separator: str) -> Any:
    """A list of trimmed cells for each line."""
    lines = pc.utf8_rtrim(lines, separator + " \t\xa0")
    if _any(pc.ends_with(lines, '""')):
        lines = pc.replace_substring_regex(lines, f'([{separator}] *("")?)+$', "")
    if separator == " ":
        lines = pc.utf8_ltrim_whitespace(pc.replace_substring(lines, "\t", " "))
        rows = pc.ascii_split_whitespace(lines)
    else:
        rows = pc.split_pattern(lines, separator)
    cells = rows.flatten()
    if _any(pc.match_substring(lines, '"')):
        if matches(cells, '[^"]*|"[^"]*"').all():
            cells = pc.ascii_trim(cells, '"')
        else:  # quotes hold a separator or more quotes, which takes the slower parser
            reader = csv.reader(lines.to_pylist(), delimiter=separator, skipinitialspace=True)
            rows = pa.array(list(map(tuple, reader)), pa.list_(pa.string()))
            cells = rows.flatten()
    return pa.ListArray.from_arrays(rows.offsets, pc.utf8_trim_whitespace(cells))


def _any(flags: Any) -> bool:
    return bool(pc.any(flags).as_py())


def _fit(rows: list[list[str]]) -> tuple[int, int]:
    """How well a separator did: rows of one width, then cells with no space left in a number."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    parts = (cell.split() for row in rows for cell in row)
    torn = sum(len(words) > 1 and all(map(is_number, words)) for words in parts)
    return max(widths.values(), default=0), -torn
