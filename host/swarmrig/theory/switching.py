"""How fast a robot takes up each option, for the built-in rules whose state is the opinion alone.

These are written from the models, not from the rules' code, so that they can judge it.
"""

from collections.abc import Callable

import numpy as np

from swarmrig.experiment.schema import Experiment
from swarmrig.support.arrays import Floats, Ints
from swarmrig.support.budget import Budget
from swarmrig.theory.polls import poll_chances
from swarmrig.theory.statement import THOROUGH

# From robots' opinions [n], the shares of what each hears [n, K+1] and its degree (None for very
# many), to its rates of adopting each option [n, K+1], for a clock of rate 1
Switching = Callable[[Ints, Floats, int | None], Floats]


def switching_rates(experiment: Experiment, budget: Budget | None = None) -> Switching | None:
    """All calls together spend from `budget`."""
    name, arms, given = experiment.rule.name, experiment.arms, experiment.rule.model_extra or {}
    paying = budget or Budget("the chances of each poll", THOROUGH)
    means = arms.means

    def best_option(old: Ints, heard: Floats, degree: int | None) -> Floats:
        p = np.array([0, *means])
        mu = given["mu"] * (old == 0)[:, None]
        return np.asarray(p * (mu / len(means) + (1 - mu) * heard))

    def voter(old: Ints, heard: Floats, degree: int | None) -> Floats:
        return heard

    def weighted_voter(old: Ints, heard: Floats, degree: int | None) -> Floats:
        return np.asarray(heard / np.array([1, *means])[old][:, None])

    def polling(old: Ints, heard: Floats, degree: int | None) -> Floats:
        pool = None if given["replace"] else degree
        return poll_chances(old, heard, given["m"], given["k"], pool, paying)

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
