"""Weights, roles and noisy qualities, on the kernel and the robots. Four errors are allowed."""

import numpy as np
import pytest

from support.reference import LIMIT
from support.running import run
from swarmrig.cli import main
from swarmrig.theory import predict

REPLICATES = {"kernel": 100_000, "virtual": 1500}
engines = pytest.mark.parametrize("engine", REPLICATES)


def is_near(summary, chance):
    error = np.sqrt(chance * (1 - chance) / summary["replicates"])
    return abs(summary["consensus"][1] - chance) < LIMIT * error


@pytest.mark.long
def test_polling_without_replacement():
    settings = {"rule": {"name": "polling", "replace": False}, "topology": {"n": 6}}
    settings |= {"start": {"counts": [0, 2, 4]}, "horizon": 200}
    chance = predict(settings)["Exact chain"].values["chances"][1]
    assert all(
        is_near(run(e, replicates=n, **settings).summary, chance) for e, n in REPLICATES.items()
    )
    settings["rule"]["replace"] = True
    assert not is_near(run("kernel", replicates=100_000, **settings).summary, chance)


@engines
def test_the_voter_on_a_weighted_digraph_wins_by_stationary_mass(engine):
    """Robot 0 copies 1 at rate 4 and 2 at rate 1; 1 copies 2 at 2; 2 copies 0 at 0.5."""
    edges = [[0, 1, 4.0], [0, 2, 1.0], [1, 2, 2.0], [2, 0, 0.5]]
    settings = {"rule": {"name": "voter"}, "topology": {"edges": edges, "directed": True}}
    settings |= {"start": {"states": [1, 1, 2]}, "horizon": 200}
    said = predict(settings)
    assert said["Stationary mass"].values["consensus"][1] == pytest.approx(3 / 13)
    assert said["Exact chain"].values["chances"][1] == pytest.approx(3 / 13)
    summary = run(engine, replicates=REPLICATES[engine], **settings).summary
    assert is_near(summary, 3 / 13)
    error = summary["mean_consensus_time_margin"] / 1.96
    assert (
        abs(summary["mean_consensus_time"] - said["Exact chain"].values["mean_time"])
        < LIMIT * error
    )


@engines
def test_stubborn_robots_hold_the_voter_at_their_ratio(engine):
    start = {"states": [1, 2, 2, 2] + [1] * 6}
    settings = {"rule": {"name": "voter"}, "topology": {"n": 10}, "start": start, "horizon": 30}
    summary = run(engine, replicates=400, roles={"stubborn": [0, 1, 2, 3]}, **settings).summary
    assert abs(summary["shares"][-1][1] - 0.25) < LIMIT * summary["shares_margin"][-1][1] / 1.96
    assert summary["consensus"][0] == 1


@engines
def test_one_stubborn_robot_converts_all_voters(engine):
    roles = {"stubborn": 1, "stubborn_on": 2}
    summary = run(
        engine, rule={"name": "voter"}, topology={"n": 8}, roles=roles, horizon=2000, replicates=20
    ).summary
    assert summary["consensus"] == [0, 0, 1]


@pytest.mark.long
@pytest.mark.parametrize(
    "roles", [{"liars": 3}, {"liars": [0], "lie": 1}, {"stubborn": 4, "stubborn_on": 3}]
)
def test_roles_act_alike_on_the_kernel_and_the_robots(roles):
    settings = {"topology": {"n": 10}, "arms": {"p": [0.3, 0.9, 0.5]}, "roles": roles}
    ideal, real = (
        run(engine, replicates=count, horizon=12, sample_every=4, **settings).summary
        for engine, count in (("kernel", 20_000), ("virtual", 400))
    )
    for key in ("shares", "regret"):
        assert (
            abs(np.subtract(ideal[key], real[key])) <= 2.1 * np.array(real[key + "_margin"]) + 1e-9
        ).all()


def test_a_liar_names_any_arm_but_the_best():
    rows = run(
        "virtual", topology={"n": 5}, arms={"p": [0.3, 0.9, 0.5]}, roles={"liars": [0]}
    ).turns()
    assert set(rows["answer"][rows["asked"] == 0]) == {1, 3}


@pytest.mark.long
@pytest.mark.parametrize("estimates", ["fresh", "equilibrium"])
def test_noisy_qualities_act_alike_on_the_kernel_and_the_robots(estimates):
    arms = {"quality": [2.0, [0.2, 1.8]], "estimates": estimates}
    settings = {"rule": {"name": "weighted-voter"}, "arms": arms, "topology": {"n": 8}}
    settings |= {"start": {"counts": [0, 1, 7]}, "horizon": 500}
    ideal, real = (run(e, replicates=n, **settings).summary for e, n in REPLICATES.items())
    assert is_near(real, ideal["consensus"][1])


@pytest.mark.long
@pytest.mark.parametrize("name", ["voter", "polling", "weighted-voter", "gosine"])
def test_a_healthy_run_of_each_family_gets_no_alarm(name):
    """Each has a false alarm rate of 1% for the verdict and 1% for the audit."""
    result = run("virtual", rule={"name": name}, topology={"n": 100}, report=True)
    assert result.summary["verdict"] == "consistent"
    assert main(["audit", str(result.folder)]) == 0
