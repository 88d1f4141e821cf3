"""Section 4 of Su, Zubeldia and Lynch, each result only where it is true."""

import math

import numpy as np
from scipy.special import expit, logit

from swarmrig.support.arrays import Floats
from swarmrig.theory.statement import Setting, Statement, unless

_SLACKS = np.linspace(0.005, 0.995, 199)  # the constant C of the lemmas; the best is taken
_CURVE_SLACKS = np.linspace(0.02, 0.98, 49)


def statements(setting: Setting) -> list[Statement]:
    p = sorted(setting.rewards.means, reverse=True)
    one_best = {"one arm better than all others": len(p) > 1 and p[0] > p[1]}
    learnability = _learnability(setting, setting.as_modelled | setting.regular_graph | one_best)
    return [learnability, _local_approximation(setting), _convergence(setting, one_best)]


def walk_bound(ratio: float, holders: float | Floats) -> Floats:
    """Theorem 4.1, for `holders` robots on the best arm and p2/p1 = `ratio`."""
    return np.asarray(1 - ratio ** np.asarray(holders, float))


def second_curve(times: Floats, c: float, undecided: float, mu: float, p: list[float]) -> Floats:
    """Theorem 4.8's second bound, for clocks of rate 1. It is false from some starts."""
    begins = math.log(1 / c) / (mu / len(p) * sum(p))
    share = expit(logit((1 - c) * undecided / len(p)) + convergence_rate(mu, p) * (times - begins))
    return np.where(times >= begins, share, 0)


def convergence_rate(mu: float, p: list[float]) -> float:
    best, second = sorted(p, reverse=True)[:2]
    return min((1 - mu + mu / len(p)) * best, best - second)


def _learnability(setting: Setting, assumptions: dict[str, bool]) -> Statement:
    rewards, n, mu = setting.rewards, setting.graph.robots, setting.parameters["mu"]
    undecided, right = setting.shares[0], setting.shares[rewards.best]
    can_learn = {"a robot that starts on the best arm, or can explore": right + mu * undecided > 0}
    if refusal := unless("Theorem 4.1", assumptions | can_learn):
        return refusal
    best, second = sorted(rewards.means, reverse=True)[:2]

    def from_undecided(share: float) -> float:
        early = mu * share * best / (math.e * setting.options)
        likely = -np.expm1(-2 * (_SLACKS * early) ** 2 * n)
        return float((likely * walk_bound(second / best, (1 - _SLACKS) * early * n)).max())

    if setting.experiment.start.shares is not None and setting.shares.max() < 1:
        # Of the robots that start undecided or right, at least half are one or the other.
        halves = (1 - _SLACKS) * (undecided + right) / 2
        either = np.minimum(walk_bound(second / best, halves * n), [*map(from_undecided, halves)])
        likely = -np.expm1(-2 * (_SLACKS * (undecided + right)) ** 2 * n)
        bound, by = float((likely * either).max()), " with Lemmas 4.3 and 4.4"
    else:
        by_walk = float(walk_bound(second / best, round(right * n)))
        bound, by = max((by_walk, ""), (from_undecided(undecided), " with Lemma 4.3"))
    shown = math.floor(bound * 1e6) / 1e6
    text = f"All robots end on arm {rewards.best} with chance at least {shown:g}."
    return Statement(f"Theorem 4.1{by}", text, {"chance_at_least": bound})


def _local_approximation(setting: Setting) -> Statement:
    name, degree = "Theorem 4.5", int(setting.graph.degrees.min())
    assumptions = {
        "robots that start independently": setting.is_drawn,
        "a neighbour for every robot": degree > 0,
    }
    if refusal := unless(name, setting.as_modelled | setting.even_links | assumptions):
        return refusal
    rate, time, k = setting.experiment.rate, setting.experiment.horizon, setting.options
    exposure = (4 + rate) * rate * time * (k + 1)
    exponent = math.log10(16 * k * exposure / math.sqrt(degree)) + 48 * exposure / math.log(10)
    is_vacuous = exponent >= math.log10(2)
    text = f"A robot's mean square distance from its mean-field copy is at most 10^{exponent:,.1f}."
    if is_vacuous:
        text += " That is vacuous, since it can never pass 2."
    return Statement(name, text, {"log10_bound": exponent, "vacuous": is_vacuous})


def _convergence(setting: Setting, one_best: dict[str, bool]) -> Statement:
    name, rewards, mu = "Theorem 4.8", setting.rewards, setting.parameters["mu"]
    right, rate = setting.shares[rewards.best], setting.experiment.rate
    starts_well = right > 0 or (setting.shares[0] == 1 and mu > 0)
    wanted = "some robots on the best arm, or all undecided and mu > 0 (otherwise it can be false)"
    assumptions = setting.as_modelled | setting.even_links | one_best | {wanted: starts_well}
    if refusal := unless(name, assumptions):
        return refusal
    speed, times = convergence_rate(mu, rewards.means), setting.times * rate
    if right > 0:
        curve = expit(logit(right) + speed * times)
    else:
        curves = [second_curve(times, c, 1, mu, rewards.means) for c in _CURVE_SLACKS]
        curve = np.max(curves, axis=0)
    text = (
        f"The ODE's share on arm {rewards.best} converges at rate {speed * rate:.4g} or more, "
        f"and is at least {math.floor(curve[-1] * 1e4) / 1e4:g} at t = {setting.times[-1]:g}."
    )
    return Statement(name, text, {"rate": speed * rate, "share_at_least": curve.tolist()})
