"""The chance that a poll of m neighbours moves a robot to each option.

The robot takes the first option, other than its own, to get k votes. Where 2k <= m, two options can
both get that many, and the order of the answers decides.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import bdtrc

from swarmrig.support.arrays import Flags, Floats, Ints
from swarmrig.support.budget import PYTHON_CALL, Budget

_VALUES_AT_ONCE = 1_000_000
_LEAST_CHANCE = 1e-300


def poll_chances(
    old: Ints, heard: Floats, m: int, k: int, degree: int | None, budget: Budget
) -> Floats:
    """[robot, opinion]. `degree` is None where a neighbour can be asked twice."""
    opinions = np.arange(heard.shape[1])
    can_win = (opinions != old[:, None]) & (opinions != 0) & (heard > 0)
    chances = np.zeros(heard.shape)
    if degree is None:
        budget.spend(20 * can_win.sum())
        is_race = (can_win.sum(axis=1) > 1) & (2 * k <= m)
        is_plain = can_win & ~is_race[:, None]
        chances[is_plain] = bdtrc(k - 1, m, heard[is_plain])
    else:
        m = min(m, degree)
        can_win &= (heard * degree).round() >= k
        is_race = can_win.any(axis=1)
    racing = np.flatnonzero(is_race)
    at_once = max(_VALUES_AT_ONCE // (len(opinions) * m), 1)
    if len(racing):
        each = len(opinions) * ((m - k + 1) * (min(k, m - k + 1) / 3 + 6) + 2 * k) / 2 + 4 * m
        batches = -(-len(racing) // at_once)
        budget.spend(len(racing) * each + batches * len(opinions) * 100 * PYTHON_CALL)
    for first in range(0, len(racing), at_once):
        rows = racing[first : first + at_once]
        chances[rows] = _race(heard[rows], can_win[rows], m, k, degree)
    # A chance that rounded to 0 would make a slow swarm look stuck for ever.
    return np.where(can_win, np.maximum(chances, _LEAST_CHANCE), 0)


def _race(heard: Floats, can_win: Flags, m: int, k: int, degree: int | None) -> Floats:
    """An option wins at the t-th answer if it has k votes by then, the last answer is one of them
    (which has chance k/t), and each rival has fewer than k.

    A polynomial's c-th coefficient is the chance of c votes, so a product of polynomials gives the
    chances of a total. Each option needs the product of all the others', cut off below k.
    """
    shares, length = heard * can_win, m - k + 1
    rivals = np.flatnonzero(can_win.any(axis=0))
    votes = {option: _vote_chances(shares[:, option], k, m, degree) for option in rivals}
    before, product = {}, _vote_chances((heard - shares).sum(axis=1), m - k, m, degree)
    for option in rivals:
        before[option] = product
        product = _times(product, votes[option][:, : min(k, length)])
    # Highest t first, so that multiplying by the later rivals' polynomials sums over their votes
    answers = np.arange(m, k - 1, -1)
    poll_sizes = _vote_chances(np.ones(1), m, m, degree)[0, answers]
    after = np.tile(k / answers / poll_sizes, (len(heard), 1))
    chances = np.zeros(heard.shape)
    for option in rivals[::-1]:
        chances[:, option] = votes[option][:, k] * (before[option] * after[:, ::-1]).sum(axis=1)
        after = _times(after, votes[option][:, : min(k, length)])
    return chances


def _vote_chances(shares: Floats, most: int, m: int, degree: int | None) -> Floats:
    """[robot, 0 to `most`]: the chance of so many votes in a poll of a random size, m/2 on average.

    In such a poll the options' votes are independent: Poisson, or binomial without replacement.
    Given its size it is the real poll, and this mean keeps 1,000 answers within floating point.
    """
    earlier, shares = np.arange(most), shares[:, None]
    if degree is None:
        none, ratios = np.exp(-shares * m / 2), shares * m / 2 / (earlier + 1)
    else:
        holders, asked = (shares * degree).round(), m / 2 / degree
        none = (1 - asked) ** holders
        ratios = np.maximum(holders - earlier, 0) / (earlier + 1) * asked / (1 - asked)
    return np.hstack([none, ratios]).cumprod(axis=1)


def _times(first: Floats, second: Floats) -> Floats:
    """Row by row, the product of two polynomials, cut to the length of the first."""
    size = second.shape[1]
    padded = np.hstack([np.zeros((len(first), size - 1)), first])
    windows = sliding_window_view(padded, size, axis=1)
    return np.asarray(np.einsum("rtc,rc->rt", windows, second[:, ::-1]))
