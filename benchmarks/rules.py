"""Each built-in rule on each engine, and the voter beside graph-tool's C++ VoterState.

graph-tool is on conda-forge. Set GRAPH_TOOL_PYTHON to the Python of an environment that has it.
"""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.commands import measure
from benchmarks.measure import heading, row, run, side_by_side
from swarmrig.cli.init import EXAMPLES
from swarmrig.model.rules.rule import BUILT_IN
from swarmrig.theory import ideal_plan

_SPARSE = {"topology": {"kind": "random-regular", "n": 10**4, "degree": 6}, "seed": 3}
_TWENTY_ARMS = {
    "arms": {"p": [0.9, *np.linspace(0.8, 0.2, 19)]},
    "topology": {"n": 5},
    "clock": "periodic",
    "horizon": 8000,
    "replicates": 50,
}
_ENGINES = ("kernel", "virtual", "mqtt")
_UPDATES = 3 * 10**7
_PEER = f"""
import sys, time, numpy as np, graph_tool as gt
from graph_tool.dynamics import VoterState
graph = gt.Graph(directed=False)
graph.add_edge_list(np.load(sys.argv[1]))
state = VoterState(graph, q=2)
began = time.perf_counter()
state.iterate_async(niter={_UPDATES})
print({_UPDATES} / (time.perf_counter() - began))
"""


def speed(name: str, engine: str = "kernel", **settings: Any) -> float:
    summary = run(engine=engine, rule={"name": name}, stop_at_consensus=False, **settings)
    return summary["turns"] / summary["run_seconds"]


def main() -> None:
    heading("Rule", *(f"`{e}`, turns/s" for e in _ENGINES), *(f"`{e}`, shell" for e in _ENGINES))
    for name in BUILT_IN:
        speeds = [speed(name, engine, **settings) for engine, settings in _loads(name).items()]
        example = EXAMPLES / f"{'experiment' if name == 'best-option' else name}.toml"
        command = f"run {example} --replicates 1 --set horizon=30 --engine"
        measure(f"{command} kernel")  # compiles the rule for this number of arms
        times = [f"{measure(f'{command} {engine}')[0]:.1f} s" for engine in _ENGINES]
        row(
            f"`{name}`", f"{speeds[0] / 1e6:.1f}M", *(f"{s / 1e3:.0f}k" for s in speeds[1:]), *times
        )
    if python := os.environ.get("GRAPH_TOOL_PYTHON"):
        theirs, ours = _beside_graph_tool(python)
        print(
            f"\nOn that graph to t = 300, `voter` makes {ours / 1e6:.0f}M updates a second and "
            f"graph-tool {theirs / 1e6:.0f}M, a ratio of {ours / theirs:.1f}."
        )


def _loads(name: str) -> dict[str, dict[str, Any]]:
    is_bandit = "bandits import" in BUILT_IN[name].read_text()
    swarm = {"topology": _SPARSE["topology"] | {"n": 200}}
    swarm |= {"arms": _TWENTY_ARMS["arms"]} if is_bandit else {}
    return {
        "kernel": _TWENTY_ARMS if is_bandit else _SPARSE | {"horizon": 8, "replicates": 100},
        "virtual": swarm | {"horizon": 400},
        "mqtt": swarm | {"broker": "mosquitto", "pace": 250, "horizon": 750},
    }


def _beside_graph_tool(python: str) -> list[float]:
    graph = ideal_plan(_SPARSE).graph
    arcs = np.column_stack([np.repeat(np.arange(graph.robots), graph.degrees), graph.targets])
    with TemporaryDirectory() as folder:
        np.save(edges := Path(folder, "edges.npy"), arcs[arcs[:, 0] < arcs[:, 1]])
        one_core = os.environ | {"OMP_NUM_THREADS": "1"}
        return side_by_side(
            lambda: float(subprocess.check_output([python, "-c", _PEER, edges], env=one_core)),
            lambda: speed("voter", **_SPARSE, horizon=300, replicates=10),
        )
