"""Finds the fastest pace at which a turn stays short against the time between wakes."""

import math
from collections import deque
from collections.abc import Collection, Sequence

import numpy as np

from swarmrig.support.arrays import Rows
from swarmrig_protocol.messages import TIMEOUT, TURN

_TURN_SHARE = 0.015
_DISTANT_TURN_SHARE = 0.02
_SHORTEST_PERIOD = 20_000  # a board's sleeps are rounded to a millisecond or more
_LEAST_TURNS = 12
_LIGHT_LOAD = 300  # turns a second that any broker carries
_SHORTEST_TIMEOUT, _LONGEST_TIMEOUT = 500_000, 5_000_000


def reply_timeout(period: float, some_are_crashed: bool) -> int:
    """Generous, unless asks are meant to go unanswered: each long wait would cost a wake."""
    if some_are_crashed:
        return int(min(max(period / 4, _SHORTEST_TIMEOUT / 10), _LONGEST_TIMEOUT))
    return int(min(max(period, _SHORTEST_TIMEOUT), _LONGEST_TIMEOUT))


class Pacer:
    """Chooses the period for `pace = "auto"`. `distant` robots have slower links than the rest."""

    def __init__(self, robots: int, distant: Sequence[int] = ()) -> None:
        self._robots, self._distant = robots, distant
        self._distant_latencies: deque[float] = deque(maxlen=_LEAST_TURNS)
        # The share of the period that a turn may take. A larger swarm has less noise to hide
        # the effect of a delay, so it is allowed less.
        self._target = _TURN_SHARE * min(1, math.sqrt(200 / robots))
        self._floor = 0.0  # a little above the period that last proved too short
        self._turns = self._timeouts = 0
        self._seconds = 0.0
        self._latency = 0.0

    def next_period(self, period: float, rows: Rows, absent: Collection[int]) -> float:
        """`rows` are those recorded since the last call. `absent` robots answer at no pace."""
        turns = rows[rows["event"] == TURN]
        timeouts = rows["asked"][rows["event"] == TIMEOUT]
        self._timeouts += int(np.isin(timeouts, [*absent], invert=True).sum())
        # A few time-outs are lost messages or dead robots, and slowing down would cure neither.
        if self._timeouts > max(_LEAST_TURNS, self._turns + len(turns)):
            self._timeouts = 0
            return max(period, min(2 * period, _LONGEST_TIMEOUT))
        wanted = self._for_the_swarm(period, turns)
        if not self._distant:
            return wanted
        # A few boards on Wi-Fi would vanish in the mean over many emulated robots.
        self._distant_latencies.extend(turns["latency"][np.isin(turns["robot"], self._distant)])
        if not self._distant_latencies:
            return max(wanted, period)
        least = float(np.median(self._distant_latencies)) * 1e6 / _DISTANT_TURN_SHARE
        is_near = 0.8 < least / period < 1.2
        return max(wanted, period if is_near else min(least, 2 * period))

    def _for_the_swarm(self, period: float, turns: Rows) -> float:
        self._turns += len(turns)
        self._seconds += float(turns["latency"].sum())
        if self._turns < _LEAST_TURNS:
            return period
        earlier, self._latency = self._latency, self._seconds * 1e6 / self._turns
        self._turns, self._timeouts, self._seconds = 0, 0, 0.0
        excess = self._latency / period / self._target
        if excess > 1.2:
            if self._latency < earlier / 2:  # a queue is draining already
                return period
            self._floor = period * 1.15
            return period * min(2, max(1.15, math.sqrt(excess)))
        self._floor *= 0.99
        # Latency says little about how near saturation is, so a loaded broker is tried gently.
        most = 2 if self._robots * 1e6 / period < _LIGHT_LOAD else 1.2
        wanted = max(period * max(1 / most, math.sqrt(excess)), self._floor, _SHORTEST_PERIOD)
        return wanted if wanted < 0.95 * period else period
