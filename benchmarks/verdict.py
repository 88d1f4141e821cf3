"""How often the verdict says "inconsistent" of healthy runs, and of faulty ones."""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import swarmrig
from benchmarks.measure import heading, row
from swarmrig.analysis.reading import read_run
from swarmrig.analysis.verdict import judge
from swarmrig.experiment.plan import make_plan
from swarmrig.experiment.schema import Kind
from swarmrig.record.folder import open_folder

KINDS = get_args(Kind)

# name: (runs, robots, settings)
CASES: dict[str, tuple[int, int, dict[str, Any]]] = {
    "Healthy": (600, 200, {}),
    "Healthy, 600 robots": (240, 600, {}),
    "Healthy, 3 ms latency": (240, 600, {"network": {"latency_ms": 3}}),
    "Healthy, 30 replicates of 40 robots": (240, 40, {"replicates": 30}),
    "Clocks 30% slow": (120, 600, {"network": {"clock_speed": 0.7}}),
    "200 ms latency": (120, 600, {"network": {"latency_ms": 200}}),
    "Arm 1 pays 0.6, declared 0.8": (120, 600, {"arms": {"actual_p": [0.6, 0.4]}}),
}


def main() -> None:
    heading("Runs on the virtual engine, over all 12 kinds of graph", "Runs", "Inconsistent")
    with ProcessPoolExecutor() as pool:
        for number, (name, (runs, robots, settings)) in enumerate(CASES.items()):
            experiments = [
                {"seed": 10_000 * number + run, "topology": {"kind": kind, "n": robots}, **settings}
                for run, kind in enumerate(islice(cycle(KINDS), runs))
            ]
            alarms = Counter(pool.map(verdict_of, experiments))["inconsistent"]
            row(name, runs, f"{alarms} ({alarms / runs:.1%})")


def verdict_of(experiment: dict[str, Any]) -> str | None:
    """The verdict of `swarmrig run`, without the time that its figure takes."""
    with TemporaryDirectory() as out:
        swarmrig.run(experiment, engine="virtual", out=out, workers=1, report=False)
        folder = open_folder(Path(out))
        plan = make_plan(folder.manifest.experiment, folder.graph())
        return judge(plan, folder, read_run(folder)).word
