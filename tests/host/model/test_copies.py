"""A user's copy of a built-in rule is known by its code, and gets what the original gets."""

import pytest

import swarmrig
from support.running import plan_of, run, write
from swarmrig.analysis.audit.audit import audit
from swarmrig.cli import main
from swarmrig.model.rules.rule import BUILT_IN
from swarmrig.theory import predict
from swarmrig.theory.catalogue import Entry, look_up


def copy_of(name, *replacements):
    source = BUILT_IN[name].read_text("utf-8")
    for old, new in replacements:
        assert old in source
        source = source.replace(old, new)
    return {"file": write("mine.py", "# My own copy\n" + source)}


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_copy_gets_the_theory_of_the_original(name):
    settings = {"topology": {"n": 6}, "seed": 1}
    assert look_up(name) != Entry()
    assert predict(rule=copy_of(name), **settings) == predict(rule={"name": name}, **settings)


def test_comments_annotations_and_defaults_may_differ():
    changes = ("Algorithm 1", "Mine"), ("me: Memory", "me"), ('"mu": 0.2', '"mu": 0.5')
    changes += ("arm = await", "arm: int = await"), ("PARAMETERS =", "PARAMETERS: dict =")
    assert plan_of(rule=copy_of("best-option", *changes)).rule.built_in == "best-option"


@pytest.mark.parametrize(
    "changes",
    [
        [("me.opinion == 0 and ", "")],
        [("    if arm != 0", "    LIMITS = await world.pull(2)\n    if arm != 0")],
        [("PARAMETERS", "UNDECIDED = False\nPARAMETERS")],
        [('"mu": 0.2', '"mu": 1.5'), ("(0, 1)", "(0, 2)")],
    ],
)
def test_any_other_change_makes_another_rule(changes):
    assert plan_of(rule=copy_of("best-option", *changes)).rule.built_in is None


@pytest.mark.parametrize("name", ["best-option", "weighted-voter"])
def test_a_copy_gets_the_audit_and_the_ode_of_the_original(name):
    runs = [run("virtual", rule=rule, horizon=5) for rule in (copy_of(name), {"name": name})]
    mine, original = (swarmrig.load(result.folder) for result in runs)
    assert audit(mine.stored) == audit(original.stored)
    assert mine.summary["ode"] == original.summary["ode"] is not None


def test_a_later_report_on_a_copy_gives_a_verdict_without_executing_the_folders_code():
    folder = run("virtual", rule=copy_of("best-option"), horizon=10).folder
    (folder / "inputs/rule/mine.py").write_text("raise SystemExit")
    assert main(["report", str(folder)]) == 0
    assert swarmrig.load(folder).summary["verdict"] == "consistent"


def test_a_parameter_that_is_named_like_an_operation_is_not_taken_for_it():
    source = """
        PARAMETERS = {"pull": 0.5}
        async def tick(me, p, world):
            if world.random() < p.pull:
                me.opinion = await world.ask()
    """
    assert not plan_of(rule={"file": write("rule.py", source)}).rule.traits.pulls
