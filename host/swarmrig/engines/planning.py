"""The plan for an experiment on the engine that it names."""

from collections.abc import Iterator

from swarmrig.engines.descriptor import ENGINES, Feature
from swarmrig.errors import InputError
from swarmrig.experiment.plan import Plan, make_plan
from swarmrig.experiment.schema import Experiment
from swarmrig.lab.settings import Lab
from swarmrig.model.graph import Graph


def plan_run(experiment: Experiment, graph: Graph | None = None) -> Plan:
    """Refuses what the engine cannot honour. Give `graph` if it has been built already."""
    engine = ENGINES[experiment.engine]
    for feature, key, what in _features_used(experiment):
        if feature not in engine.features:
            able = next(other for other in ENGINES.values() if feature in other.features)
            raise InputError(
                f"{key}: the {engine.name} engine cannot honour {what}. "
                f'Remove it, or use engine = "{able.name}".'
            )
    if experiment.pace != "auto" and not 1e-3 <= experiment.pace * experiment.rate <= 1000:
        raise InputError(
            f"pace = {experiment.pace:g}: a robot can wake from 0.001 to 1,000 times a wall second "
            '(pace times rate). Change it, or use "auto".'
        )
    experiment = _with_boards_named(experiment)
    return make_plan(experiment, graph, engine.most_robots, engine.keeps_wall_time)


def _features_used(experiment: Experiment) -> Iterator[tuple[Feature, str, str]]:
    """Each comes with the key that asks for it, and with what a message calls it."""
    given = experiment.given()
    if "pace" in given:
        yield "pace", "pace", "this"
    for table in ("robots", "network"):
        for key in given.get(table, ()):
            yield table, f"{table}.{key}", "this"
    if experiment.arms.actual_p:
        yield "arms.actual_p", "arms.actual_p", "arms that do not pay what is declared"
    if any(fault.partition or fault.heal for fault in experiment.faults):
        yield "partitions", "faults", "a partition"
    if experiment.faults:
        yield "faults", "faults", "a fault"


def _with_boards_named(experiment: Experiment) -> Experiment:
    if experiment.robots.boards != "all":
        return experiment
    boards = sorted(Lab.load().boards)
    if not boards:
        raise InputError('robots.boards = "all", but none is flashed. Run `swarmrig flash` first.')
    robots = experiment.robots.model_copy(update={"boards": boards})
    return experiment.model_copy(update={"robots": robots})
