"""How regret grows for very long runs. None of these bounds a run of finite length."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import rel_entr

from swarmrig.theory.statement import Setting, Statement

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
    costs = least
    if experiment.rule.name in ("ucb", "gosine", "social-ucb"):
        costs = np.divide(setting.parameters["alpha"], gaps, out=np.zeros(len(p)), where=gaps > 0)
    if experiment.rule.name not in _SHARING:
        yield growth("Leading term", costs.sum(), pulls, "This rule's regret grows as")
        return
    kept = -(-len(p) // n)
    own = costs[np.arange(n * kept) % len(p)].sum() / n
    yield growth("Leading term", own, pulls, "Once the best arm has spread, the arms kept cost")
