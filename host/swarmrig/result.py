"""A run's results in Python: arrays, data frames, a plot and a notebook's display."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from swarmrig.errors import InputError, suggest
from swarmrig.record.folder import TURNS
from swarmrig.record.rows import ROW
from swarmrig.record.turns import read_rows
from swarmrig.support.arrays import Floats, Opinions, Rows
from swarmrig.views import tables, words
from swarmrig.views.stored_run import StoredRun

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from pandas import DataFrame

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Result(StoredRun):
    """What `run` and `load` return. Plotting and pandas are imported only when they are used."""

    @property
    def times(self) -> Floats:
        return np.array(self.summary["times"])

    @property
    def shares(self) -> Floats:
        """[time, opinion], averaged over replicates. Opinion 0 is undecided; NaN is unknown."""
        return np.array(self.summary["shares"], float)

    @property
    def ode(self) -> Floats | None:
        """The mean-field shares, where the rule has an ODE."""
        return None if self.summary["ode"] is None else np.array(self.summary["ode"])

    @property
    def regret(self) -> Floats | None:
        """Mean pseudo-regret per robot at each time, where there are rewards."""
        regret = self.summary["regret"]
        return None if regret is None else np.array(regret, float)

    @property
    def winners(self) -> Opinions:
        """The option that each replicate agreed on, or 0."""
        return self.tally.winners

    @property
    def consensus_times(self) -> Floats:
        """When each replicate agreed, or NaN."""
        return np.where(self.winners > 0, self.tally.consensus_times, np.nan)

    @property
    def names(self) -> list[str]:
        """Each robot's name, by its number in `turns()`."""
        return self.stored.names() or [*map(str, range(self.summary["robots"]))]

    def turns(self) -> Rows:
        """The record, as a structured array. A kernel run has none."""
        return np.concatenate([np.zeros(0, ROW), *read_rows(self.stored / TURNS)])

    def frame(self, table: Literal["series", "turns", "replicates"] = "series") -> "DataFrame":
        """A pandas data frame, with the columns that `export` writes."""
        import pyarrow as pa

        makers = {
            "series": lambda: [tables.series_table(self.summary)],
            "turns": lambda: tables.turn_tables(self.stored, self.stored.names()),
            "replicates": lambda: [tables.replicates_table(self.tally)],
        }
        if table not in makers:
            raise InputError(f"there is no table {table!r}. {suggest(table, makers)}")
        return pa.concat_tables(makers[table]()).to_pandas()  # type: ignore[no-untyped-call]

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draws figure.png as a new pyplot figure, or only the shares on your own axes."""
        from matplotlib import pyplot

        from swarmrig.views.report.figures import draw_shares, main_figure

        if ax is None:
            return main_figure(self, pyplot.figure())
        ax.legend(handles=draw_shares(ax, self), frameon=False, fontsize=8)
        figure = ax.get_figure(root=True)
        assert figure is not None
        return figure

    def export(self, format: str = "csv", out: PathLike | None = None) -> list[Path]:
        """Writes "csv", "parquet" or "gif" files, by default into export/ in the run's folder."""
        from swarmrig.views.export import export

        target = self.folder / "export" if out is None else Path(out)
        return export(self, format, target)

    def __str__(self) -> str:
        return "\n".join(words.describe(self.summary))

    def _repr_html_(self) -> str:
        from swarmrig.views.report.page import notebook_display

        return notebook_display(self)
