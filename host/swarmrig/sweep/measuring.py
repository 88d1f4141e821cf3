"""Runs one cell, on a local worker or on a cluster, and reduces its summary to a row."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from swarmrig.analysis.intervals import fraction_interval
from swarmrig.analysis.summary import Summary
from swarmrig.api import run_supervised
from swarmrig.engines.supervisor import Supervisor
from swarmrig.errors import Argument, Halted, InputError, RunError, SwarmrigError
from swarmrig.experiment.loading import file_keys
from swarmrig.model.rewards import Rewards
from swarmrig.sweep.cells import Cell

Row = dict[str, Any]
CellResult = Row | SwarmrigError  # the cell's row of the table, or why it has none

_SETTING = ("engine", "rule", "seed", "replicates", "robots", "edges", "components")
_CHECKS = ("ode_distance", "turns", "asks", "missed", "timeouts", "log_gaps", "verdict")


def run_cell(
    cell: Cell,
    folder: Path,
    workers: int = 1,
    broker: str | None = None,
    earlier_halt: bytes | None = None,
) -> CellResult:
    """`folder` holds the cell's files, and its run while that lasts. Raises only `Halted`."""
    settings = deepcopy(cell.settings)
    for table, key in file_keys(settings):
        table[key] = str(folder / table[key])
    try:
        if cell.version != Cell.version:
            raise RunError(f"a worker has swarmrig {Cell.version}. Install {cell.version} there.")
        with TemporaryDirectory(dir=folder) as out:
            supervisor = Supervisor(earlier_halt=earlier_halt)
            result = run_supervised(settings, {}, supervisor, out, broker, workers, report=False)
            return _row(result.summary, result.stored.manifest.rewards)
    except Halted:
        raise
    except Exception as error:
        return _for_the_user(error, cell, folder)


def _for_the_user(error: Exception, cell: Cell, folder: Path) -> SwarmrigError:
    """Names the user's own files in place of our copies, and no record, since none is kept."""
    if isinstance(error, RunError):
        error.folder = None
    pieces: Sequence[object] = error.pieces if isinstance(error, SwarmrigError) else [repr(error)]
    for name, path in cell.files.items():
        copy = str(folder / name)
        pieces = [p if isinstance(p, Argument) else str(p).replace(copy, path) for p in pieces]
    return InputError(*pieces) if isinstance(error, InputError) else RunError(*pieces)


def _row(summary: Summary, rewards: Rewards) -> Row:
    facts: Row = dict(summary)
    count = summary["replicates"]
    # How many replicates agreed on each option. Index 0 counts those that reached no consensus.
    endings = np.rint(np.array(summary["consensus"]) * count).astype(int)
    row = {name: facts[name] for name in _SETTING}

    def add(name: str, value: float | None, low: float | None, high: float | None) -> None:
        row.update({name: value, f"{name}_low": low, f"{name}_high": high})

    def fraction(name: str, hits: int) -> None:
        add(name, int(hits) / count, *fraction_interval(np.array([hits]), count)[0].tolist())

    def mean(name: str, value: float | None, margin: float | None, most: float = np.inf) -> None:
        if value is None or margin is None:
            add(name, value, None, None)
        else:
            add(name, value, max(value - margin, 0.0), min(value + margin, most))

    if len(means := np.array(rewards.means)):
        fraction("success", endings[1:][means == means.max()].sum())
    else:  # Without rewards, no option is the best.
        add("success", None, None, None)
    fraction("unfinished", endings[0])  # the mean time leaves these out, so they stand beside it
    mean("mean_consensus_time", facts["mean_consensus_time"], facts["mean_consensus_time_margin"])
    mean("regret", *((facts[name] or [None])[-1] for name in ("regret", "regret_margin")))
    for option, hits in enumerate(endings):
        fraction(f"consensus_{option}", hits)
    margins = summary["shares_margin"]
    for opinion, share in enumerate(summary["shares"][-1]):
        mean(f"share_{opinion}", share, margins[-1][opinion] if margins else None, most=1.0)
    return row | {name: facts[name] for name in _CHECKS}
