"""A sweep from its grid to its table and plots."""

import os
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from swarmrig.api import worker_count
from swarmrig.engines.supervisor import OnProgress, Supervisor
from swarmrig.errors import BROKER, Argument, InputError, RunError, SwarmrigError, naming
from swarmrig.experiment.loading import Source, load_settings
from swarmrig.result import PathLike
from swarmrig.support.files import short_digest
from swarmrig.sweep import folder as folders
from swarmrig.sweep.axes import Axis
from swarmrig.sweep.cells import Cell, make_cells
from swarmrig.sweep.cluster import run_on_cluster
from swarmrig.sweep.grid import Grid
from swarmrig.sweep.inputs import Inputs
from swarmrig.sweep.journal import Journal
from swarmrig.sweep.local import run_here

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

# The time remaining is shown after this many cells, or this long.
_CELLS_TO_ESTIMATE = 5
_SLOW_SECONDS = 30
_REFLASHED = "a board was given another body during the sweep. Run the sweep again."


@dataclass(frozen=True, eq=False)
class Sweep:
    folder: Path
    table: "DataFrame" = field(repr=False)  # one row for each cell
    axes: list[Axis] = field(repr=False)
    errors: list[SwarmrigError]  # for each failed cell, its settings and what went wrong
    reused: int  # cells that an earlier sweep in this folder had finished
    outdated: int  # cells in the folder that were run with other settings, files or swarmrig

    @property
    def failures(self) -> list[str]:
        """`errors` as text."""
        return [str(error) for error in self.errors]

    def plot(self, *measures: str) -> "Figure":
        """Lines with 95% intervals, of these columns or of the usual ones."""
        from swarmrig.sweep.plots import line_figure  # matplotlib is slow to import

        return line_figure(self.table, self.axes, measures)

    def heat_map(self, *measures: str) -> "Figure":
        from swarmrig.sweep.plots import heat_figure

        return heat_figure(self.table, self.axes, measures)

    def _repr_html_(self) -> str:
        return str(self.table.to_html(max_rows=30, max_cols=20))


def run_sweep(
    experiment: Source = None,
    /,
    vary: Mapping[str, Iterable[Any]] = {},
    *,
    out: PathLike | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    broker: str | None = None,
    progress: OnProgress | None = None,
    **overrides: Any,
) -> Sweep:
    """Runs the experiment for every combination of values, as in `{"rule.mu": [0.1, 0.5]}`.

    Other arguments are as for `swarmrig.run`. The same call again resumes, and a failed cell does
    not raise: see `failures`. A sweep's folder in place of the experiment runs that sweep again.
    """
    where = out, scheduler, workers, broker
    return sweep_supervised(experiment, vary, overrides, Supervisor(progress), *where)


def sweep_supervised(
    source: Source,
    vary: Mapping[str, Iterable[Any]],
    overrides: Mapping[str, Any],
    supervisor: Supervisor,
    out: PathLike | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    broker: str | None = None,
) -> Sweep:
    if scheduler is not None and workers is not None:
        advice = "Remove it, or ", Argument("scheduler"), "."
        raise InputError(Argument("workers"), ": a cluster brings its own. ", *advice)
    file = Path(source) if isinstance(source, str | os.PathLike) else None
    cores, inputs = worker_count(workers), Inputs()
    with naming(file):
        if file is not None and file.is_dir():
            grid = folders.open_grid(file).changed(overrides, vary)
        else:
            grid = Grid(load_settings(source)).changed(overrides, vary)
        cells = make_cells(grid, inputs)
        _raise_if_all_failed([cell.refusal for cell in cells])
    if broker is not None and not any(c.keeps_wall_time for c in cells if not c.refusal):
        raise InputError(BROKER, ": no cell uses the mqtt engine. Remove it.")
    folder = _own_folder(file, cells) if out is None else Path(out)
    folders.refuse_to_replace_experiment(folder)
    folders.refuse_links(folder)
    journal = Journal(folder, _given_seed(cells))
    cells = [cell.seeded(journal.seed) for cell in cells]
    wanted = {cell.key: cell for cell in cells if not cell.refusal}
    reused = sum(cell.key in journal.rows for cell in cells)
    outdated = len(journal.rows.keys() - wanted.keys())
    left = [cell for key, cell in wanted.items() if key not in journal.rows]

    @cache
    def keep_grid() -> None:
        """Waits for a finished cell, so that a mistyped grid cannot replace a good one."""
        journal.keep_seed()
        folders.store_grid(folder, grid, journal.seed, inputs)

    if reused:
        keep_grid()
    contents, halt = inputs.contents, supervisor.earlier_halt
    simulated = [cell for cell in left if not cell.keeps_wall_time]
    stages = [
        run_here(simulated, contents, cores, None, halt)
        if scheduler is None
        else run_on_cluster(simulated, contents, scheduler, supervisor.show),
        # The rest run here, one at a time: they keep wall time, and may need this lab's boards.
        run_here([cell for cell in left if cell.keeps_wall_time], contents, 1, broker, halt),
    ]
    failed: dict[str, SwarmrigError] = {}
    progress = _Progress(supervisor, len(wanted), len(left))
    try:
        for stage in stages:
            with closing(stage):
                for cell, result in stage:
                    if isinstance(result, SwarmrigError):
                        failed[cell.key] = result
                    elif cell.was_reflashed():
                        failed[cell.key] = RunError(_REFLASHED)
                    else:
                        keep_grid()
                        journal.add(cell, result)
                    progress.count(len(failed))
    finally:
        journal.discard_if_empty()
    errors = [cell.refusal or failed.get(cell.key) for cell in cells]
    with naming(file):
        _raise_if_all_failed(errors)
    supervisor.show("writing the table and the plots")
    from swarmrig.sweep.table import make_table, write_table  # workers have no use for pandas

    pairs = list(zip(cells, errors, strict=True))
    table = make_table(cells, [error or journal.rows[cell.key] for cell, error in pairs])
    write_table(table, folder)
    named = [type(error)(f"{cell.name}: ", *error.pieces) for cell, error in pairs if error]
    sweep = Sweep(folder, table, grid.axes, named, reused, outdated)
    _write_plots(sweep)
    return sweep


def _write_plots(sweep: Sweep) -> None:
    sweep.plot().savefig(sweep.folder / folders.LINES, dpi=150)
    (sweep.folder / folders.HEAT_MAP).unlink(missing_ok=True)
    if len(sweep.axes) > 1:
        sweep.heat_map().savefig(sweep.folder / folders.HEAT_MAP, dpi=150)


def _given_seed(cells: Sequence[Cell]) -> int | None:
    cell = next(cell for cell in cells if not cell.refusal)
    return None if "seed" in cell.varied else cell.settings.get("seed")


def _own_folder(file: Path | None, cells: Sequence[Cell]) -> Path:
    """Named after the work, so that the same command finds it again."""
    digest = short_digest("".join(cell.key for cell in cells))
    name = Path(os.path.abspath(file)).stem if file else "run"  # abspath gives "." a name
    return Path("runs", f"{name}-sweep-{digest}")


def _raise_if_all_failed(errors: Sequence[SwarmrigError | None]) -> None:
    """A table with no results is of no use, so the commonest error is raised in its place."""
    if not all(errors):
        return
    [(pieces, _)] = Counter(error.pieces for error in errors if error).most_common(1)
    if all(isinstance(error, InputError) for error in errors):
        raise InputError(*pieces)
    raise RunError("every cell failed: ", *pieces)


class _Progress:
    def __init__(self, supervisor: Supervisor, total: int, left: int) -> None:
        self._supervisor, self._total, self._left = supervisor, total, left
        self._times = [time.monotonic()]
        supervisor.show(f"{total - left:,} of {total:,} cells", 1 - left / total)

    def count(self, failures: int) -> None:
        self._times.append(time.monotonic())
        self._left -= 1
        done = self._total - self._left
        text = f"{done:,} of {self._total:,} cells"
        if failures:
            text += f", {failures:,} failed"
        # The estimate uses the later half of the cells, as the first also wait for the compiler.
        times = self._times[(len(self._times) - 1) // 2 :]
        if len(self._times) > _CELLS_TO_ESTIMATE or times[-1] - self._times[0] > _SLOW_SECONDS:
            seconds = (times[-1] - times[0]) / (len(times) - 1) * self._left
            text += f", {timedelta(seconds=round(seconds))} left"
        self._supervisor.show(text, done / self._total)
