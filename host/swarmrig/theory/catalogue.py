"""What is known about each built-in rule, beyond what can be derived from its code.

This is the only place that tells rules apart by name. A user's copy of one gets its entry too.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from swarmrig.support.budget import Budget
from swarmrig.theory import bandits, best_option, polling, switching, voter, weighted_voter
from swarmrig.theory.drifts import Drift, best_option_drift
from swarmrig.theory.statement import THOROUGH, Setting, Statement


@dataclass(frozen=True)
class Entry:
    statements: Callable[[Setting], list[Statement]] = lambda setting: []
    rates: Callable[[Setting, Budget], switching.Switching | None] = lambda setting, budget: None
    drift: Callable[[Setting], Drift] | None = None  # the source's own equations
    audits: tuple[Literal["exploration", "adoption", "measured waits"], ...] = ()
    steps_an_arm: float = 0  # a turn's cost on the kernel, from the speeds in docs/benchmarks.md


_UCB = partial(bandits.statements, uses_ucb=True)

_CATALOGUE = {
    "best-option": Entry(
        best_option.statements,
        switching.best_option,
        lambda setting: best_option_drift(setting.rewards.means, setting.parameters["mu"]),
        audits=("exploration", "adoption"),
    ),
    "voter": Entry(voter.statements, switching.voter),
    "polling": Entry(polling.statements, switching.polling),
    "weighted-voter": Entry(
        weighted_voter.statements, switching.weighted_voter, audits=("measured waits",)
    ),
    "ucb": Entry(_UCB, steps_an_arm=0.4),
    "kl-ucb": Entry(bandits.statements, steps_an_arm=2),
    "thompson": Entry(bandits.statements, steps_an_arm=6),
    "social-ucb": Entry(partial(_UCB, others="all"), steps_an_arm=0.2),
    "gosine": Entry(partial(_UCB, others="two guests"), steps_an_arm=0.2),
    "aogb": Entry(partial(bandits.statements, others="favourites"), steps_an_arm=1.3),
}


def look_up(built_in: str | None) -> Entry:
    """An empty entry for any other rule."""
    return _CATALOGUE.get(built_in or "", Entry())


def switching_rates(setting: Setting, budget: Budget | None = None) -> switching.Switching | None:
    """All calls of the result together spend from `budget`."""
    budget = budget or Budget("the chances of each poll", THOROUGH)
    rates = look_up(setting.built_in).rates(setting, budget)
    return rates and switching.to_other_options(rates)
