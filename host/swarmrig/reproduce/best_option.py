"""The claims of Su, Zubeldia and Lynch."""

import numpy as np

from swarmrig.analysis.summary import known_part
from swarmrig.reproduce.claim import (
    ERRORS,
    Claim,
    Curve,
    Row,
    Runner,
    at_least,
    at_most,
    falling,
    near,
    near_chance,
    near_time,
    split,
    theory,
)
from swarmrig.theory.best_option import second_curve, walk_bound
from swarmrig.theory.drifts import best_option_drift
from swarmrig.theory.mean_field import solve

_TO_THE_END = {"horizon": 10_000, "sample_every": 10_000}
_SHARE = {"xlabel": "Time", "ylabel": "Share on the best arm"}


def figure_1(run: Runner) -> Claim:
    one, many = run(1, engine="virtual", horizon=20), run(5000, horizon=20)
    times, ode, names = one["times"], np.array(one["ode"]), ["arm 1", "arm 2", "undecided"]
    curves = []
    for colour, (name, opinion) in enumerate(zip(names, (1, 2, 0), strict=True)):
        curves.append(Curve(name, times, np.array(one["shares"])[:, opinion], colour, "line"))
        curves.append(Curve("", times, ode[:, opinion], colour, "theory"))
    return Claim(
        "Figure 1: 200 robots follow the ODE",
        "The solid lines are one run of the firmware's robots, and the dashed ones the ODE.",
        [
            at_most("Distance of one run from the ODE", 0.3, one["ode_distance"] or 1),
            at_most("Distance of the mean of 5,000 runs", 0.01, many["ode_distance"] or 1),
            near_time(
                "Time to consensus", theory("Exact chain", "mean_time"), run(5000, **_TO_THE_END)
            ),
        ],
        curves,
        {"xlabel": "Time", "ylabel": "Share of robots"},
    )


def success_with_size(run: Runner) -> Claim:
    sizes, count = [4, 8, 12, 16, 20], 200_000
    failures = [run(count, **split(n // 2, n // 2), **_TO_THE_END)["consensus"][2] for n in sizes]
    bounds = [1 - float(walk_bound(0.5, n // 2)) for n in sizes]
    rows = [
        at_most(
            f"Chance of the worse arm, {n} robots", bound + ERRORS * (bound / count) ** 0.5, failed
        )
        for n, bound, failed in zip(sizes, bounds, failures, strict=True)
    ]
    return Claim(
        "Theorem 4.1: success rises exponentially with the size",
        "Half of a complete graph starts on each arm. The bound allows for sampling error.",
        rows,
        [Curve("measured", sizes, failures, 0), Curve("bound", sizes, bounds, 0, "theory")],
        {"xlabel": "Robots", "ylabel": "Chance of the worse arm", "yscale": "log"},
    )


def gap_with_degree(run: Runner) -> Claim:
    degrees = [4, 8, 16, 32, 64]
    graphs = [{"kind": "random-regular", "n": 20_000, "degree": degree} for degree in degrees]
    gaps = [run(100, topology=graph, horizon=10)["ode_distance"] or 0 for graph in graphs]
    return Claim(
        "Theorem 4.7: the gap to the ODE shrinks with the least degree",
        "Random regular graphs of 20,000 robots. No size removes this gap.",
        [falling("Gap at degrees 4 to 64", gaps), at_most("Gap at degree 64", 0.01, gaps[-1])],
        [Curve("measured", degrees, gaps, 0)],
        {"xlabel": "Degree", "ylabel": "Largest gap to the ODE", "xscale": "log", "yscale": "log"},
    )


def ring(run: Runner) -> Claim:
    n = 400
    start = {"states": [1] * (n // 2) + [2] * (n // 2)}
    summary = run(2000, topology={"kind": "ring", "n": n}, start=start, horizon=1000)
    times = np.array(summary["times"])
    return Claim(
        "Example 1: a ring in two blocks learns slowly, and not as the ODE does",
        "Correction: the paper gives birth and death rates of 2 p1 and 2 p2. A robot at a boundary "
        "asks across it only half of the time, so they are p1 and p2.",
        [near_time("Time to consensus, n / 2 (p1 - p2)", n / 2 / 0.4, summary)],
        [
            Curve("ring of 400", times, np.array(summary["shares"])[:, 1], 0, "line"),
            Curve("ODE", times, np.array(summary["ode"])[:, 1], 1, "theory"),
        ],
        _SHARE,
    )


def cliques(run: Runner) -> Claim:
    start, count = {"shares": [0, 0.5, 0.5]}, 4000
    one = theory("Exact chain", "chances", topology={"n": 8}, start=start)[1]
    groups = [1, 2, 4, 8, 16]
    graphs = [{"kind": "cliques", "n": 8 * number, "size": 8} for number in groups]
    wins = [
        run(count, topology=graph, start=start, **_TO_THE_END)["consensus"][1] for graph in graphs
    ]
    return Claim(
        "Example 2: with many cliques, some clique always fails",
        "Each clique of 8 settles by itself, so the chance that all are right is a power.",
        [
            near_chance(f"All right, {n} cliques", one**n, won, count)
            for n, won in zip(groups, wins, strict=True)
        ],
        [
            Curve("measured", groups, wins, 0),
            Curve("exact", groups, [one**n for n in groups], 0, "theory"),
        ],
        {"xlabel": "Cliques", "ylabel": "Chance that all find the best arm"},
    )


def alone(run: Runner) -> Claim:
    count = 20_000
    single, swarm = run(count, topology={"n": 1}, **_TO_THE_END), run(2000, **_TO_THE_END)
    return Claim(
        "A robot alone fails where the swarm succeeds",
        "With one value of memory and no one to ask, a robot keeps the first arm that pays.",
        [
            near_chance("Alone, p1 / (p1 + p2)", 0.8 / 1.2, single["consensus"][1], count),
            at_least("A swarm of 200", 0.999, swarm["consensus"][1]),
        ],
    )


def star(run: Runner) -> Claim:
    settings = {"topology": {"kind": "star", "n": 8}, "start": {"states": [2, 1, 1, 1, 2, 2, 2, 2]}}
    exact, count = theory("Exact chain", "chances", **settings)[1], 50_000
    measured, formula = (
        run(count, **settings, **_TO_THE_END)["consensus"][1],
        float(walk_bound(0.5, 3)),
    )
    return Claim(
        "Correction: Theorem 4.1 needs a regular graph",
        "On a star of 8 with the hub on the worse arm, its formula fails. Its second case adds no "
        "graphs, since a connected undirected graph is doubly stochastic only if it is regular. "
        "Also, Appendix A has the walk's ratio upside down, and Section 4.3's Z1 + Z1 is Z0 + Z1.",
        [
            near_chance("Chance of the best arm", exact, measured, count),
            Row(
                "The formula",
                f"at least {formula:g}, falsely",
                f"{measured:.4g}",
                measured < formula,
            ),
        ],
    )


def second_bound(run: Runner) -> Claim:
    p, mu, start, times = [0.94, 0.91], 0.08, [0.2, 0, 0.8], np.linspace(0, 100, 101)
    ode = solve(best_option_drift(p, mu), np.array(start), times)[:, 1]
    promised = second_curve(times, 0.19, start[0], mu, p)
    settings = {"arms": {"p": p}, "rule": {"mu": mu}, "start": {"shares": start}, "horizon": 52}
    measured = known_part(run(1, topology={"n": 500_000}, **settings)["shares"])[-1, 1]
    return Claim(
        "Correction: Theorem 4.8's second bound fails when robots start on a worse arm",
        "Here p = (0.94, 0.91), mu = 0.08, y(0) = (0.2, 0, 0.8) and c = 0.19. swarmrig offers the "
        "bound only when all robots start undecided.",
        [
            near("Half a million robots at t = 52, against the ODE", ode[52], measured, 0.01),
            Row(
                "The bound",
                f"at least {promised[52]:.3f}, falsely",
                f"{ode[52]:.3f}",
                ode[52] < promised[52],
            ),
        ],
        [
            Curve("ODE", times, ode, 0, "line"),
            Curve("the false bound", times, promised, 1, "theory"),
        ],
        _SHARE,
    )


CLAIMS = [figure_1, success_with_size, gap_with_degree, ring, cliques, alone, star, second_bound]
