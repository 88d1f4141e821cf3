"""Healthy and faulty runs across rules, weights and faults. benchmarks/verdict.py has many more."""

import pytest

from support.drawing import OWN_RULES
from support.running import run, write
from support.verdicts import HALF_SPEED, LOSSY, on_every_kind, verdict_of
from swarmrig.model.rules.rule import BUILT_IN

WEIGHTED_VOTER = {"rule": {"name": "weighted-voter"}, "topology": {"n": 30}}

SELDOM_ASKS = """
    UNDECIDED = False

    async def tick(me, p, world):
        if world.random() < 0.01:
            me.opinion = await world.ask()
"""


def ring(robots, weight):
    return {"edges": [[i, (i + hop) % robots, weight] for i in range(robots) for hop in (1, 2, 5)]}


def words(seeds, robots, settings):
    return [verdict_of(each).word for each in on_every_kind(range(seeds), robots, settings)]


@pytest.mark.long
@pytest.mark.parametrize("name", BUILT_IN)
def test_each_rule_is_consistent_only_when_healthy(name):
    """At a false alarm rate of 1%, two alarms in three runs come once in 3,000 seeds."""
    rule = {"rule": {"name": name}, "horizon": 10}
    assert words(3, 50, rule).count("consistent") >= 2
    assert words(2, 30, rule | HALF_SPEED) == ["inconsistent"] * 2
    assert words(2, 30, rule | LOSSY) == ["inconsistent"] * 2


@pytest.mark.long
@pytest.mark.parametrize("robots", [5, 8, 30])
@pytest.mark.parametrize("name", ["best-option", "weighted-voter"])
def test_half_speed_is_never_consistent_however_small_the_run(name, robots):
    settings = {"rule": {"name": name}, "topology": {"n": robots}, "horizon": 10, **HALF_SPEED}
    assert "consistent" not in [verdict_of({"seed": seed, **settings}).word for seed in range(8)]


def test_time_outs_are_named_though_the_rule_sets_its_own_waits():
    summary = run("virtual", **WEIGHTED_VOTER, **LOSSY, report=True).summary
    assert summary["verdict"] == "inconsistent"
    assert "of wakes were missed or timed out" in summary["verdict_sentence"]


@pytest.mark.long
def test_loss_shows_in_a_rule_that_seldom_asks():
    settings = {"rule": {"file": write("seldom.py", SELDOM_ASKS)}, **LOSSY}
    verdict = verdict_of(settings)
    assert verdict.word == "inconsistent" and "of asks got no answer" in verdict.sentence


@pytest.mark.parametrize("name", ["best-option", "weighted-voter", "ucb"])
@pytest.mark.parametrize("stop", [{}, {"stop_at_consensus": True}])
def test_a_swarm_that_dies_at_the_last_moment_is_inconsistent(name, stop):
    faults = [{"at": 29.9, "crash": list(range(20))}]
    verdict = verdict_of({"rule": {"name": name}, "topology": {"n": 30}, "faults": faults, **stop})
    assert verdict.word == "inconsistent" and "67% of robots died" in verdict.sentence


def test_one_late_death_among_many_is_within_the_tolerance():
    assert verdict_of({"faults": [{"at": 29.9, "crash": [0]}]}).word == "consistent"


@pytest.mark.long
def test_turns_at_time_0_raise_no_alarm():
    rule = {"file": write("at_once.py", OWN_RULES["at-once"])}
    settings = {"rule": rule, "topology": {"n": 50}}
    assert verdict_of(settings).word == "consistent"
    assert verdict_of(settings | HALF_SPEED).word == "inconsistent"


@pytest.mark.long
@pytest.mark.parametrize(
    "settings",
    [
        {"topology": ring(60, 1e5)},
        {"topology": ring(60, 1e5), "clock": "periodic"},
        {"topology": ring(60, 0.01), "horizon": 500},
        {"rule": {"name": "weighted-voter"}, "arms": {"quality": [4e-6, 2e-6]}},
        {"topology": {"n": 60}, "rate": 1e5},
    ],
    ids=["heavy", "heavy and periodic", "light", "short waits", "high rate"],
)
def test_the_unit_of_time_changes_no_verdict(settings):
    assert verdict_of(settings).word == "consistent"
    assert verdict_of(settings | HALF_SPEED).word == "inconsistent"


def test_the_shares_are_compared_while_fast_robots_still_differ():
    verdict = verdict_of({"topology": ring(60, 1e5)})
    assert sum(0.1 < shares[1] < 0.9 for shares in verdict.mean) >= 5
