"""What the verdict says of healthy runs, and of faulty ones."""

from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Executor, ProcessPoolExecutor
from itertools import count, islice
from typing import Any

from benchmarks.measure import heading, row
from support.verdicts import HALF_SPEED, LOSSY, on_every_kind, verdict_of
from swarmrig.model.rules.rule import BUILT_IN

ROBOTS, HORIZON = 30, 12  # small runs, in which a fault is hardest to see
HEALTHY_RUNS, FAULTY_RUNS = 240, 36

# name: (runs, robots, settings)
OTHER_CASES: dict[str, tuple[int, int, dict[str, Any]]] = {
    "Healthy, 3 ms latency": (240, 600, {"network": {"latency_ms": 3}}),
    "Healthy, 30 replicates": (60, 40, {"replicates": 30}),
    "Clocks 30% slow": (24, 600, {"network": {"clock_speed": 0.7}}),
    "200 ms latency": (24, 600, {"network": {"latency_ms": 200}}),
    "Arm 1 pays 0.6, declared 0.8": (24, 600, {"arms": {"actual_p": [0.6, 0.4]}}),
}


def main() -> None:
    seeds = count(1_000_000)  # far from those of the tests
    with ProcessPoolExecutor() as pool:
        heading(
            "Rule",
            f"{HEALTHY_RUNS} healthy runs",
            f"{FAULTY_RUNS} at half speed",
            f"{FAULTY_RUNS} with 30% loss",
        )
        for name in BUILT_IN:
            cells = []
            for runs, fault in (HEALTHY_RUNS, {}), (FAULTY_RUNS, HALF_SPEED), (FAULTY_RUNS, LOSSY):
                settings = {"rule": {"name": name}, "horizon": HORIZON, **fault}
                cells.append(_words(pool, on_every_kind(islice(seeds, runs), ROBOTS, settings)))
            row(f"`{name}`", *cells)
        print()
        heading("`best-option`", "Robots", "Verdicts")
        for name, (runs, robots, settings) in OTHER_CASES.items():
            row(name, robots, _words(pool, on_every_kind(islice(seeds, runs), robots, settings)))


def _words(pool: Executor, experiments: Iterable[dict[str, Any]]) -> str:
    """Consistent / no verdict / inconsistent"""
    words = Counter(verdict.word for verdict in pool.map(verdict_of, experiments))
    return f"{words['consistent']} / {words[None]} / {words['inconsistent']}"
