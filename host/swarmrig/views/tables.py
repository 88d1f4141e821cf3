"""A run as tidy Arrow tables, for files and for data frames."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa

from swarmrig.analysis.summary import Summary
from swarmrig.errors import InputError
from swarmrig.record.checking import checked_rows
from swarmrig.record.folder import TURNS, RunFolder
from swarmrig.record.rows import COLUMNS, EVENTS, ROW
from swarmrig.record.tally import Tally
from swarmrig.support.arrays import Rows

# Where a spreadsheet would begin a formula. In much of the world, a semicolon begins a new cell.
_FORMULA = re.compile(r"(^|(?<=[;\t\r\n]))(?=\s*[=+\-@]|[\t\r])(?!-?\d+$)")


def series_table(summary: Summary) -> pa.Table:
    """A row for each sample time."""
    columns: dict[str, object] = {"time": summary["times"]}
    by_opinion = {
        "share": summary["shares"],
        "margin": summary["shares_margin"],
        "ode": summary["ode"],
    }
    for name, values in by_opinion.items():
        columns |= {f"{name}_{k}": curve for k, curve in enumerate(zip(*values or [], strict=True))}
    columns |= {"regret": summary["regret"], "regret_margin": summary["regret_margin"]}
    return pa.table({name: values for name, values in columns.items() if values is not None})


def replicates_table(tally: Tally) -> pa.Table:
    times = pa.array(tally.consensus_times, mask=tally.winners == 0)
    numbers = np.arange(tally.replicates)
    return pa.table({"replicate": numbers, "winner": tally.winners, "consensus_time": times})


def turn_tables(folder: RunFolder, names: list[str] | None) -> Iterator[pa.Table]:
    """The record in pieces of bounded size. An empty record gives one empty table."""
    texts = pa.array(names, pa.large_string()) if names else None
    pieces = checked_rows(folder)
    for rows in chain([next(pieces, np.zeros(0, ROW))], pieces):
        yield _turn_table(folder, rows, texts)


def as_text(name: str) -> str:
    """With an apostrophe wherever a spreadsheet would otherwise see a formula."""
    return _FORMULA.sub("'", name)


def _turn_table(folder: RunFolder, rows: Rows, names: pa.Array | None) -> pa.Table:
    if not np.isin(rows["event"], [*EVENTS]).all():
        raise InputError(f"{folder / TURNS} is damaged: it holds an unknown event.")
    absent = {
        "asked": rows["asked"] < 0,
        "answer": rows["answer"] < 0,
        "arm": rows["arm"] == 0,
        "reward": np.isnan(rows["reward"]),
    }
    columns = {key: pa.array(rows[key].copy(), mask=absent.get(key)) for key in COLUMNS}
    columns["event"] = pa.array([EVENTS[event] for event in sorted(EVENTS)]).take(columns["event"])
    if names:
        columns |= {key: names.take(columns[key]) for key in ("robot", "asked")}
    return pa.table(columns)
