"""The kernel beside sponet, on the same chain and the same graph, one core each."""

from typing import Any

import numpy as np
from sponet import CNVM, CNVMParameters

from benchmarks.measure import MU, NEARLY_TIED, heading, row, run, seconds, side_by_side
from swarmrig.engines.planning import plan_run
from swarmrig.experiment.loading import load_experiment

_ENDLESS = {"arms": {"p": NEARLY_TIED}, "stop_at_consensus": False}


def _regular(n: int, degree: int) -> dict[str, Any]:
    return {"topology": {"kind": "random-regular", "n": n, "degree": degree}, **_ENDLESS}


CASES: dict[str, dict[str, Any]] = {
    "complete, 300 robots, 4,000 replicates": {
        "topology": {"n": 300},
        "replicates": 4000,
        **_ENDLESS,
    },
    "6-regular, 10^4 robots": {**_regular(10**4, 6), "horizon": 200, "replicates": 20},
    "10-regular, 10^6 robots": {**_regular(10**6, 10), "horizon": 20},
    "ring of 10^4 in two blocks, to consensus": {
        "topology": {"kind": "ring", "n": 10**4},
        "start": {"states": [1] * 5000 + [2] * 5000},
        "horizon": 20_000,
    },
}


def main() -> None:
    heading("Work", "sponet", "swarmrig", "Ratio", "Last share of arm 1")
    for name, case in CASES.items():
        compare(name, {"engine": "kernel", "seed": 3, **case})
    case = {"engine": "kernel", "seed": 3, "replicates": 40_000, **_ENDLESS}
    one, two = side_by_side(*(lambda w=w: run(**case, workers=w)["run_seconds"] for w in (1, 2)))
    print(f"\nTwo workers are {one / two:.2f} times as fast as one.")


def compare(name: str, settings: dict[str, Any]) -> None:
    plan, summary = plan_run(load_experiment(settings)), run(**settings)
    experiment, graph = plan.experiment, plan.graph
    # sponet cannot stop at consensus, so it is told when that came.
    horizon = summary["mean_consensus_time"] if experiment.stop_at_consensus else experiment.horizon
    copying = np.outer([1 - MU, 1, 1], [0, *experiment.arms.p])
    exploring = np.outer([MU / 2, 0, 0], [0, *experiment.arms.p])
    if graph.complete:
        network = {"num_agents": graph.robots}
    else:
        network = {"network": np.split(graph.targets.astype(np.int64), graph.offsets[1:-1])}
    model = CNVM(CNVMParameters(num_opinions=3, r=copying, r_tilde=exploring, **network))
    start, rng, ends = plan.starts(1)[0], np.random.default_rng(3), []
    model.simulate(0.01, start, 2, rng)

    def peer() -> None:
        for _ in range(experiment.replicates):
            ends.append(model.simulate(horizon, start, len(plan.times), rng)[1][-1].copy())

    theirs, ours = side_by_side(lambda: seconds(peer), lambda: run(**settings)["run_seconds"])
    turns = graph.robots * horizon * experiment.replicates
    speeds = [f"{turns / time / 1e6:,.1f}M turns/s ({time:.3g} s)" for time in (theirs, ours)]
    shares = f"{np.mean(np.equal(ends, 1)):.3f}, {summary['shares'][-1][1]:.3f}"
    row(name, *speeds, f"{theirs / ours:,.1f}x", shares)
