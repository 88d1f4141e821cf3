"""The shares that an infinite, well-mixed swarm would follow."""

from dataclasses import replace

import numpy as np
from scipy.integrate import solve_ivp

from swarmrig.experiment.plan import Plan
from swarmrig.experiment.start import start_shares
from swarmrig.model.rules.outcomes import Intractable
from swarmrig.support.arrays import Floats
from swarmrig.support.budget import PYTHON_CALL, STEPS, Budget, OverBudget
from swarmrig.theory.catalogue import look_up, switching_rates
from swarmrig.theory.drifts import Drift, derived_drift, switching_drift
from swarmrig.theory.statement import Setting, Statement, unless

_STEPS_A_DRIFT = 60 * PYTHON_CALL  # the solver's share, and numpy's on small arrays

# To find a saddle, two paths begin a nudge apart and are followed for a long run.
_NUDGE = 1e-6
_FAR_APART = 0.01
_LONG_RUN = 1000  # wakes


def mean_field(plan: Plan) -> tuple[Floats | None, str | None]:
    """The shares at the plan's times, or the reason why there are none."""
    experiment, rule = plan.experiment, plan.rule
    if rule.traits.fields and not switching_rates(Setting.of(plan)):
        return None, "the rule remembers more than its opinion"
    if experiment.clock != "poisson":
        return None, "the mean-field ODE is that of Poisson clocks"
    if not plan.roles.are_alike(plan.graph):
        return None, "the mean-field ODE is that of robots that are all alike"
    try:
        drift = _drift_of(plan)
        start = start_shares(experiment.start, plan.options)
        shares = solve(drift, start, plan.times * experiment.rate)
    except Intractable as reason:
        return None, f"none can be derived from the rule: {reason}"
    except OverBudget as reason:
        return None, str(reason)
    if drift.fails_undecided and shares[:, 0].max() > 1e-12:
        return None, "the rule fails where it meets an undecided robot, and this swarm has some"
    return shares, None


def _drift_of(plan: Plan) -> Drift:
    """For a plan that has a mean field."""
    setting = Setting.of(plan)
    if from_the_source := look_up(setting.built_in).drift:
        return from_the_source(setting)
    if switching := switching_rates(setting):
        return switching_drift(switching, plan.options)
    return derived_drift(plan.rule, plan.rewards.chances or [])


def solve(drift: Drift, start: Floats, times: Floats) -> Floats:
    budget = Budget("its solution", STEPS / 4)

    def paid_drift(_: float, shares: Floats) -> Floats:
        budget.spend(_STEPS_A_DRIFT + drift.steps)
        return drift(shares)

    solution = solve_ivp(paid_drift, (0, times[-1]), start, "LSODA", times, rtol=1e-10, atol=1e-14)
    if not solution.success:
        raise Intractable("the solver cannot follow it to the horizon")
    return np.clip(solution.y.T, 0, 1)


def statement(plan: Plan, setting: Setting) -> Statement:
    """Where the mean field is at the horizon, unless that tells nothing about a swarm."""
    name = "Mean field"
    if refusal := unless(name, setting.as_modelled | setting.even_links):
        return refusal
    ode, why_no_ode = mean_field(plan)
    if ode is None:
        return Statement(name, f"There is none: {why_no_ode}.")
    try:
        is_unstable, doubt = _meets_a_saddle(_drift_of(plan), setting.shares, plan), ""
    except (OverBudget, Intractable):
        is_unstable, doubt = False, " Whether that is stable would take too long to work out."
    wanted = (
        "a start that does not lead the ODE to an unstable point, such as a saddle "
        "(a real swarm leaves it, and chance decides which way)"
    )
    if refusal := unless(name, {wanted: not is_unstable}):
        return refusal
    last = ", ".join(f"{share:.4g}" for share in ode[-1])
    text = (
        f"At t = {plan.times[-1]:g} the shares of an infinite, well-mixed swarm are {last}, "
        f"undecided first.{doubt}"
    )
    return Statement(name, text, {"times": plan.times.tolist(), "shares": ode.tolist()})


def _meets_a_saddle(drift: Drift, start: Floats, plan: Plan) -> bool:
    """Whether two paths that begin a hair apart end far apart.

    A test of the last point alone would miss a path that rounding has already tipped off a saddle.
    """
    # After one wake, every opinion that can arise has. Chance moves no robot to any other.
    early = solve(drift, start, np.array([0, 1.0]))[-1]
    is_held = early > 1e-12
    among_held = replace(drift, function=lambda shares: drift(shares * is_held) * is_held)
    direction = np.random.default_rng(0).permutation(np.linspace(-1, 1, len(start)))
    times = np.array([0, max(plan.times[-1] * plan.experiment.rate, _LONG_RUN)])
    ends = []
    for nudge in (_NUDGE, -_NUDGE):
        nudged = early * is_held * (1 + nudge * direction)
        ends.append(solve(among_held, nudged / nudged.sum(), times)[-1])
    return bool(abs(ends[0] - ends[1]).max() > _FAR_APART)
