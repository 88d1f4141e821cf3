"""Each exact statement and bound that `predict` makes of a drawn experiment holds in its runs.

A chance is refused if the runs' count has a binomial tail under 1e-7, and a mean time if it is six
standard errors out. With at most 20 comparisons for each experiment, and allowing a hundredfold for
the skew of times, a correct theory fails on under one in 100,000 experiments.

For a longer search: SWARMRIG_THEORY_SEEDS=5000 pytest tests/host/theory/test_against_runs.py
"""

import math
import os

import numpy as np
import pytest
from scipy.stats import binom

from support.running import run
from swarmrig.theory import predict, statement, switching

SEEDS = int(os.environ.get("SWARMRIG_THEORY_SEEDS", 120))
TAIL, ERRORS = 1e-7, 6
REPLICATES = {"kernel": 10_000, "virtual": 150}
LONGEST = 3000  # wakes
# These speak of the graph alone, or of limits that no finite run can contradict.
NOT_ABOUT_A_RUN = ("Graph", "Expansion", "Error exponent", "Branching", "Lai-Robbins", "Leading")


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def draw_rule(rng, options):
    name = pick(rng, "best-option", "voter", "polling", "polling", "weighted-voter")
    if name == "best-option":
        p = rng.choice([0.2, 0.5, 0.8, 1.0], options).tolist()
        return {"rule": {"name": name, "mu": pick(rng, 0.0, 0.2, 0.7, 1.0)}, "arms": {"p": p}}
    if name == "weighted-voter":
        quality = [pick(rng, 0.3, 1.0, 1.5, 4.0, 4.0, [0.5, 3.5]) for _ in range(options)]
        return {"rule": {"name": name}, "arms": {"quality": quality}}
    rule = {"name": name}
    if name == "polling":
        m = pick(rng, 1, 2, 3, 4, 5)
        k = min(pick(rng, 1, 1, 2, 2, 3, m), m)
        rule |= {"m": m, "k": k, "replace": pick(rng, True, False)}
    return {"rule": rule, "arms": {"count": options}}


def draw_topology(rng, n):
    kind = pick(rng, "complete", "complete", "ring", "star", "edges", "edges")
    if kind != "edges":
        return {"kind": kind, "n": n}
    edges = [[a, b] for a in range(n) for b in range(n) if a != b and rng.random() < 0.5]
    edges, is_directed = edges or [[0, 1]], pick(rng, True, False)
    if not is_directed:
        edges = [list(pair) for pair in sorted({tuple(sorted(edge)) for edge in edges})]
    if rng.random() < 0.4:
        edges = [[*edge, pick(rng, 0.3, 1.0, 2.5)] for edge in edges]
    return {"edges": edges, "n": n, "directed": is_directed}


def draw_start(rng, n, options):
    shares = rng.dirichlet(np.full(options + 1, 3))
    shares[0] *= pick(rng, 0, 0, 1, 3)
    shares /= shares.sum()
    states = rng.choice(options + 1, n, p=shares)
    counts = np.bincount(states, minlength=options + 1)
    return pick(rng, {}, {"shares": shares}, {"counts": counts}, {"states": states})


def draw_departure(rng, settings):
    network = pick(
        rng,
        {"loss": 0.3},
        {"burst_loss": 0.4},
        {"latency_ms": 300},
        {"jitter_ms": 500},
        {"clock_speed": 0.4},
        {"clock_drift": 0.9},
        {"duplicate": 0.5},
        {"timeout_ms": 1, "burst_ms": 10},
    )
    fault = {"at": 0.2} | pick(rng, {"crash": [0]}, {"reboot": [0, 1]}, {"partition": [0]})
    departures = [
        {"clock": "periodic"},
        {"roles": {"stubborn": 1}},
        {"roles": {"liars": 1}},
        {"engine": "virtual", "network": network},
        {"engine": "virtual", "faults": [fault]},
    ]
    if p := settings["arms"].get("p"):
        departures.append({"engine": "virtual", "arms": {"p": p, "actual_p": [q / 3 for q in p]}})
    if settings["rule"]["name"] == "weighted-voter":
        del departures[0]  # it draws its own waits
    return pick(rng, *departures)


def draw_experiment(seed):
    rng = np.random.default_rng(seed)
    n, options = pick(rng, 2, 3, 4, 5, 5), pick(rng, 1, 2, 2, 2, 3, 3)
    settings = {"engine": "kernel", "seed": seed, "rate": pick(rng, 1, 1, 0.5, 3)}
    settings |= draw_rule(rng, options)
    settings |= {"topology": draw_topology(rng, n), "start": draw_start(rng, n, options)}
    if rng.random() < 0.35:
        return settings | draw_departure(rng, settings)
    return settings | {"engine": "virtual"} if rng.random() < 0.03 else settings


class Runs:
    """Long enough that all but a negligible few of those that will ever agree have."""

    def __init__(self, settings, horizon):
        count = REPLICATES[settings["engine"]]
        count = max(min(count, int(count * 100 / (horizon * settings["rate"]))), 20)
        result = run(**settings, replicates=count, horizon=horizon, sample_every=horizon)
        self.count, self.winners = count, result.winners
        self.times = result.consensus_times[result.winners > 0]
        self.times_or_horizon = np.nan_to_num(result.consensus_times, nan=horizon)

    def allow_chance(self, option, least=0.0, most=1.0):
        hits = int((self.winners == option).sum())
        too_few = binom.cdf(hits, self.count, max(least - 1e-7, 0)) < TAIL
        too_many = binom.sf(hits - 1, self.count, min(most + 1e-7, 1)) < TAIL
        return not too_few and not too_many

    def allow_chances(self, chances):
        return all(self.allow_chance(n, chance, chance) for n, chance in enumerate(chances))

    def allow_time(self, mean, deviation):
        if len(self.times) < 100:
            return True
        # The robots' clock has 1,000 ticks or more between wakes.
        slack = ERRORS * deviation / math.sqrt(len(self.times)) + 1e-3 * mean
        squares = (self.times - mean) ** 2
        square_slack = ERRORS * max(squares.std(), 3 * deviation**2) / math.sqrt(len(squares))
        is_spread_so = abs(squares.mean() - deviation**2) <= 2 * square_slack + 1e-9
        return abs(self.times.mean() - mean) <= slack and is_spread_so

    def allow_time_at_most(self, most):
        times = self.times_or_horizon
        return times.mean() <= most + ERRORS * max(times.std(), most) / math.sqrt(self.count)


def large_swarms_shares(settings, start, times):
    """At the given times. They stray by about 1 / sqrt(robots), and are allowed five times that."""
    n = 40_000 if settings["engine"] == "kernel" else 200
    large = {"topology": {"n": n}, "start": {"shares": start}, "horizon": times[-1]}
    return run(**settings | large, sample_every=times[1]).shares, 5 / math.sqrt(n)


def holds(name, values, settings, runs, said):
    best = 1 + int(np.argmax(settings["arms"].get("p", [0])))
    if name == "Exact chain":
        timing = values["mean_time"], values["sd_time"]
        return runs.allow_chances(values["chances"]) and (not timing[0] or runs.allow_time(*timing))
    if name == "Stationary mass":
        return runs.allow_chances(values["consensus"])
    if name in ("Coalescence", "Time"):
        return runs.allow_time_at_most(values["mean_time_at_most"])
    if name.startswith("Theorem 4.1"):
        return runs.allow_chance(best, least=values["chance_at_least"])
    if name == "Fixation":
        worse = 1 + int(np.argmin([np.mean(q) for q in settings["arms"]["quality"]]))
        most = values.get("chance_worse_at_most", values.get("chance_worse"))
        return runs.allow_chance(worse, values.get("chance_worse", 0), most)
    if name == "Theorem 4.5":
        return values["vacuous"]  # as it is for any swarm this small
    if name == "Theorem 4.8":
        ode = np.array(said["Mean field"].values["shares"])
        return bool((ode[:, best] >= np.array(values["share_at_least"]) - 1e-7).all())
    assert name == "Mean field", f"{name} is a new statement, which needs a check here"
    shares, slack = large_swarms_shares(settings, values["shares"][0], values["times"][:3])
    return abs(shares - values["shares"][:3]).max() < slack


def false_statements(settings):
    said = predict(settings, horizon=20 / settings["rate"], sample_every=0.5 / settings["rate"])
    claims = {
        name: each.values
        for name, each in said.items()
        if each.values and not name.startswith(NOT_ABOUT_A_RUN)
    }
    exact, longest = claims.get("Exact chain", {}), LONGEST / settings["rate"]
    horizon = (
        (exact.get("mean_time") or 0) + 30 * (exact.get("sd_time") or 0) + 1 / settings["rate"]
    )
    if not claims or horizon > longest:
        return []
    runs = Runs(settings, horizon if exact else longest)
    return [name for name in claims if not holds(name, claims[name], settings, runs, said)]


@pytest.mark.long
@pytest.mark.parametrize("first", range(0, SEEDS, 20))
def test_what_is_said_of_a_drawn_experiment_holds_in_its_runs(first):
    for seed in range(first, first + 20):
        settings = draw_experiment(seed)
        assert not false_statements(settings), settings


def overlook_the_order_of_answers(patch):
    def each_option_alone(old, heard, m, k, degree, budget):
        return binom.sf(k - 1, m, heard)

    patch.setattr(switching, "poll_chances", each_option_alone)
    return lambda settings: settings["rule"].get("replace")


def overlook_the_transport(patch):
    patch.setattr(statement, "undisturbed", lambda experiment: {})
    return lambda settings: settings["engine"] == "virtual"


@pytest.mark.long
@pytest.mark.parametrize("plant", [overlook_the_order_of_answers, overlook_the_transport])
def test_a_planted_bug_is_found(plant, monkeypatch):
    could_show_it = plant(monkeypatch)
    experiments = filter(could_show_it, map(draw_experiment, range(SEEDS)))
    assert any(map(false_statements, experiments))
