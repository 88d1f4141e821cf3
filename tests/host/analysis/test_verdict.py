"""benchmarks/verdict.py measures the error rates on many more runs."""

import numpy as np
import pytest

from support.running import plan_of, run
from swarmrig.analysis.reading import read_run
from swarmrig.analysis.verdict.band import draw_band
from swarmrig.analysis.verdict.evidence import reward_ps, turn_rate_p
from swarmrig.analysis.verdict.ideal_runs import IdealRuns
from swarmrig.analysis.verdict.verdict import judge
from swarmrig.engines.kernel.ideal import Ideal
from swarmrig.engines.planning import plan_run
from swarmrig.record.folder import open_folder


def verdict_of(engine="virtual", declared=None, **settings):
    folder = open_folder(run(engine, **settings).folder)
    plan = declared or plan_run(folder.experiment)
    return judge(plan, folder, read_run(folder), workers=2)


@pytest.mark.long
def test_healthy_runs_are_consistent():
    """At a false alarm rate of 1%, three alarms in 30 runs come once in 300 seeds."""
    kinds = ["complete", "ring", "star", "torus", "scale-free", "cliques"] * 5
    words = [verdict_of(seed=n, topology={"kind": k, "n": 100}).word for n, k in enumerate(kinds)]
    assert words.count("consistent") >= 28


@pytest.mark.parametrize(
    "fault, cause",
    [
        ({"network": {"clock_speed": 0.7}}, "of the turns that their rate implies"),
        ({"network": {"latency_ms": 200}}, "of the turns that their rate implies"),
        ({"arms": {"actual_p": [0.6, 0.4]}}, "where 0.8 was declared"),
    ],
)
def test_a_fault_is_caught_and_named(fault, cause):
    verdict = verdict_of(topology={"n": 600}, **fault)
    assert verdict.word == "inconsistent" and verdict.p_value <= 0.01 and cause in verdict.sentence


@pytest.mark.long
@pytest.mark.parametrize("robots, replicates", [(600, 1), (50, 40)])
def test_robots_that_follow_another_rule_leave_the_band(robots, replicates):
    settings = {"topology": {"n": robots}, "replicates": replicates}
    verdict = verdict_of(declared=plan_of(**settings), rule={"mu": 0.5}, **settings)
    assert verdict.word == "inconsistent" and "leave the band" in verdict.sentence


def test_the_topologys_gap_is_no_fault():
    verdict = verdict_of(topology={"kind": "ring", "n": 600})
    assert verdict.word == "consistent"
    assert verdict.topology_gap > 2 * verdict.chance > 2 * verdict.run_gap


def test_a_tiny_run_is_too_small_to_tell():
    verdict = verdict_of(topology={"n": 4})
    assert verdict.word is None and "too small to tell" in verdict.sentence


def test_a_kernel_run_is_itself_the_ideal_model():
    verdict = verdict_of("kernel")
    assert (verdict.word, verdict.p_value) == (None, None) and "itself" in verdict.sentence


def test_the_band_holds_whole_ideal_runs_at_its_level():
    plan = plan_of()
    series = Ideal(plan, plan.times, "test").replicates(20_000, 2, lambda s: s.counts / 200)
    runs = np.concatenate(list(series))
    band = draw_band(IdealRuns(plan, 3000, workers=2), runs[0])
    outside = ((runs < band.low - 1e-9) | (runs > band.high + 1e-9)).any(axis=(1, 2))
    # The edge is the 10th of 2,000 ranks, which falls outside these bounds once in 1,000 seeds.
    assert 0.001 < outside.mean() < 0.013


def test_the_count_tests_survive_stopping_at_the_worst_moment():
    """Each is valid at 5% even for the least p-value along a path; 4 standard errors allowed."""
    rng, steps = np.random.default_rng(1), np.arange(1, 301)
    rewards = rng.binomial(1, 0.8, (1000, 300)).cumsum(axis=1)
    turns = rng.poisson(0.95, (1000, 300)).cumsum(axis=1)
    assert (reward_ps(rewards, steps, np.array(0.8)).min(axis=1) < 0.05).mean() < 0.078
    assert (np.vectorize(turn_rate_p)(turns, steps).min(axis=1) < 0.05).mean() < 0.078
    assert (reward_ps(rewards, steps, np.array(0.6)).min(axis=1) < 0.05).mean() > 0.99


@pytest.mark.parametrize("sampling", [{}, {"sample_every": 1000}])
def test_a_generous_horizon_hides_nothing(sampling):
    faults = [{"at": 20, "reboot": list(range(200))}]
    verdict = verdict_of(horizon=5000, faults=faults, **sampling)
    assert verdict.word == "inconsistent" and verdict.run_gap > 0.9
    assert verdict.times[-1] < 200
