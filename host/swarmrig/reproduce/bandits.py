"""The claims of Ganesh's talk on gossiping bandits and on social learning."""

import numpy as np
from scipy.special import rel_entr

from swarmrig.analysis.summary import known_part
from swarmrig.reproduce.claim import Claim, Curve, Row, Runner, at_most, falling, near_chance
from swarmrig.theory.cascade import cascade


def _bandit(arms: int, pulls: int, runner_up: float = 0.8) -> dict[str, object]:
    p = [runner_up + 0.1, *np.linspace(runner_up, runner_up / 4, arms - 1)]
    return {"arms": {"p": p}, "clock": "periodic", "horizon": pulls, "sample_every": pulls / 50}


def gossip(run: Runner) -> Claim:
    robots, pulls = 10, 30_000
    settings = _bandit(20, pulls)
    alone = run(30, rule={"name": "ucb"}, topology={"n": 1}, **settings)
    pooled = run(10, rule={"name": "ucb"}, topology={"n": 1}, **_bandit(20, robots * pulls))
    regrets = {"alone": np.array(alone["regret"]), "pooled": np.array(pooled["regret"]) / robots}
    rows = []
    for kind in ("complete", "ring", "star"):
        summary = run(30, rule={"name": "gosine"}, topology={"kind": kind, "n": robots}, **settings)
        regrets[kind] = np.array(summary["regret"])
        asks = (summary["asks"] or 0) / (30 * robots)
        ends = [float(regrets[name][-1]) for name in ("alone", kind, "pooled")]
        rows.append(falling(f"Alone, {kind} ({asks:.0f} asks a robot), pooled", ends))
    return Claim(
        "A little gossip takes regret most of the way from alone to pooled",
        "10 robots and 20 arms: UCB alone, GosInE on three graphs, and one pooled player.",
        rows,
        [
            Curve(name, alone["times"], regret, n, "line")
            for n, (name, regret) in enumerate(regrets.items())
        ],
        {"xlabel": "Pulls by each robot", "ylabel": "Regret per robot"},
    )


def blocking(run: Runner) -> Claim:
    settings = _bandit(100, 100_000, 0.85) | {"topology": {"n": 35}, "roles": {"liars": 10}}
    runs = {
        name: run(
            20, rule={"name": "gosine", "beta": 2, "blocking": name == "blocking"}, **settings
        )
        for name in ("trusting", "blocking")
    }
    regrets = {name: known_part(summary["regret"] or []) for name, summary in runs.items()}
    return Claim(
        "Blocking protects gossip from liars",
        "25 honest robots and 10 that recommend a random worse arm, with 100 arms and phases that "
        "end at pull j². A second-hand account of Vial, Shakkottai and Srikant gives about 0.4.",
        [
            at_most(
                "Regret with blocking, over that without",
                0.6,
                regrets["blocking"][-1] / regrets["trusting"][-1],
            )
        ],
        [
            Curve(name, runs[name]["times"], regret, n, "line")
            for n, (name, regret) in enumerate(regrets.items())
        ],
        {"xlabel": "Pulls by each robot", "ylabel": "Regret per honest robot"},
    )


def divergence(run: Runner) -> Claim:
    def ratio(worse: float, best: float) -> float:
        exact = rel_entr(worse, best) + rel_entr(1 - worse, 1 - best)
        return float(exact / (2 * (best - worse) ** 2))

    middle, edge = ratio(0.495, 0.505), ratio(0.94, 0.95)
    return Claim(
        "Correction: KL is about twice the squared gap only near one half",
        "The slides use that approximation for any small gap. These gaps are 0.01.",
        [
            Row("KL over the approximation at 0.5", "1", f"{middle:.3f}", abs(middle - 1) < 0.01),
            Row("The same at 0.95", "far from 1", f"{edge:.3f}", edge > 2),
        ],
    )


def cascades(run: Runner) -> Claim:
    views = {"sees all": None, "sees only the last": 1}
    results = {name: cascade(0.7, 30, view) for name, view in views.items()}
    full, agents = results["sees all"], range(1, 31)
    rows = [
        near_chance(
            "The cascade is right, q² / (q² + (1 - q)²)",
            full.right_cascade or 0,
            full.simulated[-1],
            full.replicates,
        )
    ]
    curves = []
    for colour, (name, result) in enumerate(results.items()):
        rows.append(
            near_chance(
                f"Agent 30 is right, and {name}",
                result.exact[-1],
                result.simulated[-1],
                result.replicates,
            )
        )
        curves += [
            Curve(name, agents, result.simulated, colour),
            Curve("", agents, result.exact, colour, "theory"),
        ]
    return Claim(
        "Social learning: cascades stop a crowd from learning",
        "Each agent's signal is right with chance 0.7. A lead of two acts starts a cascade.",
        rows,
        curves,
        {"xlabel": "Agent", "ylabel": "Chance of acting rightly"},
    )


CLAIMS = [gossip, blocking, divergence, cascades]
