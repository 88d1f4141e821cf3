"""The claims of Ganesh's talk on gossiping bandits and on social learning."""

import numpy as np
from scipy.special import rel_entr

from swarmrig.analysis.summary import known_part
from swarmrig.reproduce.claim import Claim, Runner
from swarmrig.theory.cascade import cascade


def _bandit(arms: int, pulls: int, runner_up: float = 0.8) -> dict[str, object]:
    p = [runner_up + 0.1, *np.linspace(runner_up, runner_up / 4, arms - 1)]
    return {"arms": {"p": p}, "clock": "periodic", "horizon": pulls, "sample_every": pulls / 50}


def gossip(run: Runner) -> Claim:
    claim = Claim(
        "A little gossip takes regret most of the way from alone to pooled",
        "10 robots and 20 arms: UCB alone, GosInE on three graphs, and one pooled player.",
    )
    robots, pulls = 10, 30_000
    settings = _bandit(20, pulls)
    alone = run(30, rule={"name": "ucb"}, topology={"n": 1}, **settings)
    pooled = run(10, rule={"name": "ucb"}, topology={"n": 1}, **_bandit(20, robots * pulls))
    regrets = {"alone": np.array(alone["regret"]), "pooled": np.array(pooled["regret"]) / robots}
    for kind in ("complete", "ring", "star"):
        summary = run(30, rule={"name": "gosine"}, topology={"kind": kind, "n": robots}, **settings)
        regrets[kind] = np.array(summary["regret"])
        asks = (summary["asks"] or 0) / (30 * robots)
        ends = [float(regrets[name][-1]) for name in ("alone", kind, "pooled")]
        claim.falling(f"Alone, {kind} ({asks:.0f} asks a robot), pooled", ends)
    for colour, (name, regret) in enumerate(regrets.items()):
        claim.plot(name, alone["times"], regret, colour, "line")
    claim.set_axes("Pulls by each robot", "Regret per robot")
    return claim


def blocking(run: Runner) -> Claim:
    claim = Claim(
        "Blocking protects gossip from liars",
        "25 honest robots and 10 that recommend a random worse arm, with 100 arms and phases that "
        "end at pull j². A second-hand account of Vial, Shakkottai and Srikant gives about 0.4.",
    )
    settings = _bandit(100, 100_000, 0.85) | {"topology": {"n": 35}, "roles": {"liars": 10}}
    regrets = {}
    for colour, name in enumerate(("trusting", "blocking")):
        rule = {"name": "gosine", "beta": 2, "blocking": name == "blocking"}
        summary = run(20, rule=rule, **settings)
        regrets[name] = known_part(summary["regret"] or [])
        claim.plot(name, summary["times"], regrets[name], colour, "line")
    ratio = regrets["blocking"][-1] / regrets["trusting"][-1]
    claim.at_most("Regret with blocking, over that without", 0.6, ratio)
    claim.set_axes("Pulls by each robot", "Regret per honest robot")
    return claim


def divergence(run: Runner) -> Claim:
    def ratio(worse: float, best: float) -> float:
        exact = rel_entr(worse, best) + rel_entr(1 - worse, 1 - best)
        return float(exact / (2 * (best - worse) ** 2))

    claim = Claim(
        "Correction: KL is about twice the squared gap only near one half",
        "The slides use that approximation for any small gap. These gaps are 0.01.",
    )
    middle, edge = ratio(0.495, 0.505), ratio(0.94, 0.95)
    claim.check("KL over the approximation at 0.5", "1", f"{middle:.3f}", abs(middle - 1) < 0.01)
    claim.check("The same at 0.95", "far from 1", f"{edge:.3f}", edge > 2)
    return claim


def cascades(run: Runner) -> Claim:
    claim = Claim(
        "Social learning: cascades stop a crowd from learning",
        "Each agent's signal is right with chance 0.7. A lead of two acts starts a cascade.",
    )
    agents = range(1, 31)
    for colour, (name, view) in enumerate([("sees all", None), ("sees only the last", 1)]):
        result = cascade(0.7, len(agents), view)
        measured, count = result.simulated[-1], result.replicates
        if view is None:
            what = "The cascade is right, q² / (q² + (1 - q)²)"
            claim.near_chance(what, result.right_cascade or 0, measured, count)
        claim.near_chance(f"Agent 30 is right, and {name}", result.exact[-1], measured, count)
        claim.plot(name, agents, result.simulated, colour, "points")
        claim.plot("", agents, result.exact, colour, "theory")
    claim.set_axes("Agent", "Chance of acting rightly")
    return claim


CLAIMS = [gossip, blocking, divergence, cascades]
