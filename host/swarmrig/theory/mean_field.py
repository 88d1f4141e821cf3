"""The shares that an infinite, well-mixed swarm would follow."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.integrate import solve_ivp

from swarmrig.experiment.plan import Plan
from swarmrig.experiment.start import start_shares
from swarmrig.model.rules.outcomes import Intractable, deriving, outcomes
from swarmrig.model.rules.rule import Rule
from swarmrig.support.arrays import Floats
from swarmrig.support.budget import PYTHON_CALL, STEPS, Budget, OverBudget
from swarmrig.theory.switching import Switching, switching_rates

_STEPS_A_DRIFT = 60 * PYTHON_CALL  # the solver's share, and numpy's on small arrays


@dataclass(frozen=True)
class Drift:
    """From the shares, to their rates of change for robots that wake at rate 1."""

    function: Callable[[Floats], Floats]
    steps: float = 0  # of the budget, for one call
    fails_undecided: bool = False  # the rule raises where it meets an undecided robot

    def __call__(self, shares: Floats) -> Floats:
        return self.function(shares)


def mean_field(plan: Plan) -> tuple[Floats | None, str | None]:
    """The shares at the plan's times, or the reason why there are none."""
    experiment, rule = plan.experiment, plan.rule
    if rule.fields and not switching_rates(experiment):
        return None, "the rule remembers more than its opinion"
    if experiment.clock != "poisson":
        return None, "the mean-field ODE is that of Poisson clocks"
    if not plan.cast.is_uniform(plan.graph):
        return None, "the mean-field ODE is that of robots that are all alike"
    try:
        drift = drift_of(plan)
        start = start_shares(experiment.start, plan.options)
        shares = solve(drift, start, plan.times * experiment.rate)
    except Intractable as reason:
        return None, f"none can be derived from the rule: {reason}"
    except OverBudget as reason:
        return None, str(reason)
    if drift.fails_undecided and shares[:, 0].max() > 1e-12:
        return None, "the rule fails where it meets an undecided robot, and this swarm has some"
    return shares, None


def drift_of(plan: Plan) -> Drift:
    """For a plan that has a mean field."""
    rule, chances = plan.rule, plan.experiment.arms.p or []
    if rule.is_built_in and rule.name == "best-option":
        return best_option_drift(chances, rule.parameters["mu"])
    if switching := switching_rates(plan.experiment):
        return switching_drift(switching, plan.options)
    return derived_drift(rule, chances)


def best_option_drift(chances: Sequence[float], mu: float) -> Drift:
    """Equations (6) and (7) of Su, Zubeldia and Lynch."""
    p = np.array(chances)
    exploring = mu / len(p) * p

    def drift(shares: Floats) -> Floats:
        undecided, y = shares[0], shares[1:]
        leaving = -undecided * (exploring.sum() + (1 - mu) * p @ y)
        rising = undecided * exploring + y * ((1 - mu) * p * undecided + p * y.sum() - p @ y)
        return np.concatenate([[leaving], rising])

    return Drift(drift)


def switching_drift(switching: Switching, options: int) -> Drift:
    def drift(shares: Floats) -> Floats:
        heard = np.tile(shares.clip(0, 1), (len(shares), 1))
        flows = shares[:, None] * switching(np.arange(len(shares)), heard, None)
        change: Floats = flows.sum(axis=0) - flows.sum(axis=1)
        return change

    return Drift(drift, options**2 / 2)


def derived_drift(rule: Rule, p: Sequence[float]) -> Drift:
    """Each way of changing one's mind flows at its chance times the shares that it needs."""
    opinions = range(rule.options + 1)
    flows: dict[tuple[int, ...], float] = defaultdict(float)
    fails_undecided = False
    with deriving("the ODE", rule, p) as budget:
        # In instalments, so that a hopeless derivation is given up early.
        instalment, budget.left = 0.9 * budget.left / len(opinions), 0.1 * budget.left
        for old in opinions:
            budget.left += instalment
            for way in outcomes(rule, p, old, opinions, budget):
                if way.opinion is None:
                    fails_undecided = True
                elif way.opinion != old:
                    flows[way.opinion, old, *sorted(way.answers)] += way.chance
    # Padded with the index of a share that is always 1.
    terms = np.full((len(flows), max(map(len, flows), default=2)), len(opinions))
    for row, key in zip(terms, flows, strict=True):
        row[: len(key)] = key
    chances = np.array(list(flows.values()))

    def drift(shares: Floats) -> Floats:
        flow = chances * np.append(shares, 1)[terms[:, 1:]].prod(axis=1)
        gained, lost = (np.bincount(terms[:, end], flow, len(opinions)) for end in (0, 1))
        return (gained - lost).astype(float)

    return Drift(drift, terms.size, fails_undecided)


def solve(drift: Drift, start: Floats, times: Floats) -> Floats:
    budget = Budget("its solution", STEPS / 4)

    def paid_drift(_: float, shares: Floats) -> Floats:
        budget.spend(_STEPS_A_DRIFT + drift.steps)
        return drift(shares)

    solution = solve_ivp(paid_drift, (0, times[-1]), start, "LSODA", times, rtol=1e-10, atol=1e-14)
    if not solution.success:
        raise Intractable("the solver cannot follow it to the horizon")
    shares: Floats = solution.y.T.clip(0, 1)
    return shares
