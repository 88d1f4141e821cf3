"""Each runtime has every operation in the table, and gives the same. A failure names which."""

import inspect
from pathlib import Path

import pytest

from support.running import ROOT, plan_of, run, write
from swarmrig.analysis.check import trial
from swarmrig.analysis.check.compare import check_rule
from swarmrig.engines.kernel.world import METHODS
from swarmrig.errors import RunError
from swarmrig.model.rules.operations import OPERATIONS
from swarmrig.model.rules.outcomes import BranchingWorld
from swarmrig_robot.stream import Stream
from swarmrig_robot.world import World

each_operation = pytest.mark.parametrize("name", OPERATIONS)
# A rule may pull or measure, but not both, so it takes two rules to call everything.
each_rule = pytest.mark.parametrize("left_out", ["measure", "pull"])


def robots_world():
    return World(Stream(b"key"), 2, trial.Place())


def rule_calling(names):
    """It keeps the last result of each operation, and its opinion is 1 once all have returned."""
    start = tick = ""
    for name in names:
        call = f"world.{name}({', '.join('1' for _ in OPERATIONS[name].arguments)})"
        start += f"    me.last_{name} = 0.0\n"
        tick += f"    me.last_{name} = {'await ' * OPERATIONS[name].is_awaited}{call}\n"
    source = f"def start(me, p):\n{start}async def tick(me, p, world):\n{tick}    me.opinion = 1\n"
    return write("rule.py", source)


@each_operation
def test_a_robot_has_it(name):
    method = getattr(robots_world(), name, None)
    assert method, f"add {name} to World in firmware/swarmrig_robot/world.py"
    assert len(inspect.signature(method).parameters) == len(OPERATIONS[name].arguments)
    assert inspect.isgeneratorfunction(method) == OPERATIONS[name].is_awaited


@each_operation
def test_the_kernel_has_it(name):
    assert name in METHODS, f"add {name} to host/swarmrig/engines/kernel/world.py"
    assert [*inspect.signature(METHODS[name]).parameters] == ["world", *OPERATIONS[name].arguments]


@each_operation
def test_the_trial_has_what_it_reads(name):
    test_a_robot_has_it(name)  # the trial plays the robots' own world
    rule = plan_of(rule={"file": rule_calling([name])}).rule
    try:
        assert list(trial.snapshots(rule.module, rule.p, 0, 1, rule.traits.measures, False))
    except AttributeError as error:
        pytest.fail(f"for world.{name}, in host/swarmrig/analysis/check/trial.py: {error}")


@each_operation
def test_the_derivation_of_the_ode_has_it_if_it_is_well_mixed(name):
    assert hasattr(BranchingWorld, name) == OPERATIONS[name].is_well_mixed, (
        "BranchingWorld in host/swarmrig/model/rules/outcomes.py has the well-mixed operations"
    )


@each_operation
def test_the_manual_has_it(name):
    awaiting = "await " * OPERATIONS[name].is_awaited
    manual = (ROOT / "docs/rules.md").read_text("utf-8")
    assert f"`{awaiting}world.{name}(" in manual, f"add world.{name} to docs/rules.md"


def test_no_runtime_has_an_operation_that_the_table_lacks():
    on_robots = {name for name in dir(robots_world()) if not name.startswith("_")}
    assert on_robots | METHODS.keys() <= OPERATIONS.keys(), (
        "add it to host/swarmrig/model/rules/operations.py"
    )


@each_rule
def test_cpython_micropython_and_the_kernel_give_the_same_in_the_trial(left_out, micropython):
    path = Path(rule_calling(name for name in OPERATIONS if name != left_out))
    try:
        passed = [line.split()[1] for line in check_rule(path, 2, {}) if line.startswith("ok")]
    except RunError as difference:
        pytest.fail(
            f"{difference}\nThe trial is in analysis/check/trial.py. The kernel's half of it is in "
            "engines/kernel/scripted.py, with its model in analysis/check/kernel.py."
        )
    assert passed == ["CPython:", "MicroPython:", "kernel:"]


@each_rule
@pytest.mark.parametrize("engine", ["virtual", "kernel"])
def test_a_swarm_can_call_them_all(engine, left_out):
    rule = {"file": rule_calling(name for name in OPERATIONS if name != left_out)}
    assert run(engine, rule=rule, topology={"n": 4}).summary["consensus"] == [0, 1, 0]
