"""Where the ideal model's runs go: a band that holds at all times and opinions at once."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from swarmrig.analysis.verdict.ideal_runs import QUICK_STEPS, IdealRuns
from swarmrig.record.tally import Series
from swarmrig.support.arrays import Floats, Ints

LEVEL = 0.995
FEWEST_GROUPS = 199  # with the run itself, enough for a p-value of 1 - LEVEL

_MOST_GROUPS = 1999
_MOST_VALUES = 4e6
_MOST_TIMES = 101
_LARGEST_GROUP = 10
_BLOCKS = 500
_BLOCKS_A_GROUP = 25


@dataclass(frozen=True)
class Band:
    samples: Ints  # which of the run's sample times it is drawn at
    mean: Floats  # [time, opinion]
    low: Floats
    high: Floats
    chance: float  # 95% of ideal groups stay this near the mean
    p_value: float
    replicates: int


def draw_band(
    ideal: IdealRuns, shares: Floats, replicates: int = 1, slack: float = 0, mean_wait: float = 0
) -> Band:
    """`shares` are a mean over `replicates`.

    They may lag behind the ideal model by the fraction `slack` of the time so far plus `mean_wait`.
    """
    plan, samples = ideal.plan, _choose_samples(len(shares))
    times, run = plan.times[samples], shares[samples]
    affordable = min(QUICK_STEPS / (replicates * ideal.steps(times)), _MOST_VALUES / run.size)
    # One less than a multiple of 200, so that the band's level is exactly a rank.
    count = int(np.clip(affordable // 200 * 200 - 1, FEWEST_GROUPS, _MOST_GROUPS))
    if replicates <= _LARGEST_GROUP:
        groups = _ideal_means(ideal, times, count, replicates)
        used = count * replicates
    else:
        size = ceil(replicates / _BLOCKS_A_GROUP)
        blocks = _ideal_means(ideal, times, _BLOCKS, size)
        groups, used = _resample(blocks, size / replicates, count, plan.seed), _BLOCKS * size

    # The run counts as one more group. If it is ideal they are exchangeable, and its rank is exact.
    angles = np.arcsin(np.sqrt(np.concatenate([run[None], groups]).clip(0, 1)))
    centre = angles.mean(axis=0)
    spread = _spread(angles - centre, plan.graph.robots * replicates)
    strays = (abs(angles[1:] - centre) / spread).max(axis=(1, 2))
    lagged_times = times - slack * (times + mean_wait)
    lagged = np.column_stack([np.interp(lagged_times, times, column) for column in centre.T])
    least, most = np.minimum(centre, lagged), np.maximum(centre, lagged)
    stray = (abs(angles[0] - angles[0].clip(least, most)) / spread).max()
    reach = np.sort(strays)[-round((1 - LEVEL) * (count + 1))] * spread
    mean = groups.mean(axis=0)
    return Band(
        samples,
        mean,
        low=np.sin(np.maximum(least - reach, 0)) ** 2,
        high=np.sin(np.minimum(most + reach, np.pi / 2)) ** 2,
        chance=float(np.quantile(abs(groups - mean).max(axis=(1, 2)), 0.95)),
        p_value=(1 + int((strays >= stray - 1e-9).sum())) / (count + 1),
        replicates=used,
    )


def _spread(deviations: Floats, robots: int) -> Floats:
    """Near consensus the tails are long. Measured by variance alone, they would widen the band."""
    by_tail = np.quantile(abs(deviations), 0.99, axis=0) / 2.58
    return np.asarray(np.maximum(deviations.std(axis=0), by_tail).clip(0.7 / np.sqrt(robots)))


def _choose_samples(count: int) -> Ints:
    if count <= _MOST_TIMES:
        return np.arange(count)
    early, even = np.geomspace(1, count - 1, 40), np.linspace(0, count - 1, 61)
    return np.unique(np.concatenate([early, even]).round().astype(int))


def _ideal_means(ideal: IdealRuns, times: Floats, count: int, size: int) -> Floats:
    """The mean shares of `count` groups, each of `size` replicates."""
    sums = np.zeros((count, len(times), ideal.plan.options + 1))
    done = 0

    def take(series: Series) -> None:
        nonlocal done
        numbers = done + np.arange(len(series.counts))
        groups, firsts = np.unique(numbers // size, return_index=True)
        sums[groups] += np.add.reduceat(series.counts, firsts, dtype=float)
        done += len(numbers)

    ideal.play(count * size, times, "verdict", take)
    return sums / (size * ideal.plan.graph.robots)


def _resample(blocks: Floats, block_share: float, count: int, seed: int) -> Floats:
    """Groups as variable as the run's mean, plus the error in the mean of all the blocks."""
    size = int(1 / (block_share + 1 / len(blocks)))
    even = np.full(len(blocks), 1 / len(blocks))
    weights = np.random.default_rng(seed).multinomial(size, even, count) / size
    return np.tensordot(weights, blocks, 1)
