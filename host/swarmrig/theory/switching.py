"""How fast a robot takes up each option, for the built-in rules whose state is the opinion alone.

These are written from the models, not from the rules' code, so that they can judge it.
"""

from collections.abc import Callable

import numpy as np

from swarmrig.support.arrays import Floats, Ints
from swarmrig.support.budget import Budget
from swarmrig.theory.polls import poll_chances
from swarmrig.theory.statement import Setting

# From robots' opinions [n], the shares of what each hears [n, K+1] and its degree (None for very
# many), to its rates of adopting each option [n, K+1], for a clock of rate 1
Switching = Callable[[Ints, Floats, int | None], Floats]


def best_option(setting: Setting, budget: Budget) -> Switching:
    p = np.array([0, *setting.rewards.means])

    def rates(old: Ints, heard: Floats, degree: int | None) -> Floats:
        mu = setting.parameters["mu"] * (old == 0)[:, None]
        return np.asarray(p * (mu / (len(p) - 1) + (1 - mu) * heard))

    return rates


def voter(setting: Setting, budget: Budget) -> Switching:
    return lambda old, heard, degree: heard


def weighted_voter(setting: Setting, budget: Budget) -> Switching | None:
    """None with noisy measurements, since a robot's rate then depends on its last one."""
    if any(len(set(values)) > 1 for values in setting.rewards.qualities):
        return None
    waits = np.array([1, *setting.rewards.means])
    return lambda old, heard, degree: heard / waits[old][:, None]


def polling(setting: Setting, budget: Budget) -> Switching:
    m, k, replace = (int(setting.parameters[name]) for name in ("m", "k", "replace"))
    return lambda old, heard, pool: poll_chances(
        old, heard, m, k, None if replace else pool, budget
    )


def to_other_options(rates: Switching) -> Switching:
    """Leaves out the rates of keeping one's own option and of adopting none."""

    def switching(old: Ints, heard: Floats, degree: int | None) -> Floats:
        options = np.arange(heard.shape[1])
        return np.where((options != old[:, None]) & (options != 0), rates(old, heard, degree), 0)

    return switching
