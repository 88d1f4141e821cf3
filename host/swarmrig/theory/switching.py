"""How fast a robot takes up each option, for the built-in rules whose state is the opinion alone.

These are written from the models, not from the rules' code, so that they can judge it.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import bdtrc, comb

from swarmrig.arrays import Floats, Ints
from swarmrig.experiment.schema import Experiment

# From robots' opinions [n], the shares of what each hears [n, K+1] and its degree (None for very
# many), to its rates of adopting each option [n, K+1], for a clock of rate 1
Switching = Callable[[Ints, Floats, int | None], Floats]


def switching_rates(experiment: Experiment) -> Switching | None:
    name, arms, given = experiment.rule.name, experiment.arms, experiment.rule.model_extra or {}

    def best_option(old: Ints, heard: Floats, degree: int | None) -> Floats:
        p = np.array([0, *(arms.p or [])])
        mu = given["mu"] * (old == 0)[:, None]
        return np.asarray(p * (mu / (len(p) - 1) + (1 - mu) * heard))

    def voter(old: Ints, heard: Floats, degree: int | None) -> Floats:
        return heard

    def weighted_voter(old: Ints, heard: Floats, degree: int | None) -> Floats:
        return np.asarray(heard / np.array([1, *arms.means])[old][:, None])

    def polling(old: Ints, heard: Floats, degree: int | None) -> Floats:
        m, k = given["m"], given["k"]
        if given["replace"] or degree is None:
            return np.asarray(bdtrc(k - 1, m, heard))
        m, holders = min(m, degree), (heard * degree).round()
        ways = [comb(holders, n) * comb(degree - holders, m - n) for n in range(k, m + 1)]
        return np.asarray(np.sum([heard * 0, *ways], axis=0) / comb(degree, m))

    if name == "polling" and arms.count != 2 and 2 * given["k"] <= given["m"]:
        return None  # two other options could both win a poll
    if name == "weighted-voter" and any(len(set(values)) > 1 for values in arms.qualities):
        return None
    known = {
        "best-option": best_option,
        "voter": voter,
        "weighted-voter": weighted_voter,
        "polling": polling,
    }
    if (rates := known.get(name or "")) is None:
        return None

    def to_other_options(old: Ints, heard: Floats, degree: int | None) -> Floats:
        options = np.arange(heard.shape[1])
        return np.where((options != old[:, None]) & (options != 0), rates(old, heard, degree), 0)

    return to_other_options
