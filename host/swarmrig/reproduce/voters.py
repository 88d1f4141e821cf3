"""The claims of Ganesh's talk on the voter model and its variants."""

import math

import numpy as np

from swarmrig.reproduce.claim import (
    Claim,
    Curve,
    Row,
    Runner,
    at_most,
    falling,
    near,
    near_chance,
    near_time,
    split,
    theory,
)
from swarmrig.theory.polling import error_exponent
from swarmrig.theory.weighted_voter import extinction

_TO_THE_END = {"horizon": 100_000, "sample_every": 100_000}
_WEIGHTED = {"name": "weighted-voter"}
_POLLS = [(3, 2), (2, 2), (3, 3), (5, 5)]


def voter_against_polling(run: Runner) -> Claim:
    sizes = [50, 100, 200, 400, 800]
    rows, curves, growth = [], [], {}
    for colour, name in enumerate(("voter", "polling")):
        settings = [{"rule": {"name": name}, **split(2 * n // 5, 3 * n // 5)} for n in sizes]
        runs = [run(500, **one, **_TO_THE_END) for one in settings]
        times = [summary["mean_consensus_time"] or 0 for summary in runs]
        exact = [theory("Exact chain", "mean_time", **one) for one in settings]
        rows.append(near_time(f"Time of {name}, 800 robots", exact[-1], runs[-1]))
        curves += [Curve(name, sizes, times, colour), Curve("", sizes, exact, colour, "theory")]
        growth[name] = np.polyfit(np.log(sizes), np.log(times), 1)[0]
    rows.append(near("Power of n in the voter's time", 1, growth["voter"], 0.1))
    rows.append(at_most("Power of n in polling's time", 0.25, growth["polling"]))
    return Claim(
        "The voter model takes polynomial time, and polling logarithmic",
        "Complete graphs, from a 40:60 split. The dashed lines are exact.",
        rows,
        curves,
        {"xlabel": "Robots", "ylabel": "Time to consensus", "xscale": "log", "yscale": "log"},
    )


def polling_trade_off(run: Runner) -> Claim:
    sizes, count = [25, 50, 100, 150], 20_000
    rows, curves, errors = [], [], []
    for colour, (m, k) in enumerate(_POLLS):
        rule = {"name": "polling", "m": m, "k": k}

        def exact(n: int, rule: dict[str, object] = rule) -> float:
            return float(
                theory("Exact chain", "chances", rule=rule, **split(2 * n // 5, 3 * n // 5))[1]
            )

        runs = [
            run(count, rule=rule, **split(2 * n // 5, 3 * n // 5), **_TO_THE_END) for n in sizes
        ]
        wins = [summary["consensus"][1] for summary in runs]
        slope = math.log(exact(2000) / exact(4000)) / 2000
        time = runs[2]["mean_consensus_time"]
        rows.append(
            near_chance(
                f"({m}, {k}): 40 of 100 win, after {time:.1f} s", exact(100), wins[2], count
            )
        )
        rows.append(
            near(
                f"({m}, {k}): exponent, from the exact chain",
                error_exponent(m, k, 0.4),
                slope,
                3e-4,
            )
        )
        curves += [
            Curve(f"({m}, {k})", sizes, wins, colour),
            Curve("", sizes, [*map(exact, sizes)], colour, "theory"),
        ]
        errors.append((wins[2], time or 0))
    rows.append(falling("Error, from (3, 2) to (5, 5)", [error for error, _ in errors]))
    rows.append(falling("Time of (5, 5) and (3, 3)", [errors[3][1], errors[2][1]]))
    return Claim(
        "Polling: (m, k) trades speed against the chance of error",
        "Asking for more agreement makes the minority's win rarer. Up to (3, 3) that costs only "
        "messages, and beyond it time as well.",
        rows,
        curves,
        {"xlabel": "Robots", "ylabel": "Chance that the minority wins", "yscale": "log"},
    )


def fixation(run: Runner) -> Claim:
    holders, count = [1, 2, 4, 8], 20_000
    ring = {"rule": _WEIGHTED, "arms": {"quality": [1.5, 1]}, "topology": {"kind": "ring", "n": 20}}
    settings = [ring | {"start": {"counts": [0, k, 20 - k]}} for k in holders]
    exact = [theory("Fixation", "chance_worse", **one) for one in settings]
    lost = [run(count, **one, **_TO_THE_END)["consensus"][2] for one in settings]
    return Claim(
        "The weighted voter: the worse option wins with chance about (qB / qA)^k",
        "A ring of 20 with qualities 1.5 and 1, of which k robots start on the better.",
        [
            near_chance(f"k = {k}", due, seen, count)
            for k, due, seen in zip(holders, exact, lost, strict=True)
        ],
        [Curve("measured", holders, lost, 0), Curve("exact", holders, exact, 0, "theory")],
        {"xlabel": "Robots on the better option", "ylabel": "Chance of the worse", "yscale": "log"},
    )


def time_bound(run: Runner) -> Claim:
    settings = {"rule": _WEIGHTED, "arms": {"quality": [1.1, 1]}, **split(500, 500)}
    summary = run(300, **settings, **_TO_THE_END)
    time, slides = summary["mean_consensus_time"] or 0, 999 * math.log(1000) / 500
    return Claim(
        "Correction: the slide's time bound lacks a factor for the qualities",
        "A complete graph of 1,000, evenly split, with qualities 1.1 and 1. The true bound "
        "is 2d (1 + ln(n/2)) / (eta (1/qB - 1/qA)).",
        [
            near_time("Time to consensus", theory("Exact chain", "mean_time", **settings), summary),
            Row(
                "The slide's d ln n / eta",
                f"at most {slides:.3g}, falsely",
                f"{time:.4g}",
                time > slides,
            ),
            at_most("The corrected bound", theory("Time", "mean_time_at_most", **settings), time),
        ],
    )


def branching(run: Runner) -> Claim:
    rows, count = [], 4000
    for good in [2.0], [0.5, 3.5]:
        for bad in [1.0], [0.2, 1.8]:
            for start in ("equilibrium", "fresh")[: len(bad)]:
                arms = {"quality": [good, bad], "estimates": start}
                lost = run(count, rule=_WEIGHTED, arms=arms, **split(1, 149), **_TO_THE_END)[
                    "consensus"
                ][2]
                what = f"qA in {good}, qB in {bad}" + f", {start} start" * (len(bad) > 1)
                rows.append(
                    near_chance(what, extinction(good, bad, start == "fresh"), lost, count, 0.01)
                )
    return Claim(
        "Noisy measurements: a branching process gives the chance of the worse option",
        "One robot of 150 starts on the better option. Corrections: that chance is the process's "
        "extinction, not its survival as the slide says; and the formula takes the other robots' "
        "estimates to start in equilibrium. Fresh ones give other values.",
        rows,
    )


CLAIMS = [voter_against_polling, polling_trade_off, fixation, time_bound, branching]
