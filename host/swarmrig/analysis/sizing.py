"""How many robots, and how long, to be sure of the best option? A search on the kernel."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.stats import binom

from swarmrig.analysis.intervals import fraction_interval
from swarmrig.arrays import Floats
from swarmrig.engines.kernel.ideal import Ideal
from swarmrig.errors import InputError
from swarmrig.experiment.plan import Plan
from swarmrig.experiment.start import start_shares
from swarmrig.theory import ideal_plan

_FAILURES = 100  # expected at the target, which fixes the failure rate to about a fifth
_HORIZON = 1e5  # wakes
_MOST_TURNS = 2e9
_LEVEL_FROM = 50
_MOST_ROBOTS = 100_000


@dataclass(frozen=True)
class Sizing:
    """Intervals are 95%."""

    options: list[int]  # the best, and any that tie with it
    is_reached: bool
    robots: int  # the fewest that are surely enough, or else the most that were tried
    robots_interval: list[int] | None  # where the true fewest lies
    chance: float
    chance_interval: list[float]
    time: float | None  # by which that many robots have reached the option with the wanted chance
    time_interval: list[float] | None
    replicates: int


def size_swarm(
    plan: Plan, sure: float, workers: int = 1, on_size: Callable[[int], None] = lambda n: None
) -> Sizing:
    """Takes the chance to rise with the size. A graph that is not generated keeps its size."""
    experiment = plan.experiment
    shares = start_shares(experiment.start, plan.options)
    worth = np.array(experiment.arms.means or shares[1:])
    best = 1 + np.flatnonzero(worth == worth.max())
    if not 0.5 <= sure <= 0.9999:
        raise InputError(f"--sure {sure:g}: it should be 0.5 to 0.9999.")
    if not experiment.stop_at_consensus or plan.cast.stubborn or plan.cast.liars:
        raise InputError("--sure needs a rule whose consensus lasts, and no roles.")
    can_resize = bool(experiment.topology.kind and not experiment.start.states)
    count, spent = max(2000, round(_FAILURES / (1 - sure))), 0

    @cache
    def times_at(n: int) -> Floats:
        """When each replicate reached the option, in order; infinity if it never did."""
        nonlocal spent
        on_size(n)
        sized = _resized(plan, n, shares) if can_resize else plan
        assert sized is not None
        ideal, parts = Ideal(sized, np.array([0, _HORIZON / experiment.rate]), "sizing"), []
        for series in ideal.replicates(count, workers, lambda series: series):
            parts.append(np.where(np.isin(series.winners, best), series.consensus_times, np.inf))
            spent += series.turns * (series.asks >= 0) or len(series.winners) * n * 30
            if spent > 3 * _MOST_TURNS:
                raise InputError(
                    f"--sure: a swarm of {n:,} takes too long to settle. Give larger gaps."
                )
        return np.sort(np.concatenate(parts))

    def bounds(n: int) -> list[float]:
        return list(
            fraction_interval(np.array([np.isfinite(times_at(n)).sum()]), count)[0].tolist()
        )

    def valid_from(n: int) -> int:
        return next(
            (m for m in range(n, 4 * n + 200) if _resized(plan, m, shares)), _MOST_ROBOTS + 1
        )

    n, interval = plan.graph.robots, None
    if can_resize:
        n = valid_from(2)
        while (
            bounds(n)[0] < sure
            and spent < _MOST_TURNS
            and (larger := valid_from(2 * n)) <= _MOST_ROBOTS
        ):
            earlier, n = bounds(n), larger
            if n > _LEVEL_FROM and bounds(n)[1] < sure and sum(bounds(n)) <= sum(earlier):
                break  # more robots do not help
        if bounds(n)[0] >= sure:
            n = _least(lambda size: bounds(size)[0] >= sure, n, valid_from)
            interval = [_least(lambda size: bounds(size)[1] >= sure, n, valid_from), n]
    times, is_reached = times_at(n), bounds(n)[0] >= sure
    early, late = (int(binom.ppf(tail, count, sure)) for tail in (0.025, 0.975))
    ranks = [math.ceil(sure * count) - 1, early - 1, min(late, count - 1)]
    time, *around = np.minimum(times[ranks], _HORIZON / experiment.rate).tolist()
    return Sizing(
        options=best.tolist(),
        is_reached=is_reached,
        robots=n,
        robots_interval=interval,
        chance=float(np.isfinite(times).mean()),
        chance_interval=bounds(n),
        time=time if is_reached else None,
        time_interval=around if is_reached else None,
        replicates=count,
    )


def _least(is_enough: Callable[[int], bool], enough: int, valid_from: Callable[[int], int]) -> int:
    low, high = 1, enough
    while high - low > 1:
        middle = (low + high) // 2
        size = valid_from(middle)
        if size >= enough or is_enough(size):
            high, enough = middle, min(size, enough)
        else:
            low = size
    return enough


def _resized(plan: Plan, n: int, shares: Floats) -> Plan | None:
    """None where the kind of graph has no such size."""
    settings = plan.experiment.given()
    settings["topology"]["n"] = n
    settings["topology"].pop("width", None)
    settings["start"] = {"shares": shares}  # rounded counts would favour one side in a small swarm
    try:
        return ideal_plan(settings)
    except InputError:
        return None
