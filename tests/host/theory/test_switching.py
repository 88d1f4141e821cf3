"""The written rates of the built-in rules, against the chances that their own code gives."""

import itertools
import math
from types import SimpleNamespace

import numpy as np
import pytest

from support.reference import LIMIT
from support.running import plan_of, run
from swarmrig.model.rules.outcomes import outcomes
from swarmrig.model.rules.rule import BUILT_IN
from swarmrig.theory import predict
from swarmrig.theory.catalogue import switching_rates
from swarmrig.theory.drifts import derived_drift
from swarmrig.theory.mean_field import solve
from swarmrig.theory.statement import Setting

POLLS = [(m, k) for m in range(1, 6) for k in range(1, m + 1)]
UNEVEN_START = {"rule": {"name": "polling", "m": 3, "k": 1}, "topology": {"n": 6}}
UNEVEN_START |= {"start": {"counts": [3, 1, 2]}}


def written_rates(plan, old, heard, degree):
    return switching_rates(Setting.of(plan))(np.array([old]), np.array([heard]), degree)[0]


def opinion_after(plan, old, wait=0.0, **world):
    """One turn of the rule's own code, in a world of the given functions."""
    me = SimpleNamespace(opinion=old, wait=wait)
    with pytest.raises(StopIteration):
        plan.rule.module.tick(me, plan.rule.p, SimpleNamespace(**world)).send(None)
    return me


async def answer(value):
    return value


def test_every_rule_with_written_rates_is_compared_below():
    written = {
        name for name in BUILT_IN if switching_rates(Setting.of(plan_of(rule={"name": name})))
    }
    assert written == {"best-option", "voter", "polling", "weighted-voter"}


@pytest.mark.parametrize("options", [1, 2, 3])
@pytest.mark.parametrize(
    "rule",
    [
        {"name": "best-option", "mu": 0.3},
        {"name": "voter"},
        *({"name": "polling", "m": m, "k": k} for m, k in POLLS),
    ],
    ids=str,
)
def test_the_rates_are_those_derived_from_the_code(rule, options):
    p = [0.7, 0.2, 0.9][:options] if "mu" in rule else []
    plan = plan_of(rule=rule, arms={"p": p} if p else {"count": options})
    shares = np.random.default_rng(options).dirichlet(np.ones(options + 1))
    derived = np.zeros((options + 1, options + 1))
    for old in range(options + 1):
        for way in outcomes(plan.rule, p, old, range(options + 1)):
            if way.opinion != old:
                derived[old, way.opinion] += way.chance * shares[list(way.answers)].prod()
        assert written_rates(plan, old, shares, None) == pytest.approx(derived[old], abs=1e-12)


@pytest.mark.parametrize("m, k", POLLS)
@pytest.mark.parametrize("neighbours", [[1], [0, 1, 2], [1, 1, 2, 2, 3], [0, 1, 1, 2, 2, 2]])
def test_polling_without_replacement_goes_as_its_code_does_over_every_order(neighbours, m, k):
    rule = {"name": "polling", "m": m, "k": k, "replace": False}
    plan, degree = plan_of(rule=rule, arms={"count": 3}), len(neighbours)
    orders = list(itertools.permutations(range(degree), min(m, degree)))
    for old in range(4):
        ends = [
            opinion_after(
                plan,
                old,
                degree=lambda: degree,
                below=lambda _, draws=iter(order): next(draws),  # noqa: B008
                ask_neighbour=lambda neighbour: answer(neighbours[neighbour]),
            ).opinion
            for order in orders
        ]
        counted = np.bincount(ends, minlength=4) / len(orders) * (np.arange(4) != old)
        heard = np.bincount(neighbours, minlength=4) / degree
        assert written_rates(plan, old, heard, degree) == pytest.approx(counted, abs=1e-12)


def test_the_weighted_voter_copies_at_the_rate_that_its_code_waits():
    quality, heard = [2.0, 0.5, 3.0], [0.1, 0.2, 0.3, 0.4]
    plan = plan_of(rule={"name": "weighted-voter"}, arms={"quality": quality})
    world = {"measure": lambda option: answer(quality[option - 1])}
    for old in range(4):
        wait, counted = opinion_after(plan, old, **world).wait, np.zeros(4)
        for other, share in enumerate(heard):
            new = opinion_after(plan, old, wait, ask=lambda n=other: answer(n), **world).opinion
            counted[new] += share / wait * (new != old)
        assert written_rates(plan, old, heard, None) == pytest.approx(counted)


@pytest.mark.parametrize("degree", [None, 1000, 10**6])
@pytest.mark.parametrize("k", [1, 3, 200, 500])
def test_the_largest_poll_of_two_options_is_a_majority_of_the_first_2k_minus_1(k, degree):
    plan = plan_of(rule={"name": "polling", "m": 1000, "k": k, "replace": degree is None})
    size, votes = 2 * k - 1, range(k, 2 * k)
    if degree is None:
        ways, total = [math.comb(size, n) * 12**n * 13 ** (size - n) for n in votes], 25**size
    else:
        first, second = degree * 12 // 25, degree * 13 // 25
        ways = [math.comb(first, n) * math.comb(second, size - n) for n in votes]
        total = math.comb(degree, size)
    chance = sum(ways) / total
    rates = written_rates(plan, 0, [0, 0.48, 0.52], degree)
    assert rates == pytest.approx([0, chance, 1 - chance], abs=1e-9)


@pytest.mark.long
def test_a_poll_that_two_options_can_win_ends_as_runs_do():
    """Within four standard errors: a false alarm once in 16,000 seeds."""
    chance = predict(UNEVEN_START)["Exact chain"].values["chances"][1]
    summary = run("kernel", replicates=200_000, horizon=3000, **UNEVEN_START).summary
    assert abs(summary["consensus"][1] - chance) < LIMIT * math.sqrt(0.25 / 200_000)


def test_a_runs_ode_for_such_a_poll_is_that_of_the_code():
    result = run("kernel", horizon=2, **UNEVEN_START)
    drift = derived_drift(plan_of(**UNEVEN_START).rule, [])
    assert abs(result.ode - solve(drift, np.array([3, 1, 2]) / 6, result.times)).max() < 1e-8
