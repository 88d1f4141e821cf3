"""Model time as a function of the host's ticks: straight between changes of pace."""

from array import array
from math import ceil

import numpy as np

from swarmrig.support.arrays import Floats, Ints


class ModelClock:
    def __init__(self, start: int, speed: float) -> None:
        self.start = start
        self.speed = speed  # model seconds a tick
        # Arrays, which numpy reads in place: a night's run changes pace thousands of times.
        self._ticks, self._times = array("d", [start]), array("d", [0])

    def set_speed(self, speed: float, now: int) -> None:
        if now > self._ticks[-1]:
            self._times.append(self.time(now))
            self._ticks.append(now)
        self.speed = speed

    def time(self, now: int) -> float:
        return self._times[-1] + max(now - self._ticks[-1], 0) * self.speed

    def tick(self, time: float) -> int:
        """When a model time will come, at the present speed."""
        return int(self._ticks[-1]) + ceil((time - self._times[-1]) / self.speed)

    def times(self, ticks: Ints) -> Floats:
        beyond = np.maximum(ticks - self._ticks[-1], 0) * self.speed
        times: Floats = np.interp(ticks, self._ticks, self._times) + beyond
        return times
