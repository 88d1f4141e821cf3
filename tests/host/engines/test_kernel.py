"""Means are compared within four standard errors: once in 16,000 seeds a false alarm."""

import os
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from support.reference import LIMIT
from support.running import SWARMRIG, plan_of, run, write
from swarmrig import InputError
from swarmrig.engines.kernel.ideal import Ideal


def distance(first, second, key="shares"):
    """Between two runs' means, in standard errors."""
    errors = np.hypot(first[key + "_margin"], second[key + "_margin"]) / 1.96
    return (abs(np.subtract(first[key], second[key])) / np.maximum(errors, 1e-3)).max()


def test_results_do_not_depend_on_the_workers():
    one, three = (run("kernel", replicates=3000, workers=w).summary for w in (1, 3))
    for key in ("shares", "regret", "consensus", "mean_consensus_time", "turns"):
        assert one[key] == three[key]
    assert run("kernel", replicates=3000, seed=2).summary["shares"] != one["shares"]


def test_a_complete_graph_of_a_million_is_never_stored_and_follows_the_ode():
    result = run("kernel", topology={"n": 10**6}, horizon=10)
    assert result.summary["edges"] == 10**6 * (10**6 - 1) // 2
    assert result.summary["ode_distance"] < 0.005  # chance is about 0.001
    assert not (result.folder / "graph.npz").exists()


def test_a_sparse_graph_lags_the_ode_by_its_known_gap():
    topology = {"kind": "random-regular", "n": 200_000, "degree": 8}
    summary = run("kernel", topology=topology, horizon=5, replicates=10).summary
    assert summary["ode"][-1][1] == pytest.approx(0.742, abs=0.001)
    assert summary["shares"][-1][1] == pytest.approx(0.697, abs=0.004)


RING = {
    "topology": {"kind": "ring", "n": 400},
    "start": {"states": [1] * 200 + [2] * 200},
    "horizon": 2000,
    "sample_every": 250,
}


def test_skipping_idle_robots_gives_the_exact_time_on_a_ring():
    """The block grows at rate 0.8 and shrinks at 0.4: 200 steps take 500 s, of variance 3,750."""
    summary = run("kernel", replicates=4000, **RING).summary
    assert abs(summary["mean_consensus_time"] - 500) < LIMIT * np.sqrt(3750 / 4000)
    assert summary["sd_consensus_time"] == pytest.approx(np.sqrt(3750), rel=0.05)


@pytest.mark.parametrize(
    "settings",
    [
        RING,
        {"topology": {"kind": "geometric", "n": 500, "radius": 0.05}, "horizon": 200},
        {"topology": {"kind": "grid", "n": 900}, "horizon": 60, "rule": {"mu": 0.001}},
    ],
)
def test_skipping_idle_robots_changes_neither_shares_nor_regret_nor_turns(settings):
    plan = plan_of(engine="kernel", **(settings | {"sample_every": settings["horizon"] / 4}))
    restless = replace(plan.absorption, is_absorbing=np.zeros_like(plan.absorption.is_absorbing))
    samples = []
    for variant, purpose in ((plan, "a"), (replace(plan, absorption=restless), "b")):
        series = list(Ideal(variant, plan.times, purpose).replicates(600, 2, lambda s: s))
        values = np.concatenate([np.hstack([s.counts[:, :, 1], s.regret]) for s in series])
        samples.append((values.mean(0), values.var(0) / 600, sum(s.turns for s in series)))
    (mean, variance, turns), (other_mean, other_variance, other_turns) = samples
    assert (abs(mean - other_mean) <= LIMIT * np.sqrt(variance + other_variance)).all()
    assert turns == pytest.approx(other_turns, rel=0.03)


@pytest.mark.long
@pytest.mark.parametrize(
    "settings",
    [
        {"clock": "periodic", "topology": {"kind": "ring", "n": 12}},
        {"topology": {"edges": [[0, 1], [1, 2], [2, 0], [3, 0], [3, 1]], "directed": True}},
        {"topology": {"edges": [[0, 1], [1, 2]], "n": 5}, "rate": 3, "horizon": 4},
        {"topology": {"n": 9}, "arms": {"p": [0.1 * k for k in range(1, 11)]}},
        {"topology": {"n": 6}, "start": {"shares": [0.2, 0.2, 0.6]}},
        {"topology": {"n": 1}},
    ],
)
def test_the_kernel_and_the_robots_agree(settings):
    settings = {"horizon": 12, "sample_every": 2, **settings}
    ideal = run("kernel", replicates=50_000, **settings).summary
    real = run("virtual", replicates=800, **settings).summary
    assert distance(ideal, real) < LIMIT
    assert distance(ideal, real, "regret") < LIMIT
    margin = real["mean_consensus_time_margin"] or np.inf
    assert (
        abs((ideal["mean_consensus_time"] or 0) - (real["mean_consensus_time"] or 0)) < 2 * margin
    )


def test_agreement_from_the_start_is_consensus_at_time_zero():
    for engine in ("kernel", "virtual"):
        summary = run(engine, start={"counts": [0, 0, 200]}).summary
        assert (summary["consensus"], summary["mean_consensus_time"]) == ([0, 0, 1], 0)
        assert summary["regret"][-1] == pytest.approx(30 * 0.4)


@pytest.mark.long
def test_another_process_and_other_parameters_reuse_the_compiled_rule():
    run("kernel")
    settings = ["rule.mu=0.9", "arms.p=[0.1,0.2,0.3]", "topology.kind=ring", "clock=periodic"]
    arguments = ["run", "--engine=kernel", *(f"--set={setting}" for setting in settings)]
    done = subprocess.run(
        SWARMRIG + arguments, env=os.environ | {"NUMBA_DEBUG_CACHE": "1"}, capture_output=True
    )
    assert b"data loaded" in done.stdout and b"data saved" not in done.stdout


def test_a_bad_index_is_an_error_and_leaves_no_folder():
    source = (
        "def start(me, p):\n me.n = [0, 0]\nasync def tick(me, p, world):\n me.n[p.options] = 1"
    )
    with pytest.raises(InputError, match="IndexError"):
        run("kernel", rule={"file": write("rule.py", source)}, out="run")
    assert not Path("run").exists()
