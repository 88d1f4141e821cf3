"""Text cut into rows and cells, whatever the separator. Arrow keeps a million rows quick."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from swarmrig.errors import InputError
from swarmrig.support import limits
from swarmrig.support.arrays import Flags, Floats, Ints

Texts = Any  # an Arrow array of strings

SEPARATORS = ("\t", ";", ",", "|", " ")
SAMPLE_ROWS = 200
MOST_LEADING_ROWS = 20
NUMBER = r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?"
SPREADSHEET_ERROR = r"#(N/A|NAME\?|(DIV/0|REF|VALUE|NUM|NULL)!)"

_NUMBER = re.compile(NUMBER, re.ASCII)
# A blank row, a comment, Markdown's fence or rule, or Excel's note of the separator
_NO_DATA = r"""^[\s\v\pZ\x1c-\x1f\x85,;|"\x1a]*($|#|%|//|```|:?---[-:|+ ]*$|sep=.$)"""
# A spreadsheet may quote a comment, but gives it no second value in quotes.
_QUOTED_VALUES = r'"[#%/][^"]*"[,;\t ]"[^"]+".*'
# A comment after the data, or the attributes that networkx writes there
_TRAILER = r"""([ \t]+#\s[^"]*("[^"]*"[^"]*)*|[ \t,;]+\{('.*)?\}[ \t]*)$"""
# A row with a name such as Room # 5, outside quotes and comments
_NUMBERED = r'([^#%/"]|"[^"]*")([^#"]|"[^"]*")*\pL # (\d+\w?|[A-Z]\d*)([,;|\t].*| *)'
# A comment, or else a whole value in quotes
_QUOTED = re.compile(r'(?m)^[#%] .*|(?<![^\n\t;,| ])"(?:[^"]++|"")*+"(?![^\n\t;,| ])')
# A name such as (0, 1) or ((0, 1), 2), which networkx writes without quotes
_TUPLE = re.compile(r"(?<![^\s,;])\((?:[^(),\n]|\([^()\n]*\))*+,(?:[^()\n]|\([^()\n]*\))*+\)")
_SAMPLE_CHARACTERS = 100_000


@dataclass(frozen=True)
class Rows:
    """Row i is `cells[starts[i] : starts[i + 1]]`, without empty cells at its end."""

    path: Path
    cells: Texts
    starts: Ints
    lines: Ints
    spans: Ints  # how many cells each row has, counting the empty ones at its end
    separator: str
    comments: str = ""  # those above the first row
    marked: "Rows | None" = None  # rows that begin like #7, and may be comments or data

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, row: int) -> list[str]:
        row %= len(self)
        return list(self.cells[self.starts[row] : self.starts[row + 1]].to_pylist())

    @cached_property
    def widths(self) -> Ints:
        return np.diff(self.starts)

    def top(self) -> list[list[str]]:
        """The rows among which a title and a header may be."""
        if self.widths.max() > limits.COLUMNS:
            row = int(self.widths.argmax())
            raise self.error(row, f"{self.widths[row]:,} values. Give each edge or robot a row.")
        return [self[row] for row in range(min(len(self), MOST_LEADING_ROWS))]

    def below(self, first: int) -> "Rows":
        start = self.starts[first]
        return replace(
            self,
            cells=self.cells[start:],
            starts=self.starts[first:] - start,
            lines=self.lines[first:],
            spans=self.spans[first:],
        )

    def sample(self) -> "Rows":
        """The last rows, for a quick look at what a column holds."""
        return self.below(max(len(self) - SAMPLE_ROWS, 0))

    def with_marked(self, chosen: Flags) -> "Rows":
        """Takes the chosen ones of the marked rows for data."""
        if self.marked is None or not chosen.any():
            return self
        parts = self, self.marked
        both = pa.concat_arrays([pa.ListArray.from_arrays(p.starts, p.cells) for p in parts])
        lines = np.concatenate([part.lines for part in parts])
        spans = np.concatenate([part.spans for part in parts])
        kept = np.flatnonzero(np.concatenate([np.ones(len(self), bool), chosen]))
        kept = kept[np.argsort(lines[kept])]
        rows = both.take(kept)
        cells, starts = rows.flatten(), rows.offsets.to_numpy()
        return replace(self, cells=cells, starts=starts, lines=lines[kept], spans=spans[kept])

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def column(self, place: int) -> Texts:
        """A row that is too short has an empty cell."""
        cells = self.cells.take(pa.array(self.starts[:-1] + place, mask=self.widths <= place))
        return cells.fill_null("")

    def numbers(self, cells: Texts, rows: Ints) -> Floats:
        """Cells as numbers, with a decimal point or comma. `rows` says where each came from."""
        for place in np.flatnonzero(~matches(cells, NUMBER))[:1]:
            problem = f"{cells[place].as_py()!r:.40} is not a number. Write one such as 21.5."
            raise self.error(rows[place], problem)
        commas = np.flatnonzero(pc.match_substring(cells, ",").to_numpy(False))
        if len(commas) and matches(cells.take(commas), r"-?[1-9]\d{0,2},\d{3}").all():
            raise self.error(
                rows[commas[0]],
                f"the comma in {cells[commas[0]]} may mark decimals or thousands. "
                "Write a decimal point, and no mark for thousands.",
            )
        if len(commas) and (grouped := matches(cells, r"-?[1-9]\d{0,2}\.\d{3}")).any():
            raise self.error(
                rows[place := grouped.argmax()],
                f"beside {cells[commas[0]]}, the point in {cells[place]} may mark thousands. "
                "Write one mark for decimals, and none for thousands.",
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


def is_among(cells: Texts, others: Texts) -> Flags:
    found: Flags = pc.is_in(cells, others).to_numpy(False)
    return found


def read_rows(path: Path, text: str, separator: str = "") -> Rows:
    lines, numbers = _lines(path, text)
    is_data = ~pc.match_substring_regex(lines, _NO_DATA).to_numpy(False)
    is_marked = np.zeros(len(lines), bool)
    is_data[~is_data] = matches(lines.filter(~is_data), _QUOTED_VALUES)
    if "#" in text or "%" in text:
        is_marked[~is_data] = matches(lines.filter(~is_data), r'[\s"]*[#%][^\s,;|"#%].*')
    if not is_data.any():
        is_data, is_marked = is_marked, is_data
    if not is_data.any():
        raise InputError(f"{path} has no rows of data.")
    data = lines.filter(is_data)
    comments = "\n".join(lines[: min(int(is_data.argmax()), SAMPLE_ROWS)].to_pylist())
    try:
        separator = separator or _separator(data)
        rows = replace(_rows(path, data, numbers[is_data], separator), comments=comments)
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table: {error}.") from None
    if not is_marked.any():
        return _without_margin(rows)
    try:
        marked = _rows(path, lines.filter(is_marked), numbers[is_marked], separator)
    except (csv.Error, InputError):  # a comment need not close its quotes
        return rows
    return replace(rows, marked=marked).with_marked(_begin_with_names(marked, rows))


def _lines(path: Path, text: str) -> tuple[Texts, Ints]:
    """Each with its number in the file. A line break within quotes ends no line."""
    if len(text) > limits.EDGES and text.count("\n") > limits.EDGES:
        raise InputError(f"{path} has more lines than the limit of {limits.EDGES:,} edges.")
    opening = text[:_SAMPLE_CHARACTERS]
    if "(" in opening and any(_TUPLE.match(line.lstrip()) for line in opening.split("\n")):
        text = _TUPLE.sub(r'"\g<0>"', text)
    lines = pc.split_pattern(pa.array([text]), "\n").flatten()
    numbers = np.arange(1, len(lines) + 1, dtype=np.int32)
    if '"' in text and not matches(lines, '[^"]*("[^"]*"[^"]*)*').all():
        text = _QUOTED.sub(lambda found: found[0].replace("\n", "\r"), text)
        lines = pc.split_pattern(pa.array([text]), "\n").flatten()
        breaks = pc.count_substring(lines, "\r").to_numpy()
        numbers = numbers[: len(lines)] + breaks.cumsum() - breaks
        lines = pc.replace_substring(lines, "\r", " ")
    if "# " in text or "#\t" in text or "{" in text:
        _refuse_numbered_names(path, lines, numbers)
        lines = pc.replace_substring_regex(lines, _TRAILER, "")
    return lines, numbers


def _refuse_numbered_names(path: Path, lines: Texts, numbers: Ints) -> None:
    if not _may_hold(lines, rb" # [\dA-Z]"):
        return
    for row in np.flatnonzero(matches(lines, _NUMBERED) & matches(lines, ".*[,;|\t].*"))[:1]:
        raise InputError(
            f"{path}, line {numbers[row]}: the # may be part of a name, or begin a comment. "
            "Put the name in quotes, or begin the comment with a word."
        )


def _separator(lines: Texts) -> str:
    sample = lines[-SAMPLE_ROWS if len(lines[-1].as_py()) < 1000 else -5 :]
    sample = pc.utf8_slice_codeunits(sample, 0, _SAMPLE_CHARACTERS)
    sample = pc.replace_substring_regex(sample, '"[^"]*"', "quoted")
    return max(SEPARATORS, key=lambda separator: _fit(_split(sample, separator).to_pylist()))


def _rows(path: Path, lines: Texts, numbers: Ints, separator: str) -> Rows:
    rows = _split(lines, separator)
    if len(rows) != len(lines):
        row = int(np.argmax(pc.count_substring(lines, '"').to_numpy() % 2))
        raise InputError(f"{path}, line {numbers[row]}: a quotation mark does not close. Add one.")
    starts = rows.offsets.to_numpy()
    spans = np.diff(starts)
    if separator != " " and spans.min() < spans.max():
        spans = np.maximum(spans, pc.count_substring(lines, separator).to_numpy() + 1)
    return Rows(path, rows.flatten(), starts, numbers, spans, separator)


def with_corner(rows: Rows) -> Rows:
    """R's write.table numbers the rows, and leaves that column out of its header."""
    if len(rows) < 2 or rows.widths[0] < 2 or (rows.widths[1:] != rows.widths[0] + 1).any():
        return rows
    if not matches(rows.below(1).column(0), r"\d+").all():
        return rows
    starts, spans = rows.starts + 1, rows.spans.copy()
    starts[0] = 0
    spans[0] += 1
    cells = pa.concat_arrays([pa.array([""]), rows.cells])
    return replace(rows, cells=cells, starts=starts, spans=spans)


def _without_margin(rows: Rows) -> Rows:
    """A spreadsheet's table need not begin in its first column."""
    if not len(rows.cells) or rows.cells[0].as_py() or rows.widths.max() > limits.COLUMNS:
        return rows
    filled = np.flatnonzero(pc.not_equal(rows.cells, "").to_numpy(False))
    places = np.arange(len(rows.cells)) - np.repeat(rows.starts[:-1], rows.widths)
    margin = int(places[filled].min(initial=rows.widths.min()))
    return replace(
        rows,
        cells=rows.cells.filter(places >= margin),
        starts=rows.starts - margin * np.arange(len(rows) + 1, dtype=np.int32),
        spans=rows.spans - margin,
    )


def _begin_with_names(marked: Rows, rows: Rows) -> Flags:
    """A first cell such as #7 is a name if it also stands later in some row."""
    firsts = marked.column(0)
    later = marked.cells.take(np.delete(np.arange(len(marked.cells)), marked.starts[:-1]))
    is_name = is_among(firsts, later) | matches(firsts, SPREADSHEET_ERROR)
    return is_name | is_among(firsts, rows.cells.filter(is_among(rows.cells, firsts)))


def _split(lines: Texts, separator: str) -> Any:
    """A list of trimmed cells for each line."""
    lines = pc.utf8_rtrim(lines, separator + " \t\xa0")
    has_quotes = _may_hold(lines, b'"')
    if has_quotes and _any(pc.ends_with(lines, '""')):
        lines = pc.replace_substring_regex(lines, f'([{separator}] *("")?)+$', "")
    if separator == " ":
        if _may_hold(lines, b"\t"):
            lines = pc.replace_substring(lines, "\t", " ")
        lines = pc.utf8_ltrim_whitespace(lines)
        rows = pc.ascii_split_whitespace(lines)
    else:
        rows = pc.split_pattern(lines, separator)
    cells = rows.flatten()
    if has_quotes:
        if matches(cells, '[^"]*|"[^"]*"').all():
            cells = pc.ascii_trim(cells, '"')
        else:  # quotes hold a separator or more quotes, which takes the slower parser
            reader = csv.reader(lines.to_pylist(), delimiter=separator, skipinitialspace=True)
            rows = pa.array(list(map(tuple, reader)), pa.list_(pa.string()))
            cells = rows.flatten()
    return pa.ListArray.from_arrays(rows.offsets, pc.utf8_trim_whitespace(cells))


def _may_hold(lines: Texts, pattern: bytes) -> bool:
    """Searches the bytes of all the lines at once, which is far quicker than line by line."""
    return re.search(pattern, lines.buffers()[2]) is not None


def _any(flags: Any) -> bool:
    return bool(pc.any(flags).as_py())


def _fit(rows: list[list[str]]) -> tuple[int, int]:
    """How well a separator did: rows of one width, then cells with no space left in a number."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    parts = (cell.split() for row in rows for cell in row)
    torn = sum(len(words) > 1 and all(map(is_number, words)) for words in parts)
    return max(widths.values(), default=0), -torn
