"""Tells the data of a file from any title and header above them."""

import re
from collections.abc import Callable

import numpy as np

from swarmrig.errors import InputError
from swarmrig.experiment.tables.rows import NUMBER, SAMPLE_ROWS, Rows, is_among, is_number, matches
from swarmrig.support.arrays import Ints

NameTest = Callable[[str], object]  # takes a heading as `plain` spells it


def plain(name: str) -> str:
    """One spelling for a heading: Source_ID and sourceId are both "source id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def usual(widths: Ints) -> int:
    """The most common width, or the greater of two that are as common."""
    counts = np.bincount(widths)
    return int(np.flatnonzero(counts == counts.max())[-1])


def data_rows(rows: Rows, first: int) -> Rows:
    if first == len(rows):
        raise InputError(f"{rows.path} has a header but no rows of data.")
    return rows.below(first)


def first_data_row(rows: Rows, header: bool | None, is_heading: NameTest) -> int:
    """For a table, whose rows of data have one width. Asks the user where it cannot tell."""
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
    width = usual(rows.widths[-SAMPLE_ROWS:])
    first = _first_of_shape(top, width, numeric)
    if _skips_names(rows, top[:first], numeric):
        first, numeric = _first_of_shape(top, width, []), []
    first = _with_short_row(rows, first)
    if header:  # it is in a comment, or in the row above, or else it is this row
        is_above = commented_header(rows, is_heading) or (first and len(top[first - 1]) >= width)
        return first if is_above else first + 1
    is_unknown = len(rows) > first + 1 and width > 1 and not numeric
    may_be_header = is_unknown and not _occur_from(rows, first + 1, top[first])
    if may_be_header or _is_lone_word(rows, first):
        raise _ask_about_header(rows, first)
    return first


def first_ragged_row(rows: Rows) -> int:
    """As `first_data_row`, for lists of names. Their rows have any width, so shape tells nothing.

    A title or a header is then a row of words that name no robot further down.
    """
    first = rows[0]
    if len(rows) == 1 or is_number(first[0]):
        return 0
    if any(map(is_number, first)) and matches(rows.below(1).cells, f"{NUMBER}|").all():
        raise _ask_about_header(rows, 0)  # such as "Floor 2", above robots with numbers
    if _occur_from(rows, 1, first):
        return 0
    start = int(np.logical_or.reduceat(matches(rows.cells, NUMBER), rows.starts[:-1]).argmax())
    if start and matches(rows.below(start).cells, f"{NUMBER}|").all():
        if len(first) > 1:  # a single word may be a title, or a robot without neighbours
            return start
    elif len(first) == 1 and np.flatnonzero(matches(rows.cells, ".* .*")).tolist() != [0]:
        return 0  # a robot without neighbours, since it is not the file's only phrase
    raise _ask_about_header(rows, 0)


def _is_lone_word(rows: Rows, first: int) -> bool:
    """Whether a row such as "Floor 2" stands above numbers. It may be a title or data."""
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
    if not _occur_from(rows, 1, signs):
        raise _ask_about_header(rows, 0)
    return False


def commented_header(rows: Rows, is_heading: NameTest) -> list[str] | None:
    """The headings in the comment just above the data, as numpy's savetxt and SNAP write them."""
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
    """A name without its counter: the same for node1 and node12, or robot_a and robot_c."""
    lettered = re.sub(r"(?<=[_ -])[a-zA-Z]$|(?<=[a-z])[A-Z]$", "@", name)
    return re.sub(r"\d+$", "#", lettered)


def _first_of_shape(top: list[list[str]], width: int, numeric: list[int]) -> int:
    return next((n for n, row in enumerate(top) if _may_be_data(row, width, numeric)), 0)


def _may_be_data(row: list[str], width: int, numeric: list[int]) -> bool:
    if len(row) != width:
        return bool(row) and all(is_number(cell) for cell in row if cell)
    return not numeric or any(is_number(row[place]) for place in numeric if place < width)


def _skips_names(rows: Rows, skipped: list[list[str]], numeric: list[int]) -> bool:
    """Whether the skipped rows are data, whose robots have words for names and not numbers."""
    width = rows.widths[-1]
    places = numeric if width > 2 else range(width)
    words = [row[n] for row in skipped if len(row) == width for n in places]
    return bool(numeric and words) and _occur_from(rows, len(skipped), words)


def _with_short_row(rows: Rows, first: int) -> int:
    """Moves `first` up by one if the row above is data that only lack their last value.

    Spaces also part the words of a title, so between spaces one of its names must recur.
    """
    if not first or not 1 < len(row := rows[first - 1]) < rows.widths[-1]:
        return first
    names = row[:1] + [cell for cell in row[1:2] if not is_number(cell)]
    is_data = rows.separator != " " or _occur_from(rows, first, names)
    return first - is_data


def _occur_from(rows: Rows, first: int, words: list[str]) -> bool:
    """Whether any of the words is a cell from row `first` on. Names recur, and headings do not."""
    return bool(is_among(rows.below(first).cells, words).any())


def _ask_about_header(rows: Rows, row: int) -> InputError:
    return rows.error(
        row,
        f"cannot tell whether {' '.join(rows[row])!r:.60} is a header or data. "
        f"Set {rows.section}.header to true or false.",
    )
