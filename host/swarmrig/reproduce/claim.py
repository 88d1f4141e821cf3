"""A claim with its evidence, and the runs that supply it."""

from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from swarmrig.analysis.summary import Summary
from swarmrig.api import run
from swarmrig.theory import predict

ERRORS = 4  # standard errors allowed: a true claim fails one comparison in 16,000


@dataclass(frozen=True)
class Row:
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
    style: Literal["points", "line", "theory"] = "points"


@dataclass(frozen=True)
class Claim:
    title: str
    text: str
    rows: list[Row]
    curves: list[Curve] = field(default_factory=list)
    axes: dict[str, str] = field(default_factory=dict)  # as for matplotlib's `Axes.set`

    @property
    def holds(self) -> bool:
        return all(row.holds for row in self.rows)


@dataclass(frozen=True)
class Runner:
    workers: int

    def __call__(self, replicates: int, **settings: Any) -> Summary:
        defaults = {"engine": "kernel", "seed": 1, "replicates": replicates}
        with TemporaryDirectory() as out:
            return run(defaults | settings, out=out, workers=self.workers, report=False).summary


def theory(name: str, key: str, **settings: Any) -> Any:
    return predict({"seed": 1, **settings})[name].values[key]


def near(what: str, predicted: float, measured: float, allowed: float) -> Row:
    holds = bool(abs(measured - predicted) <= allowed)
    return Row(what, f"{predicted:.4g} ± {allowed:.2g}", f"{measured:.4g}", holds)


def near_chance(
    what: str, predicted: float, measured: float, replicates: int, slack: float = 0
) -> Row:
    """`slack` is for a prediction that is only approximate."""
    error = np.sqrt(predicted * (1 - predicted) / replicates)
    return near(what, predicted, measured, ERRORS * error + slack)


def near_time(what: str, predicted: float, summary: Summary) -> Row:
    error = (summary["mean_consensus_time_margin"] or 0) / 1.96
    return near(what, predicted, summary["mean_consensus_time"] or 0, ERRORS * error)


def at_most(what: str, bound: float, measured: float) -> Row:
    return Row(what, f"at most {bound:.4g}", f"{measured:.4g}", bool(measured <= bound))


def at_least(what: str, bound: float, measured: float) -> Row:
    return Row(what, f"at least {bound:.4g}", f"{measured:.4g}", bool(measured >= bound))


def falling(what: str, values: list[float]) -> Row:
    listed = ", ".join(f"{value:.3g}" for value in values)
    return Row(what, "each below the last", listed, bool((np.diff(values) < 0).all()))


def split(first: int, second: int) -> dict[str, Any]:
    """A complete graph with so many robots on each of two options."""
    return {"topology": {"n": first + second}, "start": {"counts": [0, first, second]}}
