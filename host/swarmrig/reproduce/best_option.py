"""The claims of Su, Zubeldia and Lynch."""

import numpy as np

from swarmrig.analysis.summary import known_part
from swarmrig.reproduce.claim import ERRORS, Claim, Runner, split, theory
from swarmrig.theory.best_option import second_curve, walk_bound
from swarmrig.theory.drifts import best_option_drift
from swarmrig.theory.mean_field import solve

_TO_THE_END = {"horizon": 10_000, "sample_every": 10_000}


def figure_1(run: Runner) -> Claim:
    claim = Claim(
        "Figure 1: 200 robots follow the ODE",
        "The solid lines are one run of the firmware's robots, and the dashed ones the ODE.",
    )
    one, many = run(1, engine="virtual", horizon=20), run(5000, horizon=20)
    claim.at_most("Distance of one run from the ODE", 0.3, one["ode_distance"] or 1)
    claim.at_most("Distance of the mean of 5,000 runs", 0.01, many["ode_distance"] or 1)
    exact = theory("Exact chain", "mean_time")
    claim.near_time("Time to consensus", exact, run(5000, **_TO_THE_END))
    for colour, (name, opinion) in enumerate([("arm 1", 1), ("arm 2", 2), ("undecided", 0)]):
        claim.plot(name, one["times"], np.array(one["shares"])[:, opinion], colour, "line")
        claim.plot("", one["times"], np.array(one["ode"])[:, opinion], colour, "theory")
    claim.set_axes("Time", "Share of robots")
    return claim


def success_with_size(run: Runner) -> Claim:
    claim = Claim(
        "Theorem 4.1: success rises exponentially with the size",
        "Half of a complete graph starts on each arm. The bound allows for sampling error.",
    )
    sizes, count = [4, 8, 12, 16, 20], 200_000
    failures = [run(count, **split(n // 2, n // 2), **_TO_THE_END)["consensus"][2] for n in sizes]
    bounds = [1 - float(walk_bound(0.5, n // 2)) for n in sizes]
    for n, bound, failed in zip(sizes, bounds, failures, strict=True):
        allowed = bound + ERRORS * (bound / count) ** 0.5
        claim.at_most(f"Chance of the worse arm, {n} robots", allowed, failed)
    claim.plot("measured", sizes, failures, 0, "points")
    claim.plot("bound", sizes, bounds, 0, "theory")
    claim.set_axes("Robots", "Chance of the worse arm", yscale="log")
    return claim


def distance_by_degree(run: Runner) -> Claim:
    claim = Claim(
        "Theorem 4.7: the gap to the ODE shrinks with the least degree",
        "Random regular graphs of 20,000 robots. No size removes this gap.",
    )
    degrees = [4, 8, 16, 32, 64]
    graphs = [{"kind": "random-regular", "n": 20_000, "degree": degree} for degree in degrees]
    distances = [run(100, topology=graph, horizon=10)["ode_distance"] or 0 for graph in graphs]
    claim.falling("Gap at degrees 4 to 64", distances)
    claim.at_most("Gap at degree 64", 0.01, distances[-1])
    claim.plot("measured", degrees, distances, 0, "points")
    claim.set_axes("Degree", "Largest gap to the ODE", xscale="log", yscale="log")
    return claim


def ring(run: Runner) -> Claim:
    claim = Claim(
        "Example 1: a ring in two blocks learns slowly, and not as the ODE does",
        "Correction: the paper gives birth and death rates of 2 p1 and 2 p2. A robot at a boundary "
        "asks across it only half of the time, so they are p1 and p2.",
    )
    n = 400
    start = {"states": [1] * (n // 2) + [2] * (n // 2)}
    summary = run(2000, topology={"kind": "ring", "n": n}, start=start, horizon=1000)
    claim.near_time("Time to consensus, n / 2 (p1 - p2)", n / 2 / 0.4, summary)
    claim.plot("ring of 400", summary["times"], np.array(summary["shares"])[:, 1], 0, "line")
    claim.plot("ODE", summary["times"], np.array(summary["ode"])[:, 1], 1, "theory")
    claim.set_axes("Time", "Share on the best arm")
    return claim


def cliques(run: Runner) -> Claim:
    claim = Claim(
        "Example 2: with many cliques, some clique always fails",
        "Each clique of 8 settles by itself, so the chance that all are right is a power.",
    )
    start, count = {"shares": [0, 0.5, 0.5]}, 4000
    one = theory("Exact chain", "chances", topology={"n": 8}, start=start)[1]
    groups, wins = [1, 2, 4, 8, 16], []
    for n in groups:
        graph = {"kind": "cliques", "n": 8 * n, "size": 8}
        wins.append(run(count, topology=graph, start=start, **_TO_THE_END)["consensus"][1])
        claim.near_chance(f"All right, {n} cliques", one**n, wins[-1], count)
    claim.plot("measured", groups, wins, 0, "points")
    claim.plot("exact", groups, [one**n for n in groups], 0, "theory")
    claim.set_axes("Cliques", "Chance that all find the best arm")
    return claim


def alone(run: Runner) -> Claim:
    claim = Claim(
        "A robot alone fails where the swarm succeeds",
        "With one value of memory and no one to ask, a robot keeps the first arm that pays.",
    )
    count = 20_000
    single, swarm = run(count, topology={"n": 1}, **_TO_THE_END), run(2000, **_TO_THE_END)
    claim.near_chance("Alone, p1 / (p1 + p2)", 0.8 / 1.2, single["consensus"][1], count)
    claim.at_least("A swarm of 200", 0.999, swarm["consensus"][1])
    return claim


def star(run: Runner) -> Claim:
    claim = Claim(
        "Correction: Theorem 4.1 needs a regular graph",
        "On a star of 8 with the hub on the worse arm, its formula fails. Its second case adds no "
        "graphs, since a connected undirected graph is doubly stochastic only if it is regular. "
        "Also, Appendix A has the walk's ratio upside down, and Section 4.3's Z1 + Z1 is Z0 + Z1.",
    )
    settings = {"topology": {"kind": "star", "n": 8}, "start": {"states": [2, 1, 1, 1, 2, 2, 2, 2]}}
    exact, count = theory("Exact chain", "chances", **settings)[1], 50_000
    measured = run(count, **settings, **_TO_THE_END)["consensus"][1]
    claim.near_chance("Chance of the best arm", exact, measured, count)
    bound = float(walk_bound(0.5, 3))
    claim.check("The formula", f"at least {bound:g}, falsely", f"{measured:.4g}", measured < bound)
    return claim


def second_bound(run: Runner) -> Claim:
    claim = Claim(
        "Correction: Theorem 4.8's second bound fails when robots start on a worse arm",
        "Here p = (0.94, 0.91), mu = 0.08, y(0) = (0.2, 0, 0.8) and c = 0.19. swarmrig offers the "
        "bound only when all robots start undecided.",
    )
    p, mu, start, times = [0.94, 0.91], 0.08, [0.2, 0, 0.8], np.linspace(0, 100, 101)
    ode = solve(best_option_drift(p, mu), np.array(start), times)[:, 1]
    promised = second_curve(times, 0.19, start[0], mu, p)
    settings = {"arms": {"p": p}, "rule": {"mu": mu}, "start": {"shares": start}, "horizon": 52}
    measured = known_part(run(1, topology={"n": 500_000}, **settings)["shares"])[-1, 1]
    share, bound = ode[52], promised[52]
    claim.near("Half a million robots at t = 52, against the ODE", share, measured, 0.01)
    claim.check("The bound", f"at least {bound:.3f}, falsely", f"{share:.3f}", share < bound)
    claim.plot("ODE", times, ode, 0, "line")
    claim.plot("the false bound", times, promised, 1, "theory")
    claim.set_axes("Time", "Share on the best arm")
    return claim


CLAIMS = [figure_1, success_with_size, distance_by_degree, ring, cliques, alone, star, second_bound]
