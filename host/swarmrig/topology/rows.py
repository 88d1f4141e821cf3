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
    kept = np.flatnonzero(~pc.match_substring_regex(lines, _NO_DATA).to_numpy(False))
    if not len(kept):
        raise InputError(f"{path} has no rows of data.")
    lines = lines.take(kept)
    sample = lines[-SAMPLE_ROWS if len(lines[-1].as_py()) < 1000 else -5 :]
    try:
        separator = max(_SEPARATORS, key=lambda s: _fit(_split(sample, s).to_pylist()))
        rows = _split(lines, separator)
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table: {error}.") from None
    if len(rows) != len(lines):
        raise InputError(f"{path} has a quotation mark that does not close on its line.")
    return Rows(path, pc.utf8_trim_whitespace(rows.flatten()), rows.offsets.to_numpy(), kept + 1)


def _split(lines: Texts, separator: str) -> Any:
    lines = pc.utf8_rtrim(lines, separator + " \t\xa0")
    if not pc.any(pc.match_substring(lines, '"')).as_py():
        if separator == " ":
            return pc.utf8_split_whitespace(pc.utf8_trim_whitespace(lines))
        return pc.split_pattern(lines, separator)
    if separator == " ":
        lines = pc.replace_substring(pc.utf8_ltrim_whitespace(lines), "\t", " ")
    lines = pc.replace_substring_regex(lines, f'([{separator}] *("")?)+$', "")
    reader = csv.reader(lines.to_pylist(), delimiter=separator, skipinitialspace=True)
    # Tuples of strings, unlike lists, are soon left alone by the garbage collector.
    return pa.array(list(map(tuple, reader)), pa.list_(pa.string()))


def _fit(rows: list[list[str]]) -> tuple[int, int]:
    """How well a separator did: rows of one width, then cells with no space left in a number."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    parts = (cell.split() for row in rows for cell in row)
    torn = sum(len(words) > 1 and all(map(is_number, words)) for words in parts)
    return max(widths.values(), default=0), -torn
