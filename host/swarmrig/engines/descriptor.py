"""What each engine can do. Code outside this package asks here, and never tests a name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from swarmrig.engines.job import Job
from swarmrig.support import limits

# The parts of an experiment that not every engine can honour
Feature = Literal["pace", "robots", "network", "arms.actual_p", "faults", "partitions"]


@dataclass(frozen=True)
class Engine:
    name: str
    run: Callable[[Job], None]
    most_robots: int
    features: tuple[Feature, ...]
    keeps_turns: bool  # whether its record has a row for each turn, or only totals
    keeps_wall_time: bool  # whether it runs on the wall clock, over a real broker


# Each is imported when it runs, so that none waits for the libraries of another.
def _run_virtual(job: Job) -> None:
    from swarmrig.engines.virtual.engine import run

    run(job)


def _run_mqtt(job: Job) -> None:
    from swarmrig.engines.mqtt.engine import run

    run(job)


def _run_kernel(job: Job) -> None:
    from swarmrig.engines.kernel.engine import run

    run(job)


VIRTUAL = Engine(
    "virtual",
    _run_virtual,
    limits.VIRTUAL_ROBOTS,
    features=("network", "arms.actual_p", "faults", "partitions"),
    keeps_turns=True,
    keeps_wall_time=False,
)
MQTT = Engine(
    "mqtt",
    _run_mqtt,
    limits.MQTT_ROBOTS,
    features=("pace", "robots", "arms.actual_p", "faults"),
    keeps_turns=True,
    keeps_wall_time=True,
)
KERNEL = Engine(
    "kernel", _run_kernel, limits.ROBOTS, features=(), keeps_turns=False, keeps_wall_time=False
)
ENGINES = {engine.name: engine for engine in (VIRTUAL, MQTT, KERNEL)}
