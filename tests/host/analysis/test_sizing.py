"""`--sure`, against exact chances and direct runs."""

import json

import numpy as np
import pytest

from support.running import run
from swarmrig.analysis.intervals import grouped_fraction_interval
from swarmrig.analysis.sizing import size_swarm
from swarmrig.cli import main
from swarmrig.theory import ideal_plan, predict


def sizing(capsys, sure, *settings):
    options = [f"--set={setting}" for setting in ("seed=1", *settings)]
    assert main(["theory", *options, f"--sure={sure}", "--json"]) == 0
    return json.loads(capsys.readouterr().out)["Sizing"]["values"]


def exact_chance(n, **settings):
    return predict(topology={"n": n}, **settings)["Exact chain"].values["chances"][1]


def test_the_search_brackets_the_exact_smallest_swarm():
    """Its interval is 95%."""
    fewest = next(n for n in range(2, 40) if exact_chance(n) >= 0.95)
    found = size_swarm(ideal_plan(seed=1), 0.95)
    assert (
        found.robots_interval[0] <= fewest <= found.robots_interval[1] == found.robots < fewest + 3
    )
    settings = {"topology": {"n": found.robots}, "horizon": found.time, "replicates": 20_000}
    assert run("kernel", **settings).summary["consensus"][1] == pytest.approx(0.95, abs=0.02)


def test_the_search_says_so_when_more_robots_do_not_help():
    found = size_swarm(
        ideal_plan(seed=1, rule={"name": "voter"}, start={"counts": [0, 160, 40]}), 0.95
    )
    assert not found.is_reached and found.chance == pytest.approx(0.8, abs=0.04)


@pytest.mark.long
def test_a_geometric_swarm_is_sized_with_each_sizes_own_radius_and_many_graphs(capsys):
    """Against direct runs, within four standard errors: a false alarm once in 5,000 seeds."""
    found = sizing(capsys, 0.75, "topology.kind=geometric")
    fewest, enough = found["robots_interval"]
    assert fewest <= enough == found["robots"]

    def chance(n, seed, replicates):
        settings = {"topology": {"kind": "geometric", "n": n}, "horizon": 300, "sample_every": 300}
        return run("kernel", seed=seed, replicates=replicates, **settings).summary["consensus"][1]

    assert chance(fewest, 1, 5000) > 0.75 - 0.05
    chances = [chance(found["robots"], seed, 20) for seed in range(60)]
    error = np.hypot(np.std(chances) / np.sqrt(60), 0.015)
    assert np.mean(chances) == pytest.approx(found["chance"], abs=4 * error)
    assert 0.75 < found["chance"] < 0.83 and found["robots"] < 40


@pytest.mark.long
def test_a_random_graph_that_is_often_in_pieces_is_not_sized_by_one_draw(capsys):
    """The swarm fails just when some piece starts all undecided: 8% of swarms of three, 5.1% of
    four and 3.2% of five. For a target of 4.2%, a right search misses under once in 1,000 seeds."""
    start = ["rule.mu=0", "arms.p=[1]", "start.shares=[0.1, 0.9]"]
    found = sizing(capsys, 0.958, "topology.kind=erdos-renyi", "topology.p=0.5", *start)
    assert found["robots_interval"][0] <= 5 <= found["robots"] <= 7


@pytest.mark.long
def test_the_default_degree_follows_the_size_and_a_given_one_stays(capsys):
    assert sizing(capsys, 0.7, "topology.kind=random-regular")["robots"] < 9
    assert sizing(capsys, 0.7, "topology.kind=random-regular", "topology.degree=12")["robots"] == 13


def test_a_given_width_stays(capsys):
    assert sizing(capsys, 0.7, "topology.kind=grid", "topology.width=25")["robots"] == 25


@pytest.mark.long
@pytest.mark.parametrize("sure", [0.83, 0.92])
def test_the_default_start_is_the_even_split_that_a_run_of_that_size_gets(sure, capsys):
    """An odd swarm has one more robot on the better option, so the chance does not rise evenly."""
    rule = {"name": "weighted-voter"}
    fewest = next(n for n in range(2, 20) if exact_chance(n, rule=rule) >= sure)
    low, high = sizing(capsys, sure, "rule.name=weighted-voter")["robots_interval"]
    assert low <= fewest <= high <= fewest + 1


@pytest.mark.long
def test_the_search_does_not_depend_on_the_runs_stop(capsys):
    assert sizing(capsys, 0.8, "stop_at_consensus=false") == sizing(capsys, 0.8)


def test_a_rule_whose_consensus_does_not_last_is_refused_even_if_runs_stop_there(capsys):
    assert main(["theory", "--set=rule.name=ucb", "--set=stop_at_consensus=true", "--sure=.9"]) == 2
    assert "consensus lasts" in capsys.readouterr().err


@pytest.mark.parametrize("bad_graphs", [0, 0.003, 0.02, 0.05])
def test_the_interval_covers_the_chance_when_some_graphs_always_fail(bad_graphs):
    """It should miss at most 5% of 1,000 samples. 7% is three standard errors above that."""
    rng, misses = np.random.default_rng(1), 0
    for _ in range(1000):
        chances = np.where(rng.random((400, 1)) < bad_graphs, 0, 0.95 / (1 - bad_graphs))
        low, high = grouped_fraction_interval(rng.random((400, 5)) < chances)
        misses += not low <= 0.95 <= high
    assert misses <= 70
