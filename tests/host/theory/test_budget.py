"""Large experiments get their theory, or are told what was left out. None stalls."""

import subprocess

import numpy as np
import pytest

from support.running import SWARMRIG, run, write
from swarmrig.theory import predict

VOTER = {"name": "voter"}


def random_digraph(n):
    """Three random cycles, so each robot has as many ways in as out, and all masses are equal."""
    rng = np.random.default_rng(1)
    cycles = [rng.permutation(n) for _ in range(3)]
    edges = np.concatenate([np.column_stack([cycle, np.roll(cycle, 1)]) for cycle in cycles])
    arcs, repeats = np.unique(edges, axis=0, return_counts=True)
    return [[*arc, float(weight)] for arc, weight in zip(arcs.tolist(), repeats, strict=True)]


def drifting_path(n, forth, back):
    steps = [[robot, robot + 1, forth] for robot in range(n - 1)]
    return steps + [[robot + 1, robot, back] for robot in range(n - 1)]


def masses(edges, states, options=2):
    topology = {"edges": edges, "directed": True}
    said = predict(rule=VOTER, arms={"count": options}, topology=topology, start={"states": states})
    return said["Stationary mass"]


@pytest.mark.long
def test_the_report_of_voters_on_a_large_random_digraph_is_written():
    write("edges.txt", "\n".join(f"{a} {b}" for a, b, _ in random_digraph(18_000)))
    settings = ["rule.name=voter", "topology.file=edges.txt", "topology.directed=true", "horizon=1"]
    command = [*SWARMRIG, "run", "--engine=kernel", "--out=out", *(f"--set={s}" for s in settings)]
    # Only against a hang, which nothing in the same process could end
    subprocess.run(command, check=True, capture_output=True, timeout=150)
    with open("out/report.html", encoding="utf-8") as page:
        assert "each option are 0.5, 0.5" in page.read()


@pytest.mark.long
def test_the_stationary_mass_of_a_large_random_digraph():
    found = masses(random_digraph(18_000), [1] * 6000 + [2] * 12_000).values["consensus"]
    assert found == pytest.approx([0, 1 / 3, 2 / 3], abs=1e-9)


@pytest.mark.long
@pytest.mark.parametrize("forth, back", [(2.0, 1.0), (1e6, 1e-6), (1.0, 1.0)])
def test_the_stationary_mass_of_a_long_path_whose_masses_differ_past_floating_point(forth, back):
    n, ratio = 5000, back / forth
    found = masses(drifting_path(n, forth, back), [2] * (n - 1) + [1]).values["consensus"]
    assert found[1] == pytest.approx(1 / (ratio ** np.arange(n)).sum(), rel=1e-9)


def test_two_groups_joined_by_the_weakest_links_share_the_mass_by_those_links():
    within = [[a, b, 1e6] for a in range(40) for b in range(40) if a != b and a // 20 == b // 20]
    found = masses([*within, [0, 20, 3e-6], [20, 0, 1e-6]], [1] * 20 + [2] * 20)
    assert found.values["consensus"] == pytest.approx([0, 0.25, 0.75], abs=1e-9)


@pytest.mark.long
def test_a_report_says_what_it_left_out_and_the_command_goes_further():
    settings = {"rule": VOTER, "topology": {"kind": "ring", "n": 1500}, "horizon": 1}
    page = (run("kernel", report=True, **settings).folder / "report.html").read_text("utf-8")
    assert "Left out: the hitting times would take too long" in page
    assert predict(settings)["Coalescence"].values


@pytest.mark.long
@pytest.mark.parametrize(
    "settings, states",
    [
        ({"rule": VOTER, "topology": {"kind": "ring", "n": 12}}, 2**12),
        ({"topology": {"kind": "ring", "n": 8}}, 3**8),
        ({"topology": {"n": 800}}, 801 * 802 // 2),
    ],
)
def test_the_documented_sizes_are_solved(settings, states):
    assert predict(settings)["Exact chain"].values["states"] == states


@pytest.mark.parametrize(
    "settings",
    [
        {"rule": VOTER, "topology": {"n": 10**7}, "arms": {"count": 255}},
        {"rule": VOTER, "topology": {"kind": "path", "n": 3}, "arms": {"count": 255}},
        {"rule": {"name": "polling", "m": 1000, "k": 300}, "arms": {"count": 255}},
        {
            "rule": {"name": "polling", "m": 1000, "k": 501, "replace": False},
            "topology": {"n": 10**5},
        },
    ],
)
def test_a_chain_past_the_budget_is_left_out(settings):
    said = predict(settings)["Exact chain"]
    assert said.text.startswith("Left out") and not said.values and not said.unmet


@pytest.mark.parametrize("options", [2, 3])
def test_a_poll_too_large_for_floating_point_gives_no_false_chance(options):
    rule = {"name": "polling", "m": 1000, "k": 1000}
    said = predict(rule=rule, arms={"count": options}, topology={"n": 6 * options})
    assert not said["Exact chain"].values


def test_the_error_exponent_of_the_largest_poll():
    """Where all m must agree, it is (m - 1) times the divergence of the start from a half."""
    rule = {"name": "polling", "m": 1000, "k": 1000}
    said = predict(rule=rule, start={"counts": [0, 40, 160]})["Error exponent"]
    assert said.values["exponent"] == pytest.approx(999 * (0.2 * np.log(0.4) + 0.8 * np.log(1.6)))
