"""How regret grows for very long runs. None of these bounds a run of finite length."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import rel_entr

from swarmrig.theory.statement import Setting, Statement, unless

_SHARING = ("gosine", "aogb", "social-ucb")


def statements(setting: Setting) -> Iterator[Statement]:
    experiment, n, p = (
        setting.experiment,
        setting.graph.robots,
        np.array(setting.experiment.arms.means),
    )
    pulls, gaps = max(experiment.horizon * experiment.rate, 1), p.max() - p
    divergence = rel_entr(p, p.max()) + rel_entr(1 - p, 1 - p.max())
    least = np.divide(gaps, divergence, out=np.zeros(len(p)), where=gaps > 0)

    name = experiment.rule.name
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
    uses_ucb = name in ("ucb", "gosine", "social-ucb")
    assumptions = {
        "alpha above 1/2": alpha > 0.5 or not uses_ucb,
        "alpha of at least 1": alpha >= 1 or uses_ucb,
        "a graph on which advice reaches every robot": name not in _SHARING
        or setting.is_strongly_connected,
    }
    if refusal := unless("Leading term", assumptions):
        yield refusal
        return
    costs = alpha * (
        np.divide(1, gaps, out=np.zeros(len(p)), where=gaps > 0) if uses_ucb else least
    )
    if name not in _SHARING:
        yield growth("Leading term", costs.sum(), pulls, "This rule's regret grows as")
        return
    kept = -(-len(p) // n)
    holds = (np.arange(len(p)) - np.arange(min(n, 10_000))[:, None] * kept) % len(p) < kept
    own = holds @ costs
    if name == "gosine":
        # Of its two guests, at most one is the best arm. Those that stay cost no less than these.
        others = np.sort(np.where(holds | (gaps == 0), np.inf, costs), axis=1)[:, :2]
        guests = np.arange(others.shape[1]) < 2 - (~holds & (gaps == 0)).sum(axis=1)[:, None]
        own += np.where(guests & np.isfinite(others), others, 0).sum(axis=1)
    start = "Once the best arm has spread, the arms that stay cost" + " at least" * (name != "aogb")
    yield growth("Leading term", own.mean(), pulls, start)
