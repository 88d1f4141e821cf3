"""What a run does at a consensus, and which consensus it counts.

Each estimate is allowed four standard errors, so a sound build fails one with chance 6e-5.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import swarmrig
from support.drawing import OWN_RULES
from support.running import run, write
from swarmrig.cli import main

ENGINES = ["kernel", "virtual"]
ON_THE_WORSE_ARM = {"topology": {"n": 10}, "start": {"counts": [0, 0, 10]}, "horizon": 100}

CROSS_INHIBITION = """
    PARAMETERS = {"noise": 0.01}
    UNDECIDED = False
    async def tick(me, p, world):
        if world.random() < p.noise:
            me.opinion = 1 + world.below(p.options)
            return
        heard = await world.ask()
        if heard != 0 and heard != me.opinion:
            me.opinion = 0 if me.opinion else heard
"""
PULLS_EVERY_FOURTH = """
    CONSENSUS_LASTS = True
    def start(me, p):
        me.n = 0
    async def tick(me, p, world):
        me.n += 1
        if me.n % 4 == 0:
            arm = await world.ask() or 1 + world.below(p.options)
            if await world.pull(arm):
                me.opinion = arm
"""


def assert_regret(result, expected):
    error = result.summary["regret_margin"][-1] / 1.96
    assert result.regret[-1] == pytest.approx(expected, abs=4 * error + 1e-9)


@pytest.mark.parametrize("engine", ENGINES)
def test_followers_of_a_stubborn_leader_all_go_on_pulling_its_arm(engine):
    result = run(
        engine,
        topology={"edges": [[1, 0], [2, 0]], "directed": True},
        roles={"stubborn": [0]},
        start={"counts": [0, 0, 3]},
        horizon=1000,
    )
    assert result.regret[-1] == pytest.approx(0.4 * 1000)
    assert result.summary["turns"] == 0


@pytest.mark.parametrize(
    "trouble",
    [
        {"network": {"loss": 0.3}},
        {"network": {"latency_ms": 300}},
        {"network": {"clock_speed": 0.5}},
        {"faults": [{"at": 1, "crash": [0, 1, 2, 3, 4]}]},
        {"faults": [{"at": 50, "partition": [0, 1, 2]}]},
        {"faults": [{"at": 50, "heal": True}]},
        {"clock": "periodic", "horizon": 0.5},
    ],
    ids=str,
)
def test_a_run_goes_on_where_its_regret_cannot_be_filled_in(trouble):
    settings = ON_THE_WORSE_ARM | trouble
    by_default, to_the_end = (
        run("virtual", **settings, stop_at_consensus=s) for s in (None, False)
    )
    assert by_default.regret[-1] > 0
    assert by_default.summary["regret"] == to_the_end.summary["regret"]


def test_a_lossy_run_still_stops_where_nothing_is_left_to_happen():
    result = run("virtual", topology={"n": 10}, network={"loss": 0.3}, horizon=1e6)
    assert result.summary["consensus"][1] == 1 and result.summary["turns"] < 5000
    assert result.shares[-1].tolist() == [0, 1, 0] and result.regret[-1] == result.regret[-2]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_rule_that_remembers_when_to_pull_gets_its_own_regret(engine):
    rule = {"file": write("fourth.py", PULLS_EVERY_FOURTH)}
    result = run(engine, rule=rule, replicates=10, **ON_THE_WORSE_ARM)
    assert_regret(result, 0.4 * (100 - 1.5) / 4)


def test_regret_goes_on_where_a_consensus_that_breaks_gives_way_to_one_that_lasts():
    rule = """
        async def tick(me, p, world):
            await world.pull(me.opinion or 1)
            me.opinion = 2 if world.random() < 0.1 else await world.ask()
    """
    settings = {"topology": {"n": 5}, "start": {"counts": [0, 5, 0]}, "horizon": 100}
    by_default, to_the_end = (
        run("virtual", rule={"file": write("one_way.py", rule)}, **settings, stop_at_consensus=s)
        for s in (None, False)
    )
    assert by_default.regret[-1] == to_the_end.regret[-1] > 20


def test_arms_that_pay_otherwise_than_declared_can_break_a_consensus():
    rule = """
        async def tick(me, p, world):
            arm = await world.ask() or 1
            me.opinion = arm if await world.pull(arm) else 0
    """
    arms = {"p": [1, 1], "actual_p": [0.5, 0.5]}
    start = {"counts": [0, 200, 0]}
    result = run("virtual", rule={"file": write("fickle.py", rule)}, arms=arms, start=start)
    assert result.shares[-1, 0] > 0.3


def test_an_explicit_stop_gives_no_regret_that_it_would_have_to_guess():
    result = run("virtual", **ON_THE_WORSE_ARM, network={"loss": 0.3}, stop_at_consensus=True)
    assert result.summary["turns"] == 0 and result.shares[-1].tolist() == [0, 0, 1]
    assert result.summary["regret"][0] == 0 and set(result.summary["regret"][1:]) == {None}
    assert "no regret for the times after t = 0" in str(result)


@pytest.mark.parametrize("engine", ENGINES)
def test_an_explicit_stop_gives_no_shares_after_a_consensus_that_may_break(engine):
    settings = {"rule": {"name": "ucb"}, "topology": {"n": 5}, "replicates": 3, "report": True}
    result = run(engine, **settings, stop_at_consensus=True, out="run")
    is_simulated = result.times <= result.consensus_times.min()
    assert 1 < is_simulated.sum() < len(is_simulated)
    assert (np.isfinite(result.shares).all(axis=1) == is_simulated).all()
    assert (np.isfinite(result.regret) == is_simulated).all()
    assert (result.frame().drop(columns="time").notna().any(axis=1) == is_simulated).all()
    assert json.loads(Path("run/summary.json").read_text())["shares"][-1] == [None] * 3
    assert "had regret" not in str(result)
    assert "nan" not in swarmrig.compare(result, result).read_text().split("base64")[0]
    assert main(["export", "run"]) == 0
    assert Path("run/export/series.csv").read_text().splitlines()[-1] == "30" + "," * 8


@pytest.mark.long
@pytest.mark.parametrize("engine", ENGINES)
def test_shares_that_an_explicit_stop_froze_are_not_compared_with_the_ode(engine):
    settings = {"rule": {"file": write("noisy.py", CROSS_INHIBITION)}, "topology": {"n": 10}}
    summary = run(engine, **settings, stop_at_consensus=True, report=True).summary
    assert summary["ode"] and summary["gaps"]["chance"] and summary["gaps"]["topology"] is None


@pytest.mark.long
@pytest.mark.parametrize(
    ("engine", "horizon", "replicates"),
    [("kernel", 200, 2000), ("kernel", 1000, 300), ("virtual", 60, 25)],
)
def test_a_noisy_rule_is_timed_to_its_first_consensus(engine, horizon, replicates):
    rule = {"file": write("noisy.py", CROSS_INHIBITION)}
    settings = {"topology": {"n": 100}, "horizon": horizon, "replicates": replicates}
    summary = run(engine, rule=rule, **settings).summary
    assert summary["consensus"][0] == 0
    mean, deviation = 17.6954, 5.442  # from the exact chain
    assert summary["mean_consensus_time"] == pytest.approx(
        mean, abs=4 * deviation / replicates**0.5
    )


@pytest.mark.long
@pytest.mark.parametrize(
    "settings",
    [
        {"rule": {"file": "counting.py"}},
        {"rule": {"file": "noisy.py"}, "network": {"loss": 0.1, "jitter_ms": 100}},
        {"roles": {"liars": 1}, "arms": {"p": [0.9, 0.3, 0.3]}},
    ],
    ids=["memory", "network", "liars"],
)
def test_the_consensus_time_does_not_follow_the_horizon(settings):
    write("noisy.py", CROSS_INHIBITION)
    counting = "def start(me, p):\n        me.turns = 0\n    async def"
    write("counting.py", CROSS_INHIBITION.replace("async def", counting))
    short, long = (
        run("virtual", topology={"n": 12}, horizon=horizon, replicates=4, **settings)
        for horizon in (80, 160)
    )
    assert short.winners.all() and short.winners.tolist() == long.winners.tolist()
    assert short.consensus_times == pytest.approx(long.consensus_times)


def test_a_noisy_consensus_counts_only_after_the_last_fault():
    rule = {"file": write("noisy.py", CROSS_INHIBITION)}
    faults = [{"at": 40, "reboot": [0, 1, 2]}]
    start = {"counts": [0, 12, 0]}
    settings = {"topology": {"n": 12}, "horizon": 90, "replicates": 4, "start": start}
    assert (run("virtual", rule=rule, **settings).consensus_times == 0).all()
    assert (run("virtual", rule=rule, faults=faults, **settings).consensus_times >= 40).all()


@pytest.mark.parametrize("engine", ENGINES)
def test_a_lie_that_wins_for_good_outranks_an_earlier_consensus(engine):
    settings = {"topology": {"n": 5}, "start": {"counts": [0, 5, 0]}, "horizon": 1e4}
    result = run(engine, rule={"name": "voter"}, roles={"liars": 1, "lie": 2}, **settings)
    assert result.winners.tolist() == [2] and 0 < result.consensus_times[0] < 500


@pytest.mark.parametrize("engine", ENGINES)
def test_bandits_that_all_try_the_first_arm_have_not_decided(engine):
    settings = {"topology": {"n": 4}, "arms": {"p": [0.1, 0.9]}, "clock": "periodic"}
    result = run(engine, rule={"name": "ucb"}, horizon=100, **settings)
    assert result.winners.tolist() == [2]


@pytest.mark.parametrize("engine", ENGINES)
def test_turns_at_time_zero_come_after_the_first_sample(engine):
    rule = OWN_RULES["at-once"]
    result = run(engine, rule={"file": write("at_once.py", rule)}, topology={"n": 20}, horizon=2)
    assert result.shares[:2, 0].tolist() == [1, 0]
    start = {"counts": [0, 20, 0]}
    result = run(engine, rule={"file": "at_once.py"}, topology={"n": 20}, horizon=1, start=start)
    assert result.winners.tolist() == [0]
