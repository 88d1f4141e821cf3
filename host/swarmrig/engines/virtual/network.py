"""What the network does to a message: when it arrives, if at all, and how often."""

import random
from collections.abc import Callable
from heapq import heappush
from typing import Any

from swarmrig.experiment.schema import Network

# A function and its first argument, because a bound method for each robot would miss the cache
Handler = Callable[[Any, bytes, int], None]
Delivery = tuple[int, int, Handler, Any, bytes]  # the time, and a serial number for ties, go first

_REORDER_MS = 10.0  # the least by which a reordered message may be held back


class Wire:
    """`ticks_a_ms` converts the experiment's milliseconds of model time."""

    def __init__(self, settings: Network, ticks_a_ms: float, key: bytes) -> None:
        self.latency = round(settings.latency_ms * ticks_a_ms)
        self.is_steady = not settings.given().keys() & {
            "jitter_ms",
            "loss",
            "burst_loss",
            "duplicate",
            "reorder",
        }
        self._settings = settings
        self._jitter = settings.jitter_ms * ticks_a_ms
        self._holdback = max(2 * (self.latency + self._jitter), _REORDER_MS * ticks_a_ms)
        self._burst = settings.burst_ms * ticks_a_ms
        self._random = random.Random(key)
        self._links: dict[int, tuple[bool, float]] = {}
        self._serial = 0
        self.flying: list[Delivery] = []  # a heap

    @property
    def longest_delay(self) -> float:
        return self.latency + self._jitter + self._holdback * (self._settings.reorder > 0)

    def send(self, handler: Handler, receiver: Any, payload: bytes, now: int, *robots: int) -> None:
        """`robots` are those whose links the message crosses."""
        settings, draw = self._settings, self._random.random
        if settings.loss and draw() < settings.loss:
            return
        if settings.burst_loss and any(self._is_down(robot, now) for robot in robots):
            return
        for _ in range(2 if settings.duplicate and draw() < settings.duplicate else 1):
            delay = self.latency + self._jitter * draw()
            if settings.reorder and draw() < settings.reorder:
                delay += self._holdback * draw()
            self._serial += 1
            heappush(self.flying, (now + int(delay), self._serial, handler, receiver, payload))

    def _is_down(self, robot: int, now: int) -> bool:
        """Each robot's link is up and down by turns, for exponential times."""
        share = self._settings.burst_loss
        is_down, until = self._links.get(robot) or (self._random.random() >= share, now)
        if now - until > 40 * self._burst:  # long enough for the link to have forgotten its state
            is_down, until = self._random.random() >= share, now
        while until <= now:
            is_down = not is_down
            mean = self._burst if is_down else self._burst * (1 - share) / share
            until += self._random.expovariate(1 / mean)
        self._links[robot] = is_down, until
        return is_down
