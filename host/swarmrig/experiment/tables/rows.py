"""Text cut into rows and cells, whatever the separator. Arrow keeps a million rows quick."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from swarmrig.errors import InputError
from swarmrig.support import limits
from swarmrig.support.arrays import Flags, Floats, Ints

Texts: TypeAlias = pa.StringArray

SEPARATORS = ("\t", ";", ",", "|", " ")
SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 100_000
MOST_LEADING_ROWS = 20  # of a title and a header, above the data
NUMBER = r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?"
SPREADSHEET_ERROR = r"#(N/A|NAME\?|(DIV/0|REF|VALUE|NUM|NULL)!)"
# Text in round brackets, which may hold one more level of them
BRACKETED = r"\((?:[^()\n]|\([^()\n]*\))*+\)"

_NUMBER = re.compile(NUMBER, re.ASCII)
_LIKE_THOUSANDS = r"-?[1-9]\d{0,2}\.\d{3}"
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
_TUPLE = re.compile(rf"(?<![^\s,;])(?=\((?:[^(),\n]|\([^()\n]*\))*+,){BRACKETED}")


@dataclass(frozen=True)
class Rows:
    """The rows of a file that hold something, each a list of cells with no empty one at its end."""

    path: Path
    section: str  # the experiment's table that names the file, whose keys an error may suggest
    lists: pa.ListArray
    lines: Ints  # the number of each row's line in the file
    spans: Ints  # how many cells each row has, counting the empty ones at its end
    separator: str
    comments: str = ""  # those above the first row
    marked: "Rows | None" = None  # rows that begin like #7, and may be comments or data

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, row: int) -> list[str]:
        return list(self.lists[row].values.to_pylist())

    @cached_property
    def cells(self) -> Texts:
        """Row after row. Row i is `cells[starts[i] : starts[i + 1]]`."""
        return self.lists.flatten()

    @cached_property
    def starts(self) -> Ints:
        return np.asarray(self.lists.offsets.to_numpy() - self.lists.offsets[0].as_py())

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
        """The rows from `first` on."""
        lines, spans = self.lines[first:], self.spans[first:]
        return replace(self, lists=self.lists[first:], lines=lines, spans=spans)

    def with_marked(self, chosen: Flags) -> "Rows":
        """Takes the chosen ones of the marked rows for data, each in its place in the file."""
        if self.marked is None or not chosen.any():
            return self
        lists = pa.concat_arrays([self.lists, self.marked.lists.filter(chosen)])
        lines = np.append(self.lines, self.marked.lines[chosen])
        spans = np.append(self.spans, self.marked.spans[chosen])
        order = np.argsort(lines)
        return replace(self, lists=lists.take(order), lines=lines[order], spans=spans[order])

    def error(self, row: int | np.integer, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def column(self, place: int) -> Texts:
        """The cells at this place, counting from 0. A row that is too short has an empty one."""
        cells = self.cells.take(pa.array(self.starts[:-1] + place, mask=self.widths <= place))
        return cells.fill_null("")

    def numbers(self, cells: Texts, rows: Ints) -> Floats:
        """Cells as numbers, with a decimal point or comma. `rows` says where each came from."""
        if (place := first_true(~matches(cells, NUMBER))) is not None:
            problem = f"{cells[place].as_py()!r:.40} is not a number. Write one such as 21.5."
            raise self.error(rows[place], problem)
        commas = np.flatnonzero(pc.match_substring(cells, ","))
        if len(commas) and matches(cells.take(commas), r"-?[1-9]\d{0,2},\d{3}").all():
            raise self.error(
                rows[commas[0]],
                f"the comma in {cells[commas[0]]} may mark decimals or thousands. "
                "Write a decimal point, and no mark for thousands.",
            )
        if len(commas) and (place := first_true(matches(cells, _LIKE_THOUSANDS))) is not None:
            raise self.error(
                rows[place],
                f"beside {cells[commas[0]]}, the point in {cells[place]} may mark thousands. "
                "Write one mark for decimals, and none for thousands.",
            )
        values: Floats = pc.replace_substring(cells, ",", ".").cast(pa.float64()).to_numpy()
        if (place := first_true(abs(values) > 1e100)) is not None:
            raise self.error(rows[place], f"{cells[place]} is too large. Use another unit.")
        return values


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def matches(cells: Texts, pattern: str) -> Flags:
    """Whether the pattern fits the whole of each cell."""
    return np.asarray(pc.match_substring_regex(cells, f"^({pattern})$"))


def is_among(cells: Texts, others: Texts | list[str]) -> Flags:
    return np.asarray(pc.is_in(cells, pa.array(others, pa.string())))


def first_true(flags: Flags) -> int | None:
    return int(flags.argmax()) if flags.any() else None


def split_rows(path: Path, text: str, section: str, separator: str = "") -> Rows:
    """Leaves out comments and blank rows. The separator is guessed unless it is given."""
    lines, numbers = _lines(path, text)
    is_data = ~pc.match_substring_regex(lines, _NO_DATA).to_numpy(False)
    is_marked = np.zeros(len(lines), bool)
    is_data[~is_data] = matches(lines.filter(~is_data), _QUOTED_VALUES)
    is_marked[~is_data] = matches(lines.filter(~is_data), r'[\s"]*[#%][^\s,;|"#%].*')
    if not is_data.any():
        is_data, is_marked = is_marked, is_data
    if not is_data.any():
        raise InputError(f"{path} has no rows of data.")
    data = lines.filter(is_data)
    comments = "\n".join(lines[: min(int(is_data.argmax()), SAMPLE_ROWS)].to_pylist())
    try:
        separator = separator or _likely_separator(data)
        rows = _rows(path, section, data, numbers[is_data], separator)
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table: {error}.") from None
    rows = replace(rows, comments=comments)
    if not is_marked.any():
        return _without_margin(rows)
    try:
        marked = _rows(path, section, lines.filter(is_marked), numbers[is_marked], separator)
    except (csv.Error, InputError):  # a comment need not close its quotes
        return rows
    return replace(rows, marked=marked).with_marked(_begin_with_names(marked, rows))


def _lines(path: Path, text: str) -> tuple[Texts, Ints]:
    """The lines, and the number of each in the file. A line break within quotes ends no line."""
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
        if _may_hold(lines, rb" # [\dA-Z]"):
            _refuse_numbered_names(path, lines, numbers)
        lines = pc.replace_substring_regex(lines, _TRAILER, "")
    return lines, numbers


def _refuse_numbered_names(path: Path, lines: Texts, numbers: Ints) -> None:
    if (row := first_true(matches(lines, _NUMBERED) & matches(lines, ".*[,;|\t].*"))) is not None:
        raise InputError(
            f"{path}, line {numbers[row]}: the # may be part of a name, or begin a comment. "
            "Put the name in quotes, or begin the comment with a word."
        )


def _likely_separator(lines: Texts) -> str:
    """Judges by the last lines, because the first may be a title."""
    sample = lines[-SAMPLE_ROWS if len(lines[-1].as_py()) < 1000 else -5 :]
    sample = pc.utf8_slice_codeunits(sample, 0, _SAMPLE_CHARACTERS)
    sample = pc.replace_substring_regex(sample, '"[^"]*"', "quoted")
    return max(SEPARATORS, key=lambda separator: _fit(_split(sample, separator).to_pylist()))


def _rows(path: Path, section: str, lines: Texts, numbers: Ints, separator: str) -> Rows:
    rows = _split(lines, separator)
    if len(rows) != len(lines):
        row = int(np.argmax(pc.count_substring(lines, '"').to_numpy() % 2))
        raise InputError(f"{path}, line {numbers[row]}: a quotation mark does not close. Add one.")
    spans = np.diff(rows.offsets)
    if separator != " " and spans.min() < spans.max():
        spans = np.maximum(spans, pc.count_substring(lines, separator).to_numpy() + 1)
    return Rows(path, section, rows, numbers, spans, separator)


def with_corner(rows: Rows) -> Rows:
    """R's write.table numbers the rows, and leaves that column out of its header.

    This adds the empty heading that other programs write there.
    """
    if len(rows) < 2 or rows.widths[0] < 2 or (rows.widths[1:] != rows.widths[0] + 1).any():
        return rows
    if not matches(rows.below(1).column(0), r"\d+").all():
        return rows
    lists = pa.concat_arrays([pa.array([["", *rows[0]]]), rows.lists[1:]])
    return replace(rows, lists=lists, spans=np.append(rows.spans[0] + 1, rows.spans[1:]))


def _without_margin(rows: Rows) -> Rows:
    """A spreadsheet's table need not begin in its first column."""
    if not len(rows.cells) or rows.cells[0].as_py() or rows.widths.max() > limits.COLUMNS:
        return rows
    margin, first, narrowest = 0, rows[0], rows.widths.min()
    while margin < narrowest and not first[margin] and not pc.max(rows.column(margin)).as_py():
        margin += 1
    lists = pc.list_slice(rows.lists, margin) if margin else rows.lists
    return replace(rows, lists=lists, spans=rows.spans - margin)


def _begin_with_names(marked: Rows, rows: Rows) -> Flags:
    """A first cell such as #7 is a name if it also stands later in some row."""
    firsts = marked.column(0)
    later = pc.list_slice(marked.lists, 1).flatten()
    is_name = is_among(firsts, later) | matches(firsts, SPREADSHEET_ERROR)
    return is_name | is_among(firsts, rows.cells.filter(is_among(rows.cells, firsts)))


def _split(lines: Texts, separator: str) -> pa.ListArray:
    """A list of trimmed cells for each line."""
    lines = pc.utf8_rtrim(lines, separator + " \t\xa0")
    has_quotes = _may_hold(lines, b'"')
    if has_quotes and pc.any(pc.ends_with(lines, '""')).as_py():
        lines = pc.replace_substring_regex(lines, f'([{separator}] *("")?)+$', "")
    if separator == " ":
        if _may_hold(lines, b"\t"):
            lines = pc.replace_substring(lines, "\t", " ")
        lines = pc.utf8_ltrim_whitespace(lines)
        rows = pc.ascii_split_whitespace(lines)
    else:
        rows = pc.split_pattern(lines, separator)
    cells = rows.flatten()
    if has_quotes and matches(cells, '[^"]*|"[^"]*"').all():
        cells = pc.ascii_trim(cells, '"')
    elif has_quotes:  # quotes hold a separator or more quotes, which takes the slower parser
        reader = csv.reader(lines.to_pylist(), delimiter=separator, skipinitialspace=True)
        rows = pa.array(list(map(tuple, reader)), pa.list_(pa.string()))
        cells = rows.flatten()
    return pa.ListArray.from_arrays(rows.offsets, pc.utf8_trim_whitespace(cells))


def _may_hold(lines: Texts, pattern: bytes) -> bool:
    """Searches the bytes of all the lines at once, which is far quicker than line by line."""
    return re.search(pattern, lines.buffers()[2]) is not None


def _fit(rows: list[list[str]]) -> tuple[int, int]:
    """Scores a separator by its rows of one width, then by how few cells it left like `1 2`."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    parts = (cell.split() for row in rows for cell in row)
    unsplit = sum(len(words) > 1 and all(map(is_number, words)) for words in parts)
    return max(widths.values(), default=0), -unsplit
