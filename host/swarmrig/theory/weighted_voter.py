"""Ganesh, Hauert and Valla, for a better option A against a worse option B."""

import math
from functools import partial

import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

from swarmrig.support.arrays import Floats
from swarmrig.support.budget import PYTHON_CALL, Budget, OverBudget
from swarmrig.theory.statement import THOROUGH, Setting, Statement, left_out, unless


def statements(setting: Setting) -> list[Statement]:
    rewards = setting.rewards
    is_counted = setting.shares[0] == 0 and setting.experiment.start.shares is None
    two = {
        "two options of different mean quality": len(set(rewards.means)) == len(rewards.means) == 2,
        "fixed numbers of robots on each, and none undecided": is_counted,
    }
    if refusal := unless("Fixation", setting.as_modelled | two):
        return [refusal]
    good, bad = rewards.qualities[rewards.best - 1], rewards.qualities[2 - rewards.best]
    holders = round(setting.shares[rewards.best] * setting.graph.robots)
    exact = {"measurements with no noise": len({*good}) == len({*bad}) == 1}
    fixation = _fixation(setting, exact, bad[0] / good[0], holders)
    time = _time(setting, exact, good[0], bad[0])
    return [fixation, time, _branching(setting, good, bad, holders)]


def extinction(good: list[float], bad: list[float], fresh: bool, steps: float = THOROUGH) -> float:
    """The chance that one A robot's line dies out among very many B robots.

    `good` and `bad` are the measurements that A and B can give. With `fresh`, the B robots have
    only just taken theirs.
    """
    lives, others = np.array(good), np.array(bad)

    def excess(s: float) -> float:
        """E[1 / (1 + (1 - s) x)] = s, with its root at 1 divided out"""
        offspring = lives / others.mean()
        return float(np.mean(offspring / (1 + (1 - s) * offspring))) - 1

    settled = float(brentq(excess, 0, 1)) if excess(1) > 0 else 1.0
    if not fresh or others.min() == others.max():
        return settled
    # With fresh estimates, B robots wake more often at first. Follow that, then work backwards.
    end = 40 * float(others.max())
    budget, values = Budget("the effect of fresh estimates", steps), max(len(good), len(bad))
    budget.spend(values**3)  # for the solver's dense matrices

    def renew(time: float, shares: Floats) -> Floats:
        budget.spend(40 * PYTHON_CALL + values)
        return np.asarray((shares / others).mean() - shares / others)

    solve = partial(solve_ivp, method="LSODA", rtol=1e-8, atol=1e-10)
    held = solve(renew, (0, end), np.full(len(bad), 1 / len(bad)), dense_output=True).sol
    assert held is not None

    def die_out(time: float, s: Floats) -> Floats:
        budget.spend(100 * PYTHON_CALL + 10 * values)
        births = (held(time) / others).sum() * (1 - s.mean())
        return np.asarray(s * (1 / lives + births) - 1 / lives)

    at_end = 1 / (1 + (1 - settled) * lives / others.mean())
    return float(solve(die_out, (end, 0), at_end).y[:, -1].mean())


def _fixation(setting: Setting, exact: dict[str, bool], ratio: float, holders: int) -> Statement:
    n, degrees = setting.graph.robots, setting.graph.degrees
    if all((setting.regular_graph | exact).values()):
        chance = (ratio**holders - ratio**n) / (1 - ratio**n)
        text = f"The worse option wins with chance {chance:.5g}."
        return Statement("Fixation", text, {"chance_worse": chance})
    ratio *= degrees.max() / max(degrees.min(), 1)
    nearly = {"a nearly regular graph (qA dmin > qB dmax)": bool(ratio < 1)}
    if refusal := unless("Fixation", setting.plain_graph | exact | nearly):
        return refusal
    text = f"The worse option wins with chance at most {ratio**holders:.5g}."
    return Statement("Fixation", text, {"chance_worse_at_most": float(ratio**holders)})


def _time(setting: Setting, exact: dict[str, bool], good: float, bad: float) -> Statement:
    if refusal := unless("Time", setting.regular_graph | exact):
        return refusal
    n, degree = setting.graph.robots, int(setting.graph.degrees[0])
    drift = setting.expansion.isoperimetric[0] * (1 / bad - 1 / good) * setting.experiment.rate
    time = 2 * degree * (1 + math.log(n / 2)) / drift
    text = f"The mean time to consensus is at most {time:.4g}."
    return Statement("Time", text, {"mean_time_at_most": time})


def _branching(setting: Setting, good: list[float], bad: list[float], holders: int) -> Statement:
    name = "Branching approximation"
    assumptions = {
        "a complete graph": setting.graph.complete,
        "at most a tenth of the robots on the better option": 10 * holders <= setting.graph.robots,
    }
    if refusal := unless(name, assumptions):
        return refusal
    try:
        dies = extinction(good, bad, not setting.rewards.has_equilibrium, setting.steps)
    except OverBudget as reason:
        return left_out(name, reason, setting.steps)
    text = (
        f"One robot's line on the better option dies out with chance {dies:.4g}, so the worse "
        f"option wins with chance about {dies**holders:.4g}."
    )
    return Statement(name, text, {"extinction": dies, "chance_worse_about": dies**holders})
