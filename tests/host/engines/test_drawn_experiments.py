"""Across drawn experiments, the default stop changes no result, and the engines agree.

Means are compared by Bernstein's inequality, with a variance taken from many kernel replicates.
Each fails by chance at most once in 10^6, and so an experiment about once in 30,000.
`--draws 1000` searches further.
"""

import numpy as np
import pytest

from support.drawing import draw_experiment, draw_trouble
from support.running import run, write

LOG_ODDS = np.log(2e6)
MANY, FEW = 20_000, 300


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("--draws")))


def measures(result):
    """By name: the mean over replicates, their variance, and how far one can be from another."""
    summary, horizon = result.summary, result.times[-1]
    to_variance = summary["replicates"] / 1.96**2
    waited = np.nan_to_num(result.consensus_times, nan=horizon)
    fractions = np.array(summary["consensus"])
    found = {
        "shares": (result.shares, np.square(summary["shares_margin"]) * to_variance, 1),
        "consensus": (fractions, fractions * (1 - fractions), 1),
        "consensus time": (waited.mean(), waited.var(), horizon),
    }
    if result.regret is not None:
        variance = np.square(summary["regret_margin"]) * to_variance
        # Regret has no bound, so its range is taken as six deviations and one wasted pull.
        found["regret"] = (result.regret, variance, 6 * variance**0.5 + 1)
    return found


def differences(reference, other):
    """The names of the measures on which `other` strays from the many replicates of `reference`."""
    per_replicate = 1 / reference.summary["replicates"] + 1 / other.summary["replicates"]
    names = []
    for name, (mean, variance, span) in measures(reference).items():
        slack = LOG_ODDS * per_replicate
        if np.any(
            abs(measures(other)[name][0] - mean) > (2 * variance * slack) ** 0.5 + span * slack
        ):
            names.append(name)
    return names


def changes_by_the_stop(experiment):
    """On `virtual` a seed fixes the whole course, so the stop must leave it exactly as it was."""
    by_default, to_the_end = (
        run("virtual", **experiment, replicates=6, stop_at_consensus=stop) for stop in (None, False)
    )
    names = ["shares", "winners", "consensus_times"]
    if experiment.get("network") or experiment.get("faults"):
        names.append("regret")  # otherwise its mean is filled in, which the next test checks
    return [
        name
        for name in names
        if getattr(to_the_end, name) is not None
        and not np.allclose(getattr(by_default, name), getattr(to_the_end, name), equal_nan=True)
    ]


@pytest.mark.long
def test_the_default_stop_changes_nothing_under_faults_and_loss(seed):
    experiment = draw_experiment(seed)
    experiment |= draw_trouble(experiment)
    assert not changes_by_the_stop(experiment), experiment


@pytest.mark.long
def test_both_engines_give_by_default_what_a_run_to_the_horizon_gives(seed):
    experiment = draw_experiment(seed)
    to_the_end = run("kernel", **experiment, replicates=MANY, stop_at_consensus=False)
    for engine, replicates in ("kernel", MANY), ("virtual", FEW):
        by_default = run(engine, **experiment | {"seed": seed + 1}, replicates=replicates)
        assert not differences(to_the_end, by_default), (engine, experiment)


def test_a_stop_that_comes_too_soon_is_found():
    false_promise = """
        CONSENSUS_LASTS = True
        def start(me, p):
            me.turns = 0
        async def tick(me, p, world):
            me.turns += 1
            me.opinion = await world.ask() or 1 if me.turns % 9 else 2
    """
    rule = {"file": write("false_promise.py", false_promise)}
    assert "shares" in changes_by_the_stop({"rule": rule, "topology": {"n": 3}})


@pytest.mark.long
@pytest.mark.parametrize("planted", [{"network": {"clock_speed": 0.7}}, {"rule": {"mu": 0.4}}])
def test_an_engine_that_strays_is_found(planted):
    experiment = {"topology": {"n": 6}, "horizon": 8}
    ideal = run("kernel", **experiment, replicates=MANY)
    assert "shares" in differences(ideal, run("virtual", **experiment, **planted, replicates=FEW))
