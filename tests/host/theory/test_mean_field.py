import numpy as np
import pytest

from support import reference
from support.running import plan_of, run, write
from swarmrig.cli import main
from swarmrig.errors import SwarmrigError
from swarmrig.theory.drifts import best_option_drift, derived_drift
from swarmrig.theory.mean_field import mean_field


def test_the_ode_matches_the_reference():
    shares, _ = mean_field(plan_of(sample_every=1))
    assert abs(shares[reference.FIGURE_1_TIMES] - reference.FIGURE_1_ODE).max() < 1e-6


def test_a_faster_clock_only_rescales_time():
    shares, _ = mean_field(plan_of(sample_every=0.5, rate=2))
    assert abs(shares[reference.FIGURE_1_TIMES] - reference.FIGURE_1_ODE).max() < 1e-6


@pytest.mark.parametrize("p, mu", [([0.8, 0.4], 0.2), ([0.1, 0.9, 0.5, 1.0], 0.7), ([0.3], 0.0)])
def test_the_drift_derived_from_the_rules_code_is_equations_6_and_7(p, mu):
    derived = derived_drift(plan_of(arms={"p": p}, rule={"mu": mu}).rule, p)
    for shares in np.random.default_rng(1).dirichlet(np.ones(len(p) + 1), 20):
        assert derived(shares) == pytest.approx(best_option_drift(p, mu)(shares), abs=1e-12)


def test_a_rule_that_asks_twice_gets_its_cubic_drift():
    rule = write(
        "two.py",
        """
        async def tick(me, p, world):
            first = await world.ask()
            if first == await world.ask():
                me.opinion = first
        """,
    )
    drift = derived_drift(plan_of(rule={"file": rule}).rule, [])
    assert drift(np.array([0, 0.4, 0.6]))[1] == pytest.approx(0.6 * 0.4**2 - 0.4 * 0.6**2)


@pytest.mark.parametrize(
    "source, reason",
    [
        ("def start(me, p):\n me.n = 0\nasync def tick(me, p, world):\n me.n += 1", "remembers"),
        ("async def tick(me, p, world):\n me.opinion = int(world.random() ** 2 * 2)", "random()"),
    ],
)
def test_a_rule_with_no_mean_field_says_why(source, reason):
    shares, why = mean_field(plan_of(rule={"file": write("rule.py", source)}))
    assert shares is None and reason in why


DECIDED_ONLY = """
    UNDECIDED = False
    async def tick(me, p, world):
        heard = await world.ask()
        if await world.pull(heard):
            me.opinion = heard
"""


@pytest.mark.parametrize("engine", ["kernel", "virtual"])
def test_a_rule_that_starts_decided_need_not_cope_with_undecided_robots(engine):
    settings = {"rule": {"file": write("rule.py", DECIDED_ONLY)}, "horizon": 2}
    summary = run(engine, **settings).summary
    # On arms that pay 0.8 and 0.4, the first one's share is logistic at their difference.
    assert summary["ode"][-1][1] == pytest.approx(1 / (1 + np.exp(-0.4 * 2)), abs=1e-6)
    with pytest.raises(SwarmrigError, match="needs an arm from 1 to"):
        run(engine, **settings, start={"counts": [200, 0, 0]})


def test_a_swarm_in_which_the_rule_would_fail_has_no_mean_field():
    rule = {"file": write("rule.py", DECIDED_ONLY)}
    shares, why = mean_field(plan_of(rule=rule, start={"counts": [100, 50, 50]}))
    assert shares is None and "undecided" in why


def test_check_gives_no_undecided_neighbour_to_a_rule_that_starts_decided():
    assert main(["check", write("rule.py", DECIDED_ONLY)]) == 0


TWO_DRAWS = """
    UNDECIDED = False
    async def tick(me, p, world):
        a, b = 1 + world.below(p.options), 1 + world.below(p.options)
        me.opinion = max(a, b, await world.ask())
"""
LONG_LOOPS = """
    UNDECIDED = False
    async def tick(me, p, world):
        total = 0
        for a in range(p.options):
            for b in range(p.options):
                total += a * b
        me.opinion = await world.ask() or total % 2 + 1
"""


@pytest.mark.long
@pytest.mark.parametrize("source", [TWO_DRAWS, LONG_LOOPS], ids=["many paths", "long loops"])
def test_a_derivation_past_the_budget_is_left_out_and_not_tried_again(source, monkeypatch):
    monkeypatch.setenv("SWARMRIG_CACHE", "cache")
    plan = plan_of(rule={"file": write("costly.py", source)}, arms={"count": 255})
    first = mean_field(plan)
    assert first == (None, "none can be derived from the rule: it would take too long")
    monkeypatch.delattr(plan.rule.module, "tick")
    assert mean_field(plan) == first


@pytest.mark.long
def test_an_ode_that_circles_for_ever_is_left_out_of_a_very_long_run():
    cyclic = """
        UNDECIDED = False
        async def tick(me, p, world):
            if await world.ask() == me.opinion % 3 + 1:
                me.opinion = me.opinion % 3 + 1
    """
    settings = {"arms": {"count": 3}, "start": {"counts": [0, 100, 50, 50]}}
    rule = {"file": write("cyclic.py", cyclic)}
    assert mean_field(plan_of(rule=rule, horizon=300, **settings))[0] is not None
    assert "too long" in mean_field(plan_of(rule=rule, horizon=1e7, **settings))[1]
