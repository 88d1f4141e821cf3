import json

import networkx
import numpy as np
import pytest

from support import reference
from support.running import plan_of, run
from swarmrig.cli import main
from swarmrig.theory import expansion, predict
from swarmrig.theory.best_option import second_curve
from swarmrig.theory.cascade import cascade
from swarmrig.theory.drifts import best_option_drift, derived_drift
from swarmrig.theory.mean_field import mean_field, solve
from swarmrig.theory.polling import error_exponent
from swarmrig.theory.statement import Setting
from swarmrig.theory.voter import coalescence
from swarmrig.theory.weighted_voter import extinction

WEIGHTED = {"name": "weighted-voter"}


def said(name, **settings):
    (statement,) = [
        s for key, s in predict({"seed": 1, **settings}).items() if key.startswith(name)
    ]
    return statement


@pytest.mark.parametrize("name", [*reference.CASES, "Figure 1"])
def test_the_exact_chain_matches_the_reference(name):
    case = reference.CASES.get(name, reference.FIGURE_1)
    exact = said("Exact chain", **case.settings).values
    found = [exact["chances"][1], exact["mean_time"], exact["sd_time"]]
    assert found == pytest.approx(case[1:], abs=1e-7)


def test_the_values_for_polling():
    exponents = [error_exponent(m, k, 0.4) for m, k in ((2, 2), (3, 2), (3, 3))]
    assert exponents == pytest.approx([0.020136, 0.010119, 0.040271], abs=1e-6)
    settings = {"topology": {"n": 100}, "start": {"counts": [0, 40, 60]}}
    exact = said("Exact chain", rule={"name": "polling", "replace": False}, **settings)
    assert exact.values["chances"][1] == pytest.approx(0.0208647, abs=1e-7)


@pytest.mark.parametrize("rule", [{"name": "polling", "m": 3, "k": 2}, {"name": "voter"}])
def test_the_separately_written_mean_field_is_that_of_the_rules_code(rule):
    plan = plan_of(rule=rule, arms={"count": 3}, start={"shares": [0.1, 0.2, 0.3, 0.4]}, horizon=4)
    derived = solve(derived_drift(plan.rule, []), np.array([0.1, 0.2, 0.3, 0.4]), plan.times)
    assert abs(mean_field(plan)[0] - derived).max() < 1e-8


@pytest.mark.parametrize(
    "good, bad, settled, fresh",
    [
        ([2], [1], 0.5, 0.5),
        ([0.5, 3.5], [1], 0.6505, 0.6505),
        ([2], [0.2, 1.8], 0.5, 0.3707),
        ([0.5, 3.5], [0.2, 1.8], 0.6505, 0.5373),
    ],
)
def test_the_branching_table(good, bad, settled, fresh):
    found = [extinction(good, bad, is_fresh) for is_fresh in (False, True)]
    assert found == pytest.approx([settled, fresh], abs=1e-4)


def test_the_weighted_voters_time_passes_the_slides_bound_and_not_the_corrected_one():
    settings = {"rule": WEIGHTED, "arms": {"quality": [1.1, 1]}, "topology": {"n": 1000}}
    assert said("Exact chain", **settings).values["mean_time"] == pytest.approx(56.25, abs=0.01)
    assert said("Time", **settings).values["mean_time_at_most"] > 56.25


def test_theorem_4_8s_second_bound_is_false_from_a_worse_arm_and_is_not_offered():
    p, start = [0.94, 0.91], [0.2, 0, 0.8]
    times = np.array([0, 52.0])
    assert second_curve(times, 0.19, 0.2, 0.08, p)[1] == pytest.approx(0.176, abs=0.001)
    assert solve(best_option_drift(p, 0.08), np.array(start), times)[1, 1] == pytest.approx(
        0.045, abs=0.001
    )
    assert said("Theorem 4.8", arms={"p": p}, start={"shares": start}).unmet


@pytest.mark.long
@pytest.mark.parametrize("seed", range(25))
def test_every_bound_that_is_offered_is_true(seed):
    rng = np.random.default_rng(seed)
    kind = str(rng.choice(["complete", "ring", "star", "path", "torus"]))
    topology, p = {"kind": kind, "n": 6}, rng.uniform(0.05, 1, 2).tolist()
    shares = rng.dirichlet([1, 1, 1])
    start = [{}, {"shares": shares}, {"states": rng.integers(3, size=6)}][seed % 3]
    settings = {
        "topology": topology,
        "arms": {"p": p},
        "rule": {"mu": rng.random()},
        "start": start,
    }
    exact, bound = said("Exact", **settings).values, said("Theorem 4.1", **settings).values
    assert exact["chances"][1 + np.argmax(p)] >= bound.get("chance_at_least", 0) - 1e-9
    curve = said("Theorem 4.8", **settings).values.get("share_at_least", 0)
    assert (mean_field(plan_of(**settings))[0][:, 1 + np.argmax(p)] >= np.array(curve) - 1e-8).all()

    settings = {"topology": topology, "start": {"states": [1, 2, *rng.integers(1, 3, 4)]}}
    voter = predict(settings, rule={"name": "voter"})
    exact = voter["Exact chain"].values
    assert exact["chances"] == pytest.approx(voter["Stationary mass"].values["consensus"])
    assert exact["mean_time"] <= voter["Coalescence"].values["mean_time_at_most"]
    weighted = predict(settings, rule=WEIGHTED, arms={"quality": [rng.uniform(1.1, 8), 1]})
    exact, fixation = weighted["Exact chain"].values, weighted["Fixation"].values
    assert exact["chances"][2] == pytest.approx(fixation.get("chance_worse", exact["chances"][2]))
    assert exact["chances"][2] <= fixation.get("chance_worse_at_most", 1)
    assert exact["mean_time"] <= weighted["Time"].values.get("mean_time_at_most", np.inf)


@pytest.mark.long
def test_a_bound_whose_assumption_fails_names_it_and_gives_no_number():
    statement = said("Theorem 4.1", topology={"kind": "star", "n": 8})
    assert statement.unmet == ["a regular graph"] and not statement.values
    assert said("Theorem 4.5").values["vacuous"]
    assert "Poisson clocks" in said("Exact chain", clock="periodic").text


def test_coalescence_is_exact_when_small_and_bounded_when_not():
    def time(**topology):
        return said("Coalescence", rule={"name": "voter"}, topology=topology).values[
            "mean_time_at_most"
        ]

    assert time(kind="cliques", n=7, size=7) == pytest.approx(time(n=7)) == pytest.approx(36 / 7)
    exact = time(kind="ring", n=10)
    ring = Setting.of(plan_of(rule={"name": "voter"}, topology={"kind": "ring", "n": 10}))
    bound = coalescence(ring, exact_up_to=0).values["mean_time_at_most"]
    assert exact < bound == pytest.approx(np.e * (np.log(10) + 2) * 25)


@pytest.mark.parametrize("kind", ["ring", "star", "grid", "scale-free"])
def test_expansion_is_exact_when_small_and_its_bounds_hold(kind):
    graph = plan_of(topology={"kind": kind, "n": 10}).graph
    other = networkx.from_scipy_sparse_array(expansion.adjacency(graph))
    sets = [[n for n in other if mask >> n & 1] for mask in range(1, 512)]
    eta, phi = (
        min(f(other, s) for s in sets) for f in (networkx.edge_expansion, networkx.conductance)
    )
    exact = expansion.expansion(graph)
    assert [*exact.isoperimetric, *exact.conductance] == pytest.approx([eta, eta, phi, phi])
    bounds = expansion.expansion(graph, exact_up_to=0)
    assert 0 < bounds.isoperimetric[0] <= eta <= bounds.isoperimetric[1]
    assert 0 < bounds.conductance[0] <= phi <= bounds.conductance[1]


def test_lai_robbins_alone_and_pooled():
    settings = {"rule": {"name": "kl-ucb"}, "arms": {"p": [0.5, 0.25]}, "topology": {"n": 10}}
    coefficient = 0.25 / (0.25 * np.log(0.5) + 0.75 * np.log(1.5))
    assert said("Lai-Robbins, alone", **settings).values["regret"] == pytest.approx(
        coefficient * np.log(30)
    )
    assert said("Lai-Robbins, pooled", **settings).values["regret"] == pytest.approx(
        coefficient * np.log(300) / 10
    )


@pytest.mark.parametrize("view", [None, 0, 1, 4])
def test_social_learning_is_simulated_as_it_is_solved(view):
    """Within 4.5 standard errors at each of 60 agents: a false alarm once in 2,500 seeds."""
    result = cascade(0.6, 60, view)
    assert abs(np.subtract(result.exact, result.simulated)).max() < 4.5 * 0.5 / np.sqrt(20_000)
    assert result.exact[:2] == pytest.approx([0.6, 0.6]) and result.exact[-1] < 0.8
    if view is None:
        assert result.exact[-1] == pytest.approx(result.right_cascade) == pytest.approx(0.36 / 0.52)


def test_the_command_prints_json_and_reports_have_the_theory(capsys):
    assert main(["theory", "--set=topology.kind=ring", "--sure=0.9", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["Sizing"]["values"]["is_reached"] and printed["Graph"]["values"]["regular"]
    page = (run("kernel", report=True).folder / "report.html").read_text("utf-8")
    assert "mean time of 13.7462" in page


@pytest.mark.parametrize(
    "name, settings, assumption",
    [
        ("Error", {"rule": {"name": "polling", "m": 5}, "start": {"counts": [0, 80, 120]}}, "grow"),
        ("Error", {"rule": {"name": "polling"}}, "uneven"),
        ("Lai", {"rule": {"name": "gosine"}, "roles": {"stubborn": 1}}, "stubborn"),
        ("Leading", {"rule": {"name": "gosine"}, "topology": {"kind": "cliques"}}, "advice"),
        ("Leading", {"rule": {"name": "ucb", "alpha": 0}}, "alpha"),
        ("Theorem 4.8", {"topology": {"edges": [[0, 1, 0.01]]}}, "weights"),
    ],
)
def test_nothing_is_predicted_where_it_would_be_false(name, settings, assumption):
    statement = said(name, **settings)
    assert assumption in statement.text and not statement.values


def test_a_chain_too_slow_for_floating_point_is_not_solved():
    assert not said("Exact", rule={"name": "polling", "m": 10}).values


def test_gosine_with_two_arms_plays_both_as_ucb_does():
    gosine, ucb = (said("Leading", rule={"name": name}).values for name in ("gosine", "ucb"))
    assert gosine == ucb
