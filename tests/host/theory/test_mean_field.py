import numpy as np
import pytest

from support import reference
from support.running import plan_of, write
from swarmrig.theory.mean_field import best_option_drift, derived_drift, mean_field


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
