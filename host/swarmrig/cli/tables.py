"""Columns of plain text."""

from collections.abc import Sequence


def print_table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    lines = [["-" if cell is None else str(cell) for cell in row] for row in [heading, *rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip(), flush=True)
