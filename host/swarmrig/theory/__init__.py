"""What the models predict. Written apart from the engines, so that it can judge them."""

from typing import Any

from swarmrig.experiment.loading import Source, load_experiment
from swarmrig.experiment.plan import Plan, make_plan
from swarmrig.theory import predictions
from swarmrig.theory.statement import Setting, Statement


def ideal_plan(experiment: Source = None, /, **overrides: Any) -> Plan:
    """The experiment without its transport, which neither the theory nor the kernel has."""
    settings = load_experiment(experiment, overrides).given()
    for key in ("pace", "robots", "network", "faults"):
        settings.pop(key, None)
    settings.get("arms", {}).pop("actual_p", None)
    return make_plan(load_experiment(settings | {"engine": "kernel"}))


def predict(experiment: Source = None, /, **overrides: Any) -> dict[str, Statement]:
    """By name, what the theory says of an experiment, which is given as to `swarmrig.run`."""
    return predict_plan(ideal_plan(experiment, **overrides))


def predict_plan(plan: Plan) -> dict[str, Statement]:
    setting = Setting(plan.experiment, plan.graph, plan.times)
    return {statement.name: statement for statement in predictions.predict(setting)}
