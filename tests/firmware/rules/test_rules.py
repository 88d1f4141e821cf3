"""Every built-in rule on every runtime, and the bandits against published regrets."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import rel_entr

import swarmrig
from support.running import plan_of, run
from swarmrig.analysis.check import compare, runtimes
from swarmrig.analysis.check.kernel import on_kernel
from swarmrig.cli.init import examples
from swarmrig.model.rules.rule import BUILT_IN, find_rule
from swarmrig_robot import bandits

VARIANTS = [(name, {}) for name in BUILT_IN] + [
    ("polling", {"m": 3, "replace": False}),
    ("gosine", {"blocking": True, "uneven": 0.5}),
]
TWENTY_ARMS = {"arms": {"p": [0.9, *np.linspace(0.8, 0.2, 19)]}, "clock": "periodic"}


@pytest.mark.parametrize("name, parameters", VARIANTS)
def test_micropython_keeps_the_same_memory_as_cpython(name, parameters, micropython):
    rule = find_rule(name, None, parameters, options=12)
    snapshots = set()
    for setting in runtimes.settings_to_try(rule, is_batched=False):
        expected = runtimes.on_cpython(rule, setting)
        compare.compare_micropython(rule, setting, expected, micropython)
        assert expected.error is None
        snapshots |= set(map(str, expected.snapshots))
    assert len(snapshots) > 1000


@pytest.mark.long
@pytest.mark.parametrize("name, parameters", VARIANTS)
def test_the_kernel_keeps_the_same_memory_as_cpython(name, parameters):
    """The kernel trusts a built-in rule, and compiles it without the checks that a user's gets."""
    traits = find_rule(name, None, parameters, options=20).traits
    arms = {"p" if traits.pulls else "quality": [0.5] * 20}
    if not (traits.pulls or traits.measures):
        arms = {"count": 20}
    plan = plan_of(engine="kernel", rule={"name": name, **parameters}, arms=arms)
    for setting in runtimes.settings_to_try(plan.rule, plan.is_uniform):
        expected, got = runtimes.on_cpython(plan.rule, setting), on_kernel(plan, setting)
        compare.compare(plan.rule, setting, expected, got, "the kernel")
        assert len(got.snapshots) == setting.turns and len(expected.snapshots) > 300


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_rule_has_an_example_and_runs_over_mqtt_on_both_kinds_of_robot(
    name, micropython, mosquitto
):
    example = examples()["experiment" if name == "best-option" else name][0]
    settings = {"topology": {"n": 6}, "horizon": 30, "pace": 30, "replicates": 1}
    start = {"states": [1, 2] * 3}
    result = swarmrig.run(
        example,
        **settings,
        engine="mqtt",
        robots={"micropython": 3},
        start=start,
        stop_at_consensus=False,
        report=False,
    )
    rows = result.turns()
    assert result.summary["rule"] == name and result.summary["log_gaps"] == 0
    assert set(rows["robot"][rows["event"] == 0]) == set(range(6))


@pytest.mark.long
@pytest.mark.parametrize(
    "rule, published",
    [
        ({"name": "ucb"}, {1000: (274.6, 1.0), 8000: (1143, 5)}),
        ({"name": "gosine"}, {1000: (137.0, 1.1), 8000: (375.5, 2.8)}),
        ({"name": "gosine", "uneven": 0.5}, {1000: (147.4, 3.5), 8000: (393, 14)}),
        ({"name": "aogb"}, {1000: (49.7, 4.3)}),
        ({"name": "kl-ucb"}, {1000: (82.3, 2.1)}),
        ({"name": "thompson"}, {1000: (66.1, 1.8)}),
    ],
)
def test_regret_is_within_a_tenth_or_three_errors_of_the_authors_programs(rule, published):
    settings = {"topology": {"n": 5}, "horizon": max(published), "sample_every": 1000}
    count = 400 if rule["name"] == "aogb" else 60
    regret = run("kernel", rule=rule, replicates=count, **TWENTY_ARMS, **settings).summary["regret"]
    for pulls, (mean, error) in published.items():
        assert abs(regret[pulls // 1000] - mean) <= max(0.1 * mean, 3 * error)


@pytest.mark.long
@pytest.mark.parametrize("name", ["gosine", "social-ucb"])
def test_gossiping_bandits_spread_the_best_arm_with_few_messages(name):
    settings = {"rule": {"name": name}, "topology": {"n": 5}, "horizon": 8000, **TWENTY_ARMS}
    ideal, real = (
        run(e, replicates=n, **settings).summary for e, n in (("kernel", 60), ("virtual", 1))
    )
    assert ideal["shares"][-1][1] > 0.95 and real["asks"] == ideal["asks"] / 60 < 100
    assert real["regret"][-1] == pytest.approx(ideal["regret"][-1], rel=0.3)


def test_the_kl_index_solves_its_equation():
    rng = np.random.default_rng(1)
    for mean, room in zip(
        [0, 0.999, *rng.random(200)], 10 ** rng.uniform(-5, 0.5, 202), strict=True
    ):

        def excess(q, mean=mean, room=room):
            return rel_entr(mean, q) + rel_entr(1 - mean, 1 - q) - room

        exact = brentq(excess, mean + 1e-12, 1 - 1e-16) if excess(1 - 1e-16) > 0 else 1
        assert bandits.kl_index(mean, room) == pytest.approx(exact, abs=1e-4)


def test_a_blocking_robot_stops_asking_a_liar():
    settings = {"topology": {"n": 3}, "roles": {"liars": [2]}, "horizon": 8000, **TWENTY_ARMS}
    trusting, blocking = (
        run("virtual", rule={"name": "gosine", "blocking": blocks}, **settings).turns()
        for blocks in (False, True)
    )
    assert (blocking["asked"] == 2).sum() < (trusting["asked"] == 2).sum() / 2
