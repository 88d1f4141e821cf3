"""How regret grows for very long runs. None of these bounds a run of finite length."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import rel_entr

from swarmrig.theory.statement import Setting, Statement, unless


@dataclass(frozen=True)
class Policy:
    """What the leading term of a bandit rule's regret depends on."""

    uses_ucb: bool = False  # otherwise it reaches the bound of Lai and Robbins
    # Where robots share the arms out, what each plays besides its own. None if it plays alone.
    others: Literal["all", "two guests", "favourites"] | None = None

    def statements(self, setting: Setting) -> Iterator[Statement]:
        return _statements(setting, self)


def _statements(setting: Setting, policy: Policy) -> Iterator[Statement]:
    experiment, n, p = setting.experiment, setting.graph.robots, np.array(setting.rewards.means)
    pulls, gaps = max(experiment.horizon * experiment.rate, 1), p.max() - p
    divergence = rel_entr(p, p.max()) + rel_entr(1 - p, 1 - p.max())
    least = np.divide(gaps, divergence, out=np.zeros(len(p)), where=gaps > 0)

    alike = setting.healthy_swarm | {"no weights": setting.graph.weights is None}
    if refusal := unless("Lai-Robbins", alike):
        yield refusal
        return

    def growth(name: str, coefficient: float, pulls: float, who: str) -> Statement:
        regret = coefficient * math.log(pulls)
        text = (
            f"{who} {coefficient:.4g} ln({pulls:,.0f}) = {regret:.4g} a robot, in the limit only."
        )
        return Statement(name, text, {"coefficient": float(coefficient), "regret": float(regret)})

    yield growth(
        "Lai-Robbins, alone", least.sum(), pulls, "Without gossip, no rule does better than"
    )
    yield growth(
        "Lai-Robbins, pooled", least.sum() / n, n * pulls, "Sharing everything, none beats"
    )
    alpha, costs = setting.parameters.get("alpha", 1), least
    uses_ucb, is_alone = policy.uses_ucb, policy.others is None
    assumptions = {
        "alpha above 1/2": alpha > 0.5 or not uses_ucb,
        "alpha of at least 1": alpha >= 1 or uses_ucb,
        "a graph on which advice reaches every robot": is_alone or setting.is_strongly_connected,
    }
    if refusal := unless("Leading term", assumptions):
        yield refusal
        return
    costs = alpha * (
        np.divide(1, gaps, out=np.zeros(len(p)), where=gaps > 0) if uses_ucb else least
    )
    if is_alone:
        yield growth("Leading term", costs.sum(), pulls, "This rule's regret grows as")
        return
    kept = -(-len(p) // n)
    holds = (np.arange(len(p)) - np.arange(min(n, 10_000))[:, None] * kept) % len(p) < kept
    own = holds @ costs
    if policy.others == "two guests":
        # Of its two guests, at most one is the best arm. Those that stay cost no less than these.
        others = np.sort(np.where(holds | (gaps == 0), np.inf, costs), axis=1)[:, :2]
        guests = np.arange(others.shape[1]) < 2 - (~holds & (gaps == 0)).sum(axis=1)[:, None]
        own += np.where(guests & np.isfinite(others), others, 0).sum(axis=1)
    cost = "cost" if policy.others == "favourites" else "cost at least"
    start = f"Once the best arm has spread, the arms that stay {cost}"
    yield growth("Leading term", own.mean(), pulls, start)
