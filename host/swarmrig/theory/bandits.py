"""How regret grows for very long runs. None of these bounds a run of finite length."""

import math
from typing import Literal

import numpy as np
from scipy.special import rel_entr

from swarmrig.support.arrays import Floats
from swarmrig.theory.statement import Setting, Statement, unless

# Where robots share the arms out, what each plays besides its own.
Others = Literal["all", "two guests", "favourites"]


def statements(
    setting: Setting, uses_ucb: bool = False, others: Others | None = None
) -> list[Statement]:
    """A rule that does not use UCB reaches Lai and Robbins's bound. With no `others`, it is alone.

    An arm's cost is its part of the factor before ln(pulls) in the regret.
    """
    alike = setting.healthy_swarm | {"no weights": setting.graph.weights is None}
    if refusal := unless("Lai-Robbins", alike):
        return [refusal]
    experiment, n, p = setting.experiment, setting.graph.robots, np.array(setting.rewards.means)
    pulls, gaps = max(experiment.horizon * experiment.rate, 1), p.max() - p
    divergence = rel_entr(p, p.max()) + rel_entr(1 - p, 1 - p.max())
    least = np.divide(gaps, divergence, out=np.zeros(len(p)), where=gaps > 0)
    alone, pooled = "Without gossip, no rule does better than", "Sharing everything, none beats"
    bounds = [
        _growth("Lai-Robbins, alone", least.sum(), pulls, alone),
        _growth("Lai-Robbins, pooled", least.sum() / n, n * pulls, pooled),
    ]
    alpha = setting.parameters.get("alpha", 1)
    assumptions = {
        "alpha above 1/2": alpha > 0.5 or not uses_ucb,
        "alpha of at least 1": alpha >= 1 or uses_ucb,
        "a graph on which advice reaches every robot": not others or setting.is_strongly_connected,
    }
    if refusal := unless("Leading term", assumptions):
        return [*bounds, refusal]
    inverse_gaps = np.divide(1, gaps, out=np.zeros(len(p)), where=gaps > 0)
    costs = alpha * (inverse_gaps if uses_ucb else least)
    if others is None:
        return [*bounds, _growth("Leading term", costs.sum(), pulls, "This rule's regret grows as")]
    verb = "cost" if others == "favourites" else "cost at least"
    opening = f"Once the best arm has spread, the arms that stay {verb}"
    return [*bounds, _growth("Leading term", _shared_cost(costs, gaps, n, others), pulls, opening)]


def _shared_cost(costs: Floats, gaps: Floats, robots: int, others: Others) -> float:
    """What the arms that a robot goes on playing cost it, on average over the robots."""
    arms = len(costs)
    kept = math.ceil(arms / robots)
    holds = (np.arange(arms) - np.arange(min(robots, 10_000))[:, None] * kept) % arms < kept
    own = holds @ costs
    if others == "two guests":
        # Of its two guests, at most one is the best arm. Those that stay cost no less than these.
        cheapest = np.sort(np.where(holds | (gaps == 0), np.inf, costs), axis=1)[:, :2]
        guests = np.arange(cheapest.shape[1]) < 2 - (~holds & (gaps == 0)).sum(axis=1)[:, None]
        own += np.where(guests & np.isfinite(cheapest), cheapest, 0).sum(axis=1)
    return float(own.mean())


def _growth(name: str, cost: float, pulls: float, opening: str) -> Statement:
    regret = cost * math.log(pulls)
    text = f"{opening} {cost:.4g} ln({pulls:,.0f}) = {regret:.4g} a robot, in the limit only."
    return Statement(name, text, {"coefficient": float(cost), "regret": float(regret)})
