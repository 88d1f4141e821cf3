"""What the models predict. Written apart from the engines, so that it can judge them."""

from dataclasses import replace
from typing import Any

from swarmrig.experiment.loading import Source, load_experiment
from swarmrig.experiment.plan import Plan, make_plan
from swarmrig.theory import mean_field, predictions
from swarmrig.theory.statement import Setting, Statement


def ideal_plan(experiment: Source = None, /, **overrides: Any) -> Plan:
    """The experiment without its transport, which neither the theory nor the kernel has.

    The plan's `given` still has it, so that what it makes untrue can be withheld.
    """
    given = load_experiment(experiment, overrides)
    settings = given.given()
    for key in ("pace", "robots", "network", "faults"):
        settings.pop(key, None)
    settings.get("arms", {}).pop("actual_p", None)
    return replace(make_plan(load_experiment(settings | {"engine": "kernel"})), given=given)


def predict(experiment: Source = None, /, **overrides: Any) -> dict[str, Statement]:
    """By name, what the theory says of an experiment, which is given as to `swarmrig.run`."""
    return predict_plan(ideal_plan(experiment, **overrides))


def predict_plan(plan: Plan) -> dict[str, Statement]:
    setting = setting_of(plan)
    statements = [*predictions.predict(setting), mean_field.statement(plan, setting)]
    return {statement.name: statement for statement in statements}


def setting_of(plan: Plan) -> Setting:
    """The plan's setting, with the network, faults and true rewards that `ideal_plan` took out."""
    given, ideal = plan.given, plan.experiment
    arms = ideal.arms.model_copy(update={"actual_p": given.arms.actual_p})
    real = ideal.model_copy(update={"network": given.network, "faults": given.faults, "arms": arms})
    return replace(Setting.of(plan), experiment=real)
