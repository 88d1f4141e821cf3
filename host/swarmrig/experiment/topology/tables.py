"""Columns of data from rows as people save them: with a header or none, and a title above."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from swarmrig.errors import InputError, suggest
from swarmrig.experiment.topology.rows import NUMBER, Rows, Texts, is_among, is_number, matches
from swarmrig.support.arrays import Flags, Floats, Ints

_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE).fullmatch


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

    def title(self, place: int) -> str:
        return repr(self.header[place]) if self.header else str(place + 1)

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


def refuse_total(rows: Rows, last_name: str) -> None:
    if _TOTAL(last_name):
        raise rows.error(-1, f"{last_name!r} looks like a total, not a robot. Remove or rename it.")


def as_table(rows: Rows, header: bool | None, is_heading: Callable[[str], object]) -> TextTable:
    """`is_heading` knows the usual column names, for files whose data are words as well."""
    fitting = _fitting_marked(rows)
    if fitting.sum() >= len(rows):  # too many for comments
        rows, fitting = _with_data(rows, fitting), np.zeros_like(fitting)
    first = 0 if header is False else _first_data_row(rows, header, is_heading)
    if first and rows.marked:
        rows = _with_data(rows, fitting & (rows.marked.lines > rows.lines[first - 1]))
    if first == len(rows):
        raise InputError(f"{rows.path} has a header but no rows of data.")
    data = rows.below(first)
    width = _width(data)
    names = rows[first - 1] if first and rows.widths[first - 1] >= width else None
    if names and len(names) >= data.widths.max():
        width = len(names)
    # A row that lacks a separator has its values in the wrong columns.
    is_odd = (data.widths > width) | (data.spans < min(width, _usual(data.spans)))
    for row in np.flatnonzero(is_odd)[:1].tolist():
        problem = f"{data.widths[row]} values, where other rows have {width}. Correct it."
        raise data.error(row, problem)
    if names:
        # Tables that were pasted together repeat their header, which names no robot.
        for again in np.flatnonzero(pc.equal(data.column(0), names[0]).to_numpy(False)).tolist():
            if data[again] == names:
                raise data.error(again, "the header is repeated here. Remove this row.")
    elif header is not False and not first:
        names = _commented_header(rows, is_heading)
    return TextTable(names if names and len(names) == width else None, data, width)


def ask_about_header(rows: Rows, row: int) -> InputError:
    return rows.error(
        row,
        f"cannot tell whether {' '.join(rows[row])!r:.60} is a header or data. "
        "Set topology.header to true or false.",
    )


def holds_any(cells: Texts, words: list[str]) -> bool:
    return bool(is_among(cells, pa.array(words, pa.string())).any())


def _usual(widths: Ints) -> int:
    """Of two that are as common, the greater."""
    counts = np.bincount(widths)
    return int(np.flatnonzero(counts == counts.max())[-1])


def _width(rows: Rows) -> int:
    """A last column may be mostly empty, if every row has the separator before it."""
    widest = int(rows.widths.max())
    return widest if rows.spans.min() >= widest else _usual(rows.widths)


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
    """Takes these marked rows for data. Between spaces, any few words have the shape of a row."""
    if rows.marked and rows.separator == " " and len(rows) > 1 and chosen.any():
        seconds = rows.marked.column(1)
        is_known = is_among(seconds, rows.cells) | matches(seconds, f"{NUMBER}|[#%].+")
        for row in np.flatnonzero(chosen & ~is_known)[:1].tolist():
            raise rows.marked.error(
                row,
                f"{' '.join(rows.marked[row])!r:.60} may be a comment or data. Put a space after "
                "the mark of a comment, or else part the file's values with commas.",
            )
    return rows.with_marked(chosen)


def _first_data_row(rows: Rows, header: bool | None, is_heading: Callable[[str], object]) -> int:
    top = rows.top()
    for place, row in enumerate(top):
        headings = [cell for cell in row if is_heading(plain(cell))]
        is_stated = header and len(row) not in map(len, top[:place])  # or that row is the header
        if len(headings) >= 2 and (is_stated or not _are_names(headings, place, top)):
            return place + 1
    if _has_numbered_columns(rows, top[0], header):
        return 1
    # Otherwise data begin at the first row with numbers where the last row has them.
    numeric = [place for place, cell in enumerate(rows[-1]) if is_number(cell)]
    width = _usual(rows.sample().widths)
    first = _first_of_shape(top, width, numeric)
    if _skips_names(rows, top[:first], numeric):
        first, numeric = _first_of_shape(top, width, []), []
    first = _with_short_row(rows, first)
    if header and _commented_header(rows, is_heading):
        return first
    if header:
        return first if first and len(top[first - 1]) >= width else first + 1
    is_unknown = len(rows) > first + 1 and width > 1 and not numeric
    may_be_header = is_unknown and not holds_any(rows.below(first + 1).cells, top[first])
    if may_be_header or _is_lone_word(rows, first):
        raise ask_about_header(rows, first)
    return first


def _is_lone_word(rows: Rows, first: int) -> bool:
    """A title such as "Floor 2" has the shape of an edge."""
    if rows.separator != " " or len(rows) < first + 3 or is_number(rows[first][0]):
        return False
    return bool(matches(rows.below(first + 1).cells, NUMBER).all())


def _has_numbered_columns(rows: Rows, first: list[str], header: bool | None) -> bool:
    """pandas heads unnamed columns 0, 1 and so on, which also looks like an edge."""
    has_index = first[:1] == [""]
    numbers = first[has_index:]
    if len(numbers) < 2 or len(rows) < 2 or numbers != list(map(str, range(len(numbers)))):
        return False
    if has_index or header:
        return True
    # Robots that are numbered from 0 may well begin with this edge, and the rows below show it.
    signs = ["0", "1", "2"] if len(numbers) == 2 or rows.separator == " " else ["0"]
    if not holds_any(rows.below(1).cells, signs):
        raise ask_about_header(rows, 0)
    return False


def _commented_header(rows: Rows, is_heading: Callable[[str], object]) -> list[str] | None:
    """As numpy's savetxt and SNAP write one."""
    comment = rows.comments.rpartition("\n")[2].lstrip("#% ")
    names = comment.split(rows.separator.strip() or None)
    is_prose = any(plain(name) in ("", "and") for name in names)
    headings = sum(bool(is_heading(plain(name))) for name in names)
    return names if len(names) == rows.widths[0] and headings >= 2 and not is_prose else None


def _are_names(headings: list[str], place: int, top: list[list[str]]) -> bool:
    """Robots may be called node1 and node2, or source and target. Then other rows show it."""
    above = {cell for row in top[:place] if len(row) == len(top[place]) for cell in row}
    below = {cell for row in top[place:] if row != top[place] for cell in row}
    if set(headings) & above or (set(headings) & below and above & below):
        return True
    stems = set(map(_stem, headings)) - set(headings)
    return any(_stem(cell) in stems for cell in above | below)


def _stem(name: str) -> str:
    """The same for node1 and node12, and for robot_a and robot_c."""
    lettered = re.sub(r"(?<=[_ -])[a-zA-Z]$|(?<=[a-z])[A-Z]$", "@", name)
    return re.sub(r"\d+$", "#", lettered)


def _first_of_shape(top: list[list[str]], width: int, numeric: list[int]) -> int:
    return next((n for n, row in enumerate(top) if _may_be_data(row, width, numeric)), 0)


def _may_be_data(row: list[str], width: int, numeric: list[int]) -> bool:
    if len(row) != width:
        return bool(row) and all(is_number(cell) for cell in row if cell)
    return not numeric or any(is_number(row[place]) for place in numeric if place < width)


def _skips_names(rows: Rows, skipped: list[list[str]], numeric: list[int]) -> bool:
    """Robots with words for names may come before those with numbers."""
    width = rows.widths[-1]
    places = numeric if width > 2 else range(width)
    words = [row[n] for row in skipped if len(row) == width for n in places]
    return bool(numeric and words) and holds_any(rows.below(len(skipped)).cells, words)


def _with_short_row(rows: Rows, first: int) -> int:
    """The row just above may only lack its last value. Spaces part the words of any title."""
    if not first or not 1 < len(row := rows[first - 1]) < rows.widths[-1]:
        return first
    names = row[:1] + [cell for cell in row[1:2] if not is_number(cell)]
    is_data = rows.separator != " " or holds_any(rows.below(first).cells, names)
    return first - is_data
