"""Where the mean field is at the horizon, unless that tells nothing about a swarm."""

from dataclasses import replace

import numpy as np

from swarmrig.experiment.plan import Plan
from swarmrig.model.rules.outcomes import Intractable
from swarmrig.support.arrays import Floats
from swarmrig.support.budget import OverBudget
from swarmrig.theory.drifts import Drift
from swarmrig.theory.mean_field import drift_of, mean_field, solve
from swarmrig.theory.statement import Setting, Statement, unless

_NUDGE = 1e-6
_FAR_APART = 0.01
_LONG_RUN = 1000  # wakes


def statement(plan: Plan, setting: Setting) -> Statement:
    name = "Mean field"
    if refusal := unless(name, setting.as_modelled | setting.even_links):
        return refusal
    ode, why_no_ode = mean_field(plan)
    if ode is None:
        return Statement(name, f"There is none: {why_no_ode}.")
    try:
        is_unstable, doubt = _meets_a_saddle(drift_of(plan), setting.shares, plan), ""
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
