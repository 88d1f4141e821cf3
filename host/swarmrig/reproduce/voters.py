"""The claims of Ganesh's talk on the voter model and its variants."""

import math

import numpy as np

from swarmrig.reproduce.claim import Claim, Runner, split, theory
from swarmrig.theory.polling import error_exponent
from swarmrig.theory.weighted_voter import extinction

_TO_THE_END = {"horizon": 100_000, "sample_every": 100_000}
_WEIGHTED = {"name": "weighted-voter"}
_POLLS = [(3, 2), (2, 2), (3, 3), (5, 5)]


def _forty_to_sixty(robots: int, **rule: object) -> dict[str, object]:
    """A complete graph on which 40% of the robots start on option 1, and the rest on option 2."""
    return {"rule": rule, **split(2 * robots // 5, 3 * robots // 5)}


def voter_against_polling(run: Runner) -> Claim:
    claim = Claim(
        "The voter model takes polynomial time, and polling logarithmic",
        "Complete graphs, from a 40:60 split. The dashed lines are exact.",
    )
    sizes, growth = [50, 100, 200, 400, 800], {}
    for colour, name in enumerate(("voter", "polling")):
        settings = [_forty_to_sixty(n, name=name) for n in sizes]
        runs = [run(500, **one, **_TO_THE_END) for one in settings]
        times = [summary["mean_consensus_time"] or 0 for summary in runs]
        exact = [theory("Exact chain", "mean_time", **one) for one in settings]
        claim.near_time(f"Time of {name}, 800 robots", exact[-1], runs[-1])
        claim.plot(name, sizes, times, colour, "points")
        claim.plot("", sizes, exact, colour, "theory")
        growth[name] = np.polyfit(np.log(sizes), np.log(times), 1)[0]
    claim.near("Power of n in the voter's time", 1, growth["voter"], 0.1)
    claim.at_most("Power of n in polling's time", 0.25, growth["polling"])
    claim.set_axes("Robots", "Time to consensus", xscale="log", yscale="log")
    return claim


def polling_trade_off(run: Runner) -> Claim:
    claim = Claim(
        "Polling: (m, k) trades speed against the chance of error",
        "Asking for more agreement makes the minority's win rarer. Up to (3, 3) that costs only "
        "messages, and beyond it time as well.",
    )
    sizes, count = [25, 50, 100, 150], 20_000
    errors, times = [], {}
    for colour, (m, k) in enumerate(_POLLS):
        settings = {n: _forty_to_sixty(n, name="polling", m=m, k=k) for n in [*sizes, 2000, 4000]}
        exact = {n: theory("Exact chain", "chances", **settings[n])[1] for n in settings}
        runs = {n: run(count, **settings[n], **_TO_THE_END) for n in sizes}
        error, time = runs[100]["consensus"][1], runs[100]["mean_consensus_time"] or 0
        errors.append(error)
        times[m, k], name = time, f"({m}, {k})"
        claim.near_chance(f"{name}: 40 of 100 win, after {time:.1f} s", exact[100], error, count)
        slope = math.log(exact[2000] / exact[4000]) / 2000
        exponent = error_exponent(m, k, 0.4)
        claim.near(f"{name}: exponent, from the exact chain", exponent, slope, 3e-4)
        claim.plot(name, sizes, [runs[n]["consensus"][1] for n in sizes], colour, "points")
        claim.plot("", sizes, [exact[n] for n in sizes], colour, "theory")
    claim.falling("Error, from (3, 2) to (5, 5)", errors)
    claim.falling("Time of (5, 5) and (3, 3)", [times[5, 5], times[3, 3]])
    claim.set_axes("Robots", "Chance that the minority wins", yscale="log")
    return claim


def fixation(run: Runner) -> Claim:
    claim = Claim(
        "The weighted voter: the worse option wins with chance about (qB / qA)^k",
        "A ring of 20 with qualities 1.5 and 1, of which k robots start on the better.",
    )
    holders, count = [1, 2, 4, 8], 20_000
    ring = {"rule": _WEIGHTED, "arms": {"quality": [1.5, 1]}, "topology": {"kind": "ring", "n": 20}}
    settings = [ring | {"start": {"counts": [0, k, 20 - k]}} for k in holders]
    exact = [theory("Fixation", "chance_worse", **one) for one in settings]
    lost = [run(count, **one, **_TO_THE_END)["consensus"][2] for one in settings]
    for k, predicted, measured in zip(holders, exact, lost, strict=True):
        claim.near_chance(f"k = {k}", predicted, measured, count)
    claim.plot("measured", holders, lost, 0, "points")
    claim.plot("exact", holders, exact, 0, "theory")
    claim.set_axes("Robots on the better option", "Chance of the worse", yscale="log")
    return claim


def time_bound(run: Runner) -> Claim:
    claim = Claim(
        "Correction: the slide's time bound lacks a factor for the qualities",
        "A complete graph of 1,000, evenly split, with qualities 1.1 and 1. The true bound "
        "is 2d (1 + ln(n/2)) / (eta (1/qB - 1/qA)).",
    )
    settings = {"rule": _WEIGHTED, "arms": {"quality": [1.1, 1]}, **split(500, 500)}
    summary = run(300, **settings, **_TO_THE_END)
    claim.near_time("Time to consensus", theory("Exact chain", "mean_time", **settings), summary)
    time, bound = summary["mean_consensus_time"] or 0, 999 * math.log(1000) / 500
    predicted = f"at most {bound:.3g}, falsely"
    claim.check("The slide's d ln n / eta", predicted, f"{time:.4g}", time > bound)
    claim.at_most("The corrected bound", theory("Time", "mean_time_at_most", **settings), time)
    return claim


def branching(run: Runner) -> Claim:
    claim = Claim(
        "Noisy measurements: a branching process gives the chance of the worse option",
        "One robot of 150 starts on the better option. Corrections: that chance is the process's "
        "extinction, not its survival as the slide says; and the formula takes the other robots' "
        "estimates to start in equilibrium. Fresh ones give other values.",
    )
    count, steady, noisy = 4000, [1.0], [0.2, 1.8]
    for good in [2.0], [0.5, 3.5]:
        # How the estimates start matters only when the worse option's quality is noisy.
        for bad, start in (steady, "equilibrium"), (noisy, "equilibrium"), (noisy, "fresh"):
            arms = {"quality": [good, bad], "estimates": start}
            summary = run(count, rule=_WEIGHTED, arms=arms, **split(1, 149), **_TO_THE_END)
            what = f"qA in {good}, qB in {bad}" + (f", {start} start" if bad == noisy else "")
            predicted = extinction(good, bad, start == "fresh")
            claim.near_chance(what, predicted, summary["consensus"][2], count, slack=0.01)
    return claim


CLAIMS = [voter_against_polling, polling_trade_off, fixation, time_bound, branching]
