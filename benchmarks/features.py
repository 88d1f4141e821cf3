"""Each feature from the shell on one input and on one ten times as large, to see how it scales."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import numpy as np

import swarmrig
from benchmarks.commands import measure
from benchmarks.measure import NEARLY_TIED, heading, row
from swarmrig.experiment.schema import Kind


def main() -> None:
    heading("Feature", "Small", "Ten times as large")
    with TemporaryDirectory() as name:
        folder = Path(name)
        for kind in get_args(Kind):
            command = f"run --engine kernel --set horizon=3 --set topology.kind={kind}"
            both(f"`{kind}`, 10^5 robots", lambda x, c=command: f"{c} --set topology.n={x * 10**5}")
        for scale in (1, 10):
            edges = np.random.default_rng(1).integers(20_000 * scale, size=(100_000 * scale, 2))
            np.savetxt(folder / f"{scale}.csv", edges, "%d", ",")
            swarmrig.run(
                engine="virtual",
                topology={"n": 2000},
                arms={"p": NEARLY_TIED},
                stop_at_consensus=False,
                horizon=500 * scale,
                out=folder / str(scale),
                report=False,
            )
        both(
            "Edge list, 10^5 edges",
            lambda x: f"run --engine kernel --set topology.file={folder / str(x)}.csv",
        )
        both(
            "`theory`, torus of 1,000",
            lambda x: f"theory --set topology.kind=torus --set topology.n={x * 1000}",
        )
        for command in ("report", "audit", "export", "export --format parquet"):
            both(f"`{command}`, 10^6 turns", lambda x, c=command: f"{c} {folder / str(x)}")


def both(name: str, command: Callable[[int], str]) -> None:
    results = [measure(command(scale)) for scale in (1, 10)]
    row(name, *(f"{seconds:.1f} s, {memory / 1e6:.0f} MB" for seconds, memory, _ in results))
