"""A claim with its evidence, and the runs that supply it."""

from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from swarmrig.analysis.summary import Summary
from swarmrig.api import run
from swarmrig.theory import predict

ERRORS = 4  # The standard errors allowed. A true claim then fails one comparison in 16,000.

Style = Literal["points", "line", "theory"]


@dataclass(frozen=True)
class Comparison:
    what: str
    predicted: str
    measured: str
    holds: bool


@dataclass(frozen=True)
class Curve:
    label: str
    x: ArrayLike
    y: ArrayLike
    colour: int
    style: Style


@dataclass
class Claim:
    """Each check adds a row to the claim's table, and `plot` adds a curve to its figure."""

    title: str
    text: str
    rows: list[Comparison] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)
    axes: dict[str, str] = field(default_factory=dict)  # Keywords for matplotlib's `Axes.set`.

    @property
    def holds(self) -> bool:
        return all(row.holds for row in self.rows)

    def check(self, what: str, predicted: str, measured: str, holds: bool | np.bool_) -> None:
        self.rows.append(Comparison(what, predicted, measured, bool(holds)))

    def near(self, what: str, predicted: float, measured: float, allowed: float) -> None:
        holds = abs(measured - predicted) <= allowed
        self.check(what, f"{predicted:.4g} ± {allowed:.2g}", f"{measured:.4g}", holds)

    def near_chance(
        self, what: str, predicted: float, measured: float, replicates: int, slack: float = 0
    ) -> None:
        """`slack` is for a prediction that is only approximate."""
        error = np.sqrt(predicted * (1 - predicted) / replicates)
        self.near(what, predicted, measured, ERRORS * error + slack)

    def near_time(self, what: str, predicted: float, summary: Summary) -> None:
        error = (summary["mean_consensus_time_margin"] or 0) / 1.96
        self.near(what, predicted, summary["mean_consensus_time"] or 0, ERRORS * error)

    def at_most(self, what: str, bound: float, measured: float) -> None:
        self.check(what, f"at most {bound:.4g}", f"{measured:.4g}", measured <= bound)

    def at_least(self, what: str, bound: float, measured: float) -> None:
        self.check(what, f"at least {bound:.4g}", f"{measured:.4g}", measured >= bound)

    def falling(self, what: str, values: list[float]) -> None:
        listed = ", ".join(f"{value:.3g}" for value in values)
        self.check(what, "each below the last", listed, (np.diff(values) < 0).all())

    def plot(self, label: str, x: ArrayLike, y: ArrayLike, colour: int, style: Style) -> None:
        """A curve with an empty label is left out of the legend."""
        self.curves.append(Curve(label, x, y, colour, style))

    def set_axes(self, xlabel: str, ylabel: str, **scales: str) -> None:
        self.axes = {"xlabel": xlabel, "ylabel": ylabel, **scales}


@dataclass(frozen=True)
class Runner:
    """Runs an experiment for its summary alone, by default on the kernel with seed 1."""

    workers: int

    def __call__(self, replicates: int, **settings: Any) -> Summary:
        defaults = {"engine": "kernel", "seed": 1, "replicates": replicates}
        with TemporaryDirectory() as out:
            return run(defaults | settings, out=out, workers=self.workers, report=False).summary


def theory(name: str, key: str, **settings: Any) -> Any:
    """One value of the named prediction for an experiment with these settings."""
    return predict({"seed": 1, **settings})[name].values[key]


def split(first: int, second: int) -> dict[str, Any]:
    """A complete graph with so many robots on each of two options."""
    return {"topology": {"n": first + second}, "start": {"counts": [0, first, second]}}
