"""Adjacency matrices: as a table, with or without names, and as Matrix Market files."""

import io
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array, csr_array, triu

from swarmrig import limits
from swarmrig.errors import InputError
from swarmrig.experiment.schema import Topology
from swarmrig.topology.edge_lists import is_heading
from swarmrig.topology.graph import check_edge_count
from swarmrig.topology.listing import Listing
from swarmrig.topology.names import canonical
from swarmrig.topology.rows import MOST_LEADING_ROWS, Rows, is_number, matches
from swarmrig.topology.tables import plain

_NO_EDGE = r"|0|-|(?i:false)"


def read_matrix(rows: Rows, settings: Topology) -> Listing:
    found = _with_both_labels(rows, settings.header) or _square(rows)
    if found is None:
        raise InputError(
            f"{rows.path} is no adjacency matrix: it has {len(rows):,} rows and up to "
            f"{rows.widths.max():,} columns. Give each robot one row and one column, named alike."
        )
    return _listing(rows.path, *found, settings)


def read_if_matrix(rows: Rows, settings: Topology) -> Listing | None:
    """None unless the table cannot sensibly be a list of edges."""
    if rows.widths.max() < 3 or abs(len(rows) - rows.widths.max()) > MOST_LEADING_ROWS:
        return None
    if rows.widths.max() == 3 and not any(map(_is_entry, rows[-1][1:])):
        return None  # two names can match along the top and down the side by chance
    if found := _with_both_labels(rows, settings.header):
        return _listing(rows.path, *found, settings)
    top = (rows[row] for row in range(min(len(rows), MOST_LEADING_ROWS)))
    if any(sum(is_heading(plain(cell)) for cell in row) >= 2 for row in top):
        return None
    last = rows[-1][not _is_entry(rows[-1][0]) :]
    if len(last) < 3 or not all(map(_is_entry, last)) or (square := _square(rows)) is None:
        return None
    matrix, names = square
    is_plain = not matrix.diagonal().any() or (matrix.data == 1).all()
    is_evident = is_plain or (len(last) > 3 and _mirrors(matrix))
    return _listing(rows.path, matrix, names, settings) if is_evident else None


def read_matrix_market(path: Path, text: str, settings: Topology) -> Listing:
    from scipy.io import mminfo, mmread

    # scipy reads 0,5 as 0, and crashes on a stray character with no line end after it.
    if stray := re.search(r"(?m)^(?!%)[-+.eE\d \t]*[^-+.eE\d \t\n].*", text, re.ASCII):
        raise InputError(f"{path}: {stray[0]!r:.60} is not a row of numbers such as 1 2 0.5.")
    content = (text + "\n").encode()
    try:
        height, width, entries, _, field, _ = mminfo(io.BytesIO(content))
        # The reader sets memory aside on the header's word.
        if height != width or height > max(limits.ROBOTS.values()) or field == "complex":
            raise ValueError(f"a {field} matrix of {height:,} by {width:,} makes no graph")
        check_edge_count(entries / 2)
        matrix = csr_array(mmread(io.BytesIO(content), spmatrix=False)).astype(float)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{path} cannot be read as Matrix Market: {error}. Correct it.") from None
    return _listing(path, matrix, None, settings)


def _with_both_labels(rows: Rows, header: bool | None) -> tuple[csr_array, list[str]] | None:
    """The same names along the top and down the side, in any order."""
    for top in range(0 if header is False else min(len(rows) - 2, MOST_LEADING_ROWS)):
        body = rows.below(top + 1)
        corner = rows.widths[top] - len(body)
        widest = body.widths.max() - len(body)
        if corner not in (0, 1) or widest > 1 or (not corner and widest < 1):
            continue
        across, down = canonical(pa.array(rows[top][corner:])), canonical(body.column(0))
        if Counter(across) != Counter(down):
            continue
        if corner and not header and all(map(_is_entry, rows[top])) and not _are_names(rows, top):
            return None
        places = {name: place for place, name in enumerate(_checked(body, across))}
        return csr_array(_entries(body, 1)[:, [places[name] for name in down]]), down
    return None


def _are_names(rows: Rows, top: int) -> bool:
    """For a row of numbers that the first column repeats, as it does in any symmetric matrix."""
    corner, *numbers = canonical(pa.array(rows[top]))
    if len(set(numbers)) < len(numbers) or not all(map(str.isdecimal, numbers)):
        return False
    if is_number(corner) and (len(numbers) < 3 or corner in numbers):
        return False
    if not corner and (_counts(numbers) or rows.column(1)[top + 1].as_py()):
        return True
    raise rows.error(
        top, "cannot tell whether these are names or entries. Set topology.header to true or false."
    )


def _are_ids(cells: list[str], size: int) -> bool:
    are_whole = len(cells) == len(set(cells)) == size and all(map(str.isdecimal, cells))
    return are_whole and (size > 3 or _counts(cells))


def _counts(cells: list[str]) -> bool:
    return any(cells == [str(start + n) for n in range(len(cells))] for start in (0, 1))


def _square(rows: Rows) -> tuple[csr_array, list[str] | None] | None:
    """Names along the top, down the side, or nowhere."""
    labelled = int(not _is_entry(rows[-1][0]))
    size = int(rows.widths[-1]) - labelled
    first = len(rows) - size
    if not size or not 0 <= first <= MOST_LEADING_ROWS:
        return None
    body, above = rows.below(first), [rows[row] for row in range(first)]
    numeric = [row for row in above if all(map(_is_entry, row[labelled:] or row))]
    has_stray_rows = numeric and not (numeric == above[-1:] and _are_ids(above[-1], size))
    begins_with_words = not any(map(_is_entry, body[0]))
    if has_stray_rows or begins_with_words or (body.widths != size + labelled).any():
        return None
    names = None
    if labelled:
        names = canonical(body.column(0))
        if above and len(above[-1]) >= size and set(above[-1]) & set(names):
            odd = sorted(set(above[-1][-size:]) ^ set(names))
            raise body.error(0, f"rows and columns differ in their names: {odd[:4]}. Match them.")
    elif above and len(above[-1]) == size:
        names = canonical(pa.array(above[-1]))
    return _entries(body, labelled), names and _checked(body, names)


def _is_entry(cell: str) -> bool:
    return is_number(cell) or cell.lower() in ("", "-", "true", "false")


def _checked(body: Rows, names: list[str]) -> list[str]:
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{body.path} names {name!r} twice. Give each robot its own name.")
    return names


def _entries(body: Rows, labelled: int) -> csr_array:
    filled = np.flatnonzero(~matches(body.cells, _NO_EDGE))
    rows = np.searchsorted(body.starts, filled, "right") - 1
    columns = filled - body.starts[rows] - labelled
    filled, rows, columns = (part[columns >= 0] for part in (filled, rows, columns))
    cells = pc.replace_substring_regex(body.cells.take(filled), "(?i)^true$", "1")
    matrix = csr_array((body.numbers(cells, rows), (rows, columns)), (len(body), len(body)))
    matrix.eliminate_zeros()
    return matrix


def _mirrors(matrix: csr_array) -> bool:
    return not (matrix - matrix.T).count_nonzero()


def _listing(path: Path, matrix: csr_array, names: list[str] | None, settings: Topology) -> Listing:
    if settings.weight not in (None, True, False, "weight"):
        raise InputError(f"topology.weight: {path} is a matrix. Set it to true to use its entries.")
    matrix.eliminate_zeros()
    if not (np.isfinite(matrix.data) & (matrix.data > 0)).all():
        raise InputError(
            f"{path} has entries that are negative or not finite, which no adjacency matrix has. "
            "Write 0 for no edge."
        )
    is_uneven = len(np.unique(matrix.data)) > 1
    if not settings.weight:
        matrix.data[:] = 1
    is_symmetric = _mirrors(matrix)
    if settings.directed is None and not is_symmetric:
        raise InputError(
            f"{path}: the matrix is not symmetric. Set topology.directed = true if a row's robot "
            "asks a column's, or false if every edge works both ways."
        )
    edges = coo_array(triu(matrix) if is_symmetric and not settings.directed else matrix)
    return Listing(
        matrix.shape[0],
        edges.row,
        edges.col,
        bool(settings.directed),
        names,
        weights=edges.data.astype(float) if settings.weight else None,
        has_unused_weights=is_uneven and settings.weight is None,
    )
