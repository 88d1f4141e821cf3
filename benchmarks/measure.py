"""What the benchmarks share."""

import statistics
import time
from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import Any

import swarmrig
from swarmrig.analysis.summary import Summary

MU = 0.2
NEARLY_TIED = [0.8, 0.79]


def run(**settings: Any) -> Summary:
    with TemporaryDirectory() as folder:
        defaults = {"out": folder, "report": False, "workers": 1}
        return swarmrig.run(**(defaults | settings)).summary


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def side_by_side(*timers: Callable[[], float], rounds: int = 3) -> list[float]:
    """Medians. The timers take turns, so that a slow spell of the machine hits them all."""
    results = [[timer() for timer in timers] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def heading(*cells: str) -> None:
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
