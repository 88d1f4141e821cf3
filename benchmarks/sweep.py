"""A 20 x 20 grid with 1,000 replicates of Figure 1's swarm, as a whole command."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.commands import measure
from benchmarks.measure import heading, row
from swarmrig.support.files import CACHE_VARIABLE

_ARMS = ",".join(f"[0.8,{0.035 * step:.3f}]" for step in range(1, 21))
GRID = (
    "sweep --engine kernel --replicates 1000 --seed 1 "
    f"--vary rule.mu=0.05:1:0.05 --vary arms.p={_ARMS}"
)


def main() -> None:
    heading("400 cells of 1,000 replicates", "Seconds", "MB")
    with TemporaryDirectory() as folder, patch.dict(os.environ, {CACHE_VARIABLE: folder}):
        cases = {"Empty cache": "first", "Rule compiled": "second", "Every cell finished": "second"}
        for name, out in cases.items():
            seconds, memory, _ = measure(f"{GRID} --out {Path(folder, out)}")
            row(name, f"{seconds:.1f}", f"{memory / 1e6:.0f}")
