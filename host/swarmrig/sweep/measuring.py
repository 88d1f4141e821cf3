"""Runs one cell, wherever that may be, and boils its summary down to a row."""

from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from swarmrig import api
from swarmrig.analysis.intervals import fraction_interval
from swarmrig.analysis.summary import Summary
from swarmrig.engines.supervisor import Supervisor
from swarmrig.errors import Halted, InputError, RunError, SwarmrigError
from swarmrig.experiment.loading import file_keys
from swarmrig.experiment.schema import Arms
from swarmrig.record.folder import open_folder
from swarmrig.sweep.cells import Cell

Row = dict[str, Any]

_SETTING = ("engine", "rule", "seed", "replicates", "robots", "edges", "components")
_CHECKS = ("ode_distance", "turns", "asks", "missed", "timeouts", "log_gaps", "verdict")


@dataclass(frozen=True)
class Outcome:
    row: Row = field(default_factory=dict)
    error: str | None = None
    is_bad_input: bool = False
    is_halted: bool = False


def run_cell(
    cell: Cell,
    scratch: Path,
    workers: int = 1,
    broker: str | None = None,
    earlier_halt: bytes | None = None,
) -> Outcome:
    """`scratch` holds the cell's files, and its run for as long as that lasts."""
    settings = deepcopy(cell.settings)
    for table, key in file_keys(settings):
        table[key] = str(scratch / table[key])
    try:
        if cell.version != Cell.version:
            raise RunError(f"a worker has swarmrig {Cell.version}. Install {cell.version} there.")
        with TemporaryDirectory(dir=scratch) as out:
            supervisor = Supervisor(earlier_halt=earlier_halt)
            result = api.run_supervised(
                settings, {}, supervisor, out, broker, workers, report=False
            )
            return Outcome(
                _row(result.summary, open_folder(result.folder).manifest.experiment.arms)
            )
    except Exception as error:
        if isinstance(error, RunError):
            error.folder = None  # it has gone with the scratch folder
        text = str(error) if isinstance(error, SwarmrigError) else repr(error)
        for name, path in cell.files.items():
            text = text.replace(str(scratch / name), path)
        return Outcome({}, text, isinstance(error, InputError), isinstance(error, Halted))


def _row(summary: Summary, arms: Arms) -> Row:
    facts: Row = dict(summary)
    count = summary["replicates"]
    endings = np.rint(np.array(summary["consensus"]) * count).astype(int)
    row = {name: facts[name] for name in _SETTING}

    def fraction(name: str, hits: int | None) -> None:
        if hits is None:
            mean(name, None, None)
        else:
            low, high = fraction_interval(np.array([hits]), count)[0].tolist()
            row.update({name: int(hits) / count, f"{name}_low": low, f"{name}_high": high})

    def mean(name: str, value: float | None, margin: float | None, most: float = np.inf) -> None:
        row.update({name: value, f"{name}_low": None, f"{name}_high": None})
        if value is not None and margin is not None:
            low, high = max(value - margin, 0.0), min(value + margin, most)
            row.update({f"{name}_low": low, f"{name}_high": high})

    worth = np.array(arms.means)
    fraction("success", endings[1:][worth == worth.max()].sum() if len(worth) else None)
    fraction("unfinished", endings[0])  # beside the mean time, which leaves them out
    mean("mean_consensus_time", facts["mean_consensus_time"], facts["mean_consensus_time_margin"])
    mean("regret", *((facts[name] or [None])[-1] for name in ("regret", "regret_margin")))
    for option, hits in enumerate(endings):
        fraction(f"consensus_{option}", hits)
    margins = summary["shares_margin"]
    for opinion, share in enumerate(summary["shares"][-1]):
        mean(f"share_{opinion}", share, margins[-1][opinion] if margins else None, most=1.0)
    return row | {name: facts[name] for name in _CHECKS}
