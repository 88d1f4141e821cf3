"""Adjacency matrices: in a table, with or without names."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import coo_array, csr_array, triu

from swarmrig.errors import InputError
from swarmrig.experiment.schema import Topology
from swarmrig.experiment.tables.columns import refuse_total
from swarmrig.experiment.tables.rows import MOST_LEADING_ROWS, Rows, is_number, matches
from swarmrig.experiment.topology.edge_lists import heads_edges
from swarmrig.experiment.topology.listing import Listing
from swarmrig.experiment.topology.names import canonical, refuse_repeats

_NO_EDGE = r"|0|-|NA|(?i:false|nan)"
_WORD_ENTRY = re.compile(rf"{_NO_EDGE}|(?i:true)").fullmatch
_DEFAULT_HEADING = re.compile(r"(V|X|Var)?\d+").fullmatch  # as R and MATLAB make one up


def read_matrix(rows: Rows, settings: Topology) -> Listing:
    found = _with_both_labels(rows, settings.header) or _square(rows, is_certain=True)
    if found is None:
        raise InputError(
            f"{rows.path} is no adjacency matrix: it has {len(rows):,} rows and up to "
            f"{rows.widths.max():,} columns. Give each robot one row and one column, named alike."
        )
    return matrix_listing(rows.path, *found, settings)


def read_if_matrix(rows: Rows, settings: Topology) -> Listing | None:
    """None unless the table cannot sensibly be a list of edges."""
    if rows.widths.max() < 3 or abs(len(rows) - rows.widths.max()) > MOST_LEADING_ROWS:
        return None
    if rows.widths.max() == 3 and not any(map(_is_entry, rows[-1][1:])):
        return None  # two names can match along the top and down the side by chance
    if found := _with_both_labels(rows, settings.header):
        return matrix_listing(rows.path, *found, settings)
    last = rows[-1][_has_side_labels(rows) :]
    if len(last) < 3 or not all(map(_is_entry, last)):
        return None
    has_edge_headings = any(map(heads_edges, rows.top()))
    if has_edge_headings and (len(last) == 3 or not set(last) <= {"0", "1"}):
        return None
    if (square := _square(rows, is_certain=False)) is None:
        return None
    matrix, names = square
    is_plain = not matrix.diagonal().any() or (matrix.data == 1).all()
    is_evident = is_plain or (len(last) > 3 and _is_symmetric(matrix))
    return matrix_listing(rows.path, matrix, names, settings) if is_evident else None


def _with_both_labels(rows: Rows, header: bool | None) -> tuple[csr_array, list[str]] | None:
    """Finds a matrix with the same names along the top and down the side, in any order."""
    for top in range(0 if header is False else min(len(rows) - 2, MOST_LEADING_ROWS)):
        body = rows.below(top + 1)
        _refuse_stray_row(rows, top)
        corner = rows.widths[top] - len(body)
        widest = body.widths.max() - len(body)
        if body.widths.max() < 2:
            continue  # names without entries are more likely the adjacency list of a star
        if corner not in (0, 1) or widest > 1 or (not corner and widest < 1):
            continue
        across, down = canonical(rows[top][corner:]), canonical(body.column(0))
        if Counter(across) != Counter(down):
            continue
        if any(heads_edges(rows[n]) for n in range(top) if rows.widths[n] == rows.widths[top]):
            return None  # numbered rows of edges, whose numbers match an edge by chance
        if corner and all(map(_is_entry, rows[top])) and not _are_names(rows, top, header):
            return None
        if len(set(down)) < len(down) and all(map(_is_entry, down)):
            return None  # a symmetric matrix without names, whose first entry is wrong
        refuse_total(body, down[-1])
        places = {name: place for place, name in enumerate(_checked_names(body, across))}
        return csr_array(_entries(body, 1)[:, [places[name] for name in down]]), down
    return None


def _refuse_stray_row(rows: Rows, top: int) -> None:
    """Refuses a row, such as a total, below a matrix that is whole without it."""
    size, body = int(rows.widths[top]) - 1, rows.below(top + 1)
    if not 3 <= size < len(body) or rows.cells[rows.starts[top]].as_py():
        return
    names = rows[top][1:]
    if len(set(names)) == size and set(names) == set(body.column(0)[:size].to_pylist()):
        raise body.error(size, f"the matrix of {size} robots ends above this row. Remove it.")


def _has_side_labels(rows: Rows) -> bool:
    """Numbers are labels only below an empty corner, as R and pandas write them."""
    corner = len(rows) - int(rows.widths[-1])
    if not _is_entry(rows[-1][0]):
        return True
    return corner >= 0 and rows[corner][:1] == [""] and not any(map(_is_entry, rows[corner][1:]))


def _are_names(rows: Rows, top: int, header: bool | None) -> bool:
    """Whether a row of numbers that the first column repeats is names. Symmetry repeats it too."""
    if header:
        return not top or rows.widths[top - 1] < rows.widths[top]  # or else that is the header
    corner, *numbers = canonical(rows[top])
    if len(set(numbers)) < len(numbers) or not all(map(str.isdecimal, numbers)):
        return False
    if corner and _is_entry(corner) and (len(numbers) < 3 or corner in numbers):
        return False
    if not corner and (_count_up(numbers) or rows.column(1)[top + 1].as_py()):
        return True
    raise rows.error(
        top, "cannot tell whether these are names or entries. Set topology.header to true or false."
    )


def _are_ids(cells: list[str], size: int) -> bool:
    are_whole = len(cells) == len(set(cells)) == size and all(map(str.isdecimal, cells))
    return are_whole and (size > 3 or _count_up(cells))


def _count_up(cells: list[str]) -> bool:
    return any(cells == [str(start + n) for n in range(len(cells))] for start in (0, 1))


def _square(rows: Rows, is_certain: bool) -> tuple[csr_array, list[str] | None] | None:
    """Finds a matrix with names along the top, down the side, or nowhere, from its last row."""
    labelled = int(_has_side_labels(rows))
    size = int(rows.widths[-1]) - labelled
    first = len(rows) - size
    if not size or not 0 <= first <= MOST_LEADING_ROWS:
        return None
    body, above = rows.below(first), [rows[row] for row in range(first)]
    numeric = [row for row in above if all(map(_is_entry, row[labelled:] or row))]
    numeric = [row for row in numeric if row not in ([str(size)], [str(size)] * 2)]  # its size
    headings = above[-1] if above else []
    if labelled and len(headings) > size:
        headings = headings[1:]  # without the corner
    has_stray_rows = numeric and not (numeric == above[-1:] and _are_ids(headings, size))
    begins_with_words = not any(map(_is_entry, body[0]))
    if has_stray_rows or begins_with_words or (body.widths != size + labelled).any():
        return None
    names = None
    if labelled:
        names = canonical(body.column(0))
        if len(headings) == size:
            names = _one_set_of_names(body, names, headings, is_certain)
    elif len(headings) == size:
        names = canonical(headings)
    return _entries(body, labelled), names and _checked_names(body, names)


def _one_set_of_names(
    body: Rows, down: list[str], across: list[str], is_certain: bool
) -> list[str]:
    """Chooses the robots' names for a matrix whose rows and columns are not named alike."""
    if set(across) & set(down):
        odd = sorted(set(across) ^ set(down))
        raise body.error(0, f"rows and columns differ in their names: {odd[:4]}. Match them.")
    if _count_up(down) and not all(map(_DEFAULT_HEADING, across)):
        return canonical(across)
    if is_certain or all(map(_DEFAULT_HEADING, across)):
        return down
    raise InputError(
        f"{body.path}: its rows, such as {down[0]!r}, and its columns, such as {across[0]!r}, have "
        'different names. If they are the same robots in one order, set topology.format = "matrix".'
    )


def _is_entry(cell: str) -> bool:
    return is_number(cell) or bool(_WORD_ENTRY(cell))


def _checked_names(body: Rows, names: list[str]) -> list[str]:
    if "" in names:
        raise InputError(f"{body.path} seems to lack a robot's name. Write 0 for no edge.")
    refuse_repeats(body.path, names)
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


def _is_symmetric(matrix: csr_array) -> bool:
    return not (matrix - matrix.T).count_nonzero()


def matrix_listing(
    path: Path, matrix: csr_array, names: list[str] | None, settings: Topology
) -> Listing:
    """The edges of a square matrix, which this changes."""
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
    is_symmetric = _is_symmetric(matrix)
    if settings.directed is None and not is_symmetric:
        raise InputError(
            f"{path}: the matrix is not symmetric. Set topology.directed = true if a row's robot "
            "asks a column's, or false if every edge works both ways."
        )
    directed = bool(settings.directed)
    edges = coo_array(triu(matrix) if is_symmetric and not directed else matrix)
    weights = edges.data.astype(float) if settings.weight else None
    listing = Listing(matrix.shape[0], edges.row, edges.col, directed, names, weights)
    return replace(listing, has_unused_weights=is_uneven and settings.weight is None)
