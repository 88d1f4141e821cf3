"""How many robots, and how long, to be sure of the best option? A search on the kernel."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import binom

from swarmrig.analysis.intervals import effective_count
from swarmrig.analysis.trials import HORIZON, Trials
from swarmrig.errors import InputError
from swarmrig.experiment.plan import Plan
from swarmrig.support.arrays import Floats
from swarmrig.support.budget import STEPS

_LEVEL_FROM = 50  # robots; above this, the chance changes little from one size to the next
_MOST_ROBOTS = 100_000
_LOOK_BACK = 4  # smaller sizes that must fail in a row before the search ends


@dataclass(frozen=True)
class Sizing:
    """Intervals are 95%."""

    options: list[int]  # the best, and any that tie with it
    is_reached: bool
    robots: int  # the fewest that are surely enough, or else the most that were tried
    robots_interval: list[int] | None  # where the true fewest lies, for this seed's graphs too
    chance: float
    chance_interval: list[float]
    time: float | None  # by which that many robots have reached the option with the wanted chance
    time_interval: list[float] | None
    replicates: int
    graphs: int  # that the replicates were shared among
    lucky_robots: int | None  # fewer, which may be enough on the graph that this seed draws


def size_swarm(
    plan: Plan, sure: float, workers: int = 1, on_size: Callable[[int], None] = lambda n: None
) -> Sizing:
    """A graph that is not generated keeps its size."""
    if not 0.5 <= sure <= 0.9999:
        raise InputError(f"--sure {sure:g}: it should be 0.5 to 0.9999.")
    if not plan.consensus_lasts or plan.roles.stubborn or plan.roles.liars:
        raise InputError("--sure needs a rule whose consensus lasts, and no roles.")
    trials = Trials(plan, sure, workers, on_size)
    fewest = n = _double_until_enough(trials) if trials.can_resize else plan.graph.robots
    is_reached, lucky = trials.is_surely_enough(n), None
    if trials.can_resize and is_reached:
        n = _least(trials, trials.is_surely_enough, n, if_untried=False)
        fewest = _least(trials, trials.may_be_enough, n, if_untried=True)
    if trials.draws_graphs:
        lucky = _first_that_may_do(Trials(plan, sure, workers, on_size, keeps_to_seed=True), fewest)
    times = trials.times(n)
    time, *around = np.minimum(_quantile(times, sure), HORIZON / plan.experiment.rate).tolist()
    return Sizing(
        options=trials.best.tolist(),
        is_reached=is_reached,
        robots=n,
        robots_interval=[lucky or fewest, n] if trials.can_resize and is_reached else None,
        chance=float(np.isfinite(times).mean()),
        chance_interval=trials.chance_interval(n),
        time=time if is_reached else None,
        time_interval=around if is_reached else None,
        replicates=times.size,
        graphs=len(times) if trials.draws_graphs else 1,
        lucky_robots=lucky,
    )


def _double_until_enough(trials: Trials) -> int:
    """Doubles the swarm until it is enough, or more robots do not help or cost too much to try."""
    earlier = n = trials.size_from(2) or 2
    while not trials.is_surely_enough(n) and trials.spent < STEPS:
        larger = trials.size_from(2 * n)
        if larger is None or larger > _MOST_ROBOTS:
            break
        # Judged over two doublings, since a slow rise can hide in the noise of one
        is_better = sum(trials.chance_interval(larger)) > sum(trials.chance_interval(earlier))
        earlier, n = n, larger
        if n > _LEVEL_FROM and not is_better and not trials.may_be_enough(n):
            break
    return n


def _least(trials: Trials, is_enough: Callable[[int], bool], enough: int, if_untried: bool) -> int:
    """The fewest robots that are enough, found by bisection below `enough`.

    A size that the budget has no room for counts as `if_untried`, chosen to widen the interval.
    """

    def can_try(size: int) -> bool:
        return trials.has_tried(size) or trials.spent < 2 * STEPS

    low, high = 1, enough
    while high - low > 1:
        if trials.draws_graphs and low > _LEVEL_FROM and high < 1.1 * low:
            # Sizes this close differ by less than the noise, and each costs many graphs.
            return low + 1 if if_untried else enough
        middle = (low + high) // 2
        size = trials.size_from(middle) or enough
        if size >= enough or (is_enough(size) if can_try(size) else if_untried):
            high, enough = middle, min(size, enough)
        else:
            low = size
    # The chance need not rise at each step: an odd swarm splits unevenly, and grids vary in shape.
    misses = 0
    for size in filter(trials.exists, range(enough - 1, 1, -1)):
        if misses == _LOOK_BACK or not can_try(size):
            break
        if is_enough(size):
            enough, misses = size, 0
        else:
            misses += 1
    return enough


def _first_that_may_do(trials: Trials, below: int) -> int | None:
    """One seed's graphs are good or bad by luck, so no size tells anything about the next."""
    size = trials.size_from(2)
    while size is not None and size < below and trials.spent < STEPS / 2:
        if trials.may_be_enough(size):
            return size
        size = trials.size_from(size + 1 + size // 50 * 5)
    return None


def _quantile(times: Floats, share: float) -> Floats:
    """The time by which this share have arrived, and then the two ends of its interval."""
    ordered = np.sort(times, axis=None)
    time = ordered[math.ceil(share * times.size) - 1]
    count = round(effective_count(times <= time))
    early, late = np.array(binom.ppf([0.025, 0.975], count, share)) * times.size / count
    return np.array([time, ordered[int(early) - 1], ordered[min(int(late), times.size - 1)]])
