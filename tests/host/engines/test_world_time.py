"""What `world.time()` means in a real run."""

import numpy as np
import pytest

from support.running import rows_of, run, write
from swarmrig.cli import main

RULE = """
    async def tick(me, p, world):
        me.opinion = 1 if world.time() < 5 else 2
"""


def run_switching(engine, **settings):
    rule = {"file": write("switch.py", RULE)}
    return run(
        engine, rule=rule, topology={"n": 8}, horizon=10, stop_at_consensus=False, **settings
    )


@pytest.mark.parametrize("clock", ["poisson", "periodic"])
@pytest.mark.parametrize("engine", ["virtual", "kernel"])
def test_time_is_in_model_seconds_whatever_the_rate(engine, clock):
    summary = run_switching(engine, rate=20, clock=clock).summary
    times, switched = np.array(summary["times"]), np.array(summary["shares"])[:, 2]
    assert np.all(switched[times < 5] == 0)
    assert np.all(switched[times >= 6] == 1)


@pytest.mark.parametrize(
    "trouble",
    [
        {"network": {"clock_speed": 0.5}},
        {"network": {"clock_speed": 2, "clock_drift": 0.2}},
        {"faults": [{"at": 3, "reboot": [0]}, {"at": 7, "reboot": [1]}]},
    ],
    ids=["slow", "fast", "reboot"],
)
def test_neither_a_robots_clock_nor_a_reboot_changes_the_time(trouble):
    rows = rows_of(run_switching("virtual", rate=20, **trouble).folder)
    turns = rows[rows["event"] == 0]
    if "faults" in trouble:
        assert set(turns["robot"][turns["life"] > turns["life"].min()]) == {0, 1}
    assert set(turns["opinion"][turns["time"] < 4.99]) == {1}
    assert set(turns["opinion"][turns["time"] > 5.01]) == {2}


@pytest.mark.long
def test_the_check_passes_a_rule_that_divides_by_the_time():
    source = RULE.replace("world.time() < 5", "world.random() < 1 / world.time()")
    assert main(["check", write("cooling.py", source)]) == 0
