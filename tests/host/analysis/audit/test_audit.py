"""benchmarks/audit.py measures the error rates on many more runs."""

import json

import pytest

from support import bugs
from support.bugs import CULPRIT, TWIN
from support.running import run
from swarmrig.analysis.audit.audit import audit
from swarmrig.cli import main
from swarmrig.record.folder import open_folder

LONG = {"horizon": 80, "stop_at_consensus": False, "workers": 1}


def audited(engine="virtual", **settings):
    return audit(open_folder(run(engine, **settings).folder))


@pytest.mark.parametrize("network", [{}, {"latency_ms": 5, "jitter_ms": 5, "loss": 0.01}])
@pytest.mark.parametrize(
    "plant, check, settings",
    [
        (bugs.fast_clock, "wake rate", {}),
        (bugs.fast_clock, "wake rate", {"rule": {"name": "weighted-voter"}, "horizon": 160}),
        (bugs.even_clock, "wake spacing", {}),
        (bugs.same_neighbour, "choice of neighbours", {}),
        (bugs.same_neighbour, "choice of neighbours", {"topology": {"kind": "ring"}}),
        (bugs.explores_too_much, "exploration", {"arms": {"p": [0.02, 0.01]}}),
        (bugs.adopts_on_no_reward, "adoption", {"arms": {"p": [0.6, 0.55]}}),
        (bugs.lies, "answers", {}),
    ],
)
def test_the_faulty_robot_is_named_among_200(plant, check, settings, network, monkeypatch):
    plant(monkeypatch)
    findings = audited(**(LONG | settings), network=network)["findings"]
    assert {finding["robot"] for finding in findings} == {CULPRIT}
    assert check in {finding["check"] for finding in findings}


def test_robots_that_share_a_seed_are_named_as_a_pair(monkeypatch, capsys):
    bugs.shares_a_seed(monkeypatch)
    folder = str(run("virtual", network={"jitter_ms": 5}).folder)
    assert main(["audit", folder]) == 1
    assert (
        f"Robot {CULPRIT}, shared stream: it wakes in step with robot {TWIN}."
        in capsys.readouterr().out
    )
    assert main(["audit", folder, "--json"]) == 1
    assert {f["robot"] for f in json.loads(capsys.readouterr().out)["findings"]} == {CULPRIT, TWIN}


@pytest.mark.parametrize("rule", ["best-option", "weighted-voter"])
def test_robots_that_die_just_before_the_end_are_named(rule):
    faults = [{"at": 29.5, "crash": list(range(20))}]
    findings = audited(rule={"name": rule}, topology={"n": 30}, faults=faults)["findings"]
    assert {finding["robot"] for finding in findings} == set(range(20))


def test_a_liar_is_named_however_heavy_the_edges(monkeypatch):
    bugs.lies(monkeypatch)
    edges = [[robot, (robot + 1) % 30, 1e5] for robot in range(30)]
    settings = {"rule": {"name": "voter"}, "topology": {"edges": edges}, "horizon": 4e-4}
    findings = audited(**settings, stop_at_consensus=False)["findings"]
    assert [(finding["robot"], finding["check"]) for finding in findings] == [(CULPRIT, "answers")]


@pytest.mark.long
def test_healthy_runs_pass():
    """At a false alarm rate of 1%, three alarms in 42 runs come once in 110 seeds."""
    cases = [
        {},
        {"topology": {"kind": "star", "n": 5}, "replicates": 100},
        {"topology": {"kind": "geometric", "radius": 0.08}, "rate": 3, "horizon": 10},
        {"clock": "periodic", "network": {"latency_ms": 3}},
        {"network": {"latency_ms": 20, "jitter_ms": 20, "loss": 0.05, "duplicate": 0.1}},
        {"arms": {"actual_p": [0.5, 0.5]}, "faults": [{"at": 3, "reboot": [1, 2]}]},
        {
            "rule": {"name": "weighted-voter"},
            "arms": {"quality": [[0.5, 3.5], 1.0]},
            "network": {"latency_ms": 20, "loss": 0.05},
        },
    ]
    alarms = [audited(seed=seed, **case)["findings"] for seed in range(6) for case in cases]
    assert sum(map(bool, alarms)) <= 2, [alarm[:2] for alarm in alarms if alarm]


@pytest.mark.long
def test_estimates_cover_the_truth():
    """Twice the 95% interval: a false alarm once in 3,000 seeds."""
    settings = {"rate": 2, "rule": {"mu": 0.4}, "topology": {"n": 1000}}
    estimates = audited(**settings, arms={"p": [0.8, 0.4], "actual_p": [0.7, 0.5]})["estimates"]
    for name, truth in {"rate": 2, "mu": 0.4, "p1": 0.7, "p2": 0.5}.items():
        low, high = estimates[name]["interval"]
        assert abs(estimates[name]["value"] - truth) < high - low < 0.1


def test_a_clean_audit_exits_with_0_and_a_kernel_run_is_refused(capsys):
    assert main(["audit", str(run("virtual").folder)]) == 0
    assert "None of 200 robots at fault" in capsys.readouterr().out
    assert main(["audit", str(run("kernel").folder)]) == 2


def test_a_hub_that_misses_most_of_its_wakes_to_a_slow_network_is_not_blamed():
    star = {"edges": [[0, leaf, 5] for leaf in range(1, 21)]}
    network = {"loss": 0.1, "timeout_ms": 1000}
    settings = {"horizon": 5, "replicates": 10, "stop_at_consensus": False}
    assert not audited(topology=star, network=network, **settings)["findings"]
