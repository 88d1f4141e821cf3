"""The shares that an infinite, well-mixed swarm would follow."""

from scipy.integrate import solve_ivp

from swarmrig.experiment.plan import Plan
from swarmrig.experiment.start import start_shares
from swarmrig.model.rules.outcomes import Intractable
from swarmrig.support.arrays import Floats
from swarmrig.support.budget import PYTHON_CALL, STEPS, Budget, OverBudget
from swarmrig.theory.catalogue import look_up, switching_rates
from swarmrig.theory.drifts import Drift, derived_drift, switching_drift
from swarmrig.theory.statement import Setting

_STEPS_A_DRIFT = 60 * PYTHON_CALL  # the solver's share, and numpy's on small arrays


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
    shares: Floats = solution.y.T.clip(0, 1)
    return shares
