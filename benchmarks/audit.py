"""How often the audit names a robot in healthy runs, and the culprit among 200 in faulty ones."""

from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import pytest

import swarmrig
from benchmarks.measure import heading, row
from support import bugs
from swarmrig.analysis.audit.audit import audit
from swarmrig.experiment.schema import Kind
from swarmrig.record.folder import open_folder

_LOSSY = {"latency_ms": 10, "jitter_ms": 10, "loss": 0.02}
_PLANTED = {
    "A clock twice too fast": "fast_clock",
    "Always the same neighbour": "same_neighbour",
    "Adopting on reward 0": "adopts_on_no_reward",
    "Lying": "lies",
    "A shared seed": "shares_a_seed",
}


def main() -> None:
    heading("Runs of 200 robots", "Runs", "To consensus", "To t = 80")
    lengths: list[dict[str, Any]] = [{}, {"horizon": 80, "stop_at_consensus": False}]
    healthy = [
        {"seed": seed, "topology": {"kind": kind}, "network": _LOSSY if seed % 5 == 0 else {}}
        for seed, kind in zip(range(360), cycle(get_args(Kind)))
    ]
    with ProcessPoolExecutor() as pool:
        named = [pool.map(accused, [case | length for case in healthy]) for length in lengths]
        cells = [f"{sum(map(bool, robots)) / len(healthy):.1%}" for robots in named]
        row("Healthy, all kinds of graph: any robot named", len(healthy), *cells)
        for name, plant in _PLANTED.items():
            cases = [[{"seed": seed, **length} for seed in range(40)] for length in lengths]
            named = [pool.map(accused, runs, cycle([plant])) for runs in cases]
            hits = [sum(bugs.CULPRIT in robots for robots in runs) for runs in named]
            row(f"{name}: the culprit named", 40, *(f"{count / 40:.0%}" for count in hits))


def accused(experiment: dict[str, Any], plant: str | None = None) -> set[int]:
    with TemporaryDirectory() as out, pytest.MonkeyPatch.context() as patch:
        if plant:
            getattr(bugs, plant)(patch)
        swarmrig.run(experiment, engine="virtual", out=out, workers=1, report=False)
        return {finding["robot"] for finding in audit(open_folder(Path(out)))["findings"]}
