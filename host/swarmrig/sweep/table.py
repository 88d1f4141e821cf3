"""One row a cell, as a data frame and on disk."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from swarmrig.sweep.cells import Cell
from swarmrig.sweep.folder import CSV, PARQUET
from swarmrig.sweep.measuring import CellResult
from swarmrig.views.tables import as_text
from swarmrig.views.words import label

_TEXT = ("engine", "rule", "verdict", "error")


def make_table(cells: Sequence[Cell], results: Sequence[CellResult]) -> pd.DataFrame:
    varied = {key: _column([cell.varied[key] for cell in cells]) for key in cells[0].varied}
    rows = [result if isinstance(result, dict) else {} for result in results]
    # The row with the most options orders the columns, so that consensus_3 follows consensus_2.
    names = dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row)
    measured = {name: [row.get(name) for row in rows] for name in names if name not in varied}
    measured["error"] = [None if isinstance(result, dict) else str(result) for result in results]
    return pd.DataFrame(varied | {name: _typed(name, each) for name, each in measured.items()})


def write_table(table: pd.DataFrame, folder: Path) -> None:
    table.to_parquet(folder / PARQUET, index=False)
    escaped = table.copy()  # so that a spreadsheet takes no text for a formula
    for name in table.select_dtypes(exclude=["number", "bool"]):
        escaped[name] = table[name].map(as_text, na_action="ignore")
    escaped.rename(columns=as_text).to_csv(folder / CSV, index=False)


def percent(fraction: float) -> str:
    """Never rounds some replicates to none, or to all."""
    if 0 < fraction < 0.01:
        return "<1%"
    if 0.99 < fraction < 1:
        return ">99%"
    return f"{fraction:.0%}"


def _column(values: list[Any]) -> list[Any]:
    """Numbers stay numbers. Lists, tables and mixtures become text, as one would type them."""
    kinds = set(map(type, values))
    is_numeric = kinds <= {int, float} and all(abs(value) < 2**63 for value in values)
    return values if is_numeric or kinds == {bool} else list(map(label, values))


def _typed(name: str, values: list[Any]) -> pd.Series:
    if name in _TEXT:
        return pd.Series(values, dtype="string")
    # A failed cell must not turn a column of seeds into floats.
    is_whole = any(isinstance(value, int) for value in values)
    return pd.Series(values, dtype="Int64" if is_whole else float)
