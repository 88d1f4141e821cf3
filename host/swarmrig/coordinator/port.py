"""What an engine gives the coordinator: a way out, and the time scales of its transport."""

from dataclasses import dataclass
from typing import Protocol

from swarmrig.experiment.schema import Fault


class HostPort(Protocol):
    def to_robot(self, robot: int, payload: bytes, /) -> None: ...

    def to_all(self, payload: bytes, /) -> None: ...

    def alarm(self, due: int, /) -> None:
        """Call `Coordinator.on_alarm` at this time, in place of any time given before."""

    def inflict(self, fault: Fault, /) -> None:
        """One of the experiment's faults is due."""

    def vet(self, robot: int, hello: bytes, /) -> str | None:
        """Why this robot must not take part, with the remedy."""

    def label(self, robot: int, /) -> str:
        """What to call a robot in a message to the user."""


@dataclass(frozen=True)
class Timing:
    """In ticks: the microseconds of the robots' clocks."""

    period: float  # between one robot's wakes, at first
    adapts: bool  # whether the period follows what the transport can carry
    timeout: int | None  # for a reply within a turn; None follows the period
    lead: int  # from the first beat to time 0
    beat: int  # between beats
    patience: int  # without a beat, before a robot takes the host to be gone
    retry: int  # of silence before asking a robot again
    join_limit: int  # of no progress before the run is given up
    drain_limit: int  # of no progress before the last reports are given up
    flush: int  # between writes to the record
    tick_seconds: float = 1e-6
    clock_speed: float = 1.0  # of the robots' clocks
    clock_drift: float = 0.0  # the fraction by which one robot's may differ from that
    distant: tuple[int, ...] = ()  # robots on slower links than the rest
