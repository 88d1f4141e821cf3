"""Twenty minutes of 1,000 robots on Mosquitto, which is killed and restarted three times."""

import psutil

from benchmarks.measure import NEARLY_TIED, heading, row, run
from support.brokers import OwnBroker

MINUTES, PACE = 20, 2


def main() -> None:
    memory: dict[int, float] = {}
    with OwnBroker("mosquitto") as broker:

        def watch(text: str, fraction: float | None) -> None:
            if fraction is not None:
                memory.setdefault(int(fraction * MINUTES), psutil.Process().memory_info().rss / 1e6)
                if 4 * fraction > broker.restarts + 1 and broker.restarts < 3:
                    broker.restart()

        summary = run(
            broker=str(broker.address),
            topology={"n": 1000},
            arms={"p": NEARLY_TIED},
            stop_at_consensus=False,
            pace=PACE,
            horizon=60 * MINUTES * PACE,
            progress=watch,
        )
    minutes = [1, MINUTES // 2, MINUTES - 1]
    heading("Restarts", "Turns", "Time-outs", "Missed", "Log gaps", f"MB at minutes {minutes}")
    counts = [f"{summary[key]:,}" for key in ("turns", "timeouts", "missed", "log_gaps")]
    row(broker.restarts, *counts, ", ".join(f"{memory[minute]:.0f}" for minute in minutes))
