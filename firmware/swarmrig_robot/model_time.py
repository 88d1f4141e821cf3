"""The host's model time, worked out from its beats and the robot's own clock."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SENT = 7  # where MODEL_TIME's fields begin, after those of the BEAT


class ModelTime:
    """It only keeps the beats until it is asked, so a rule that never asks pays nothing.

    Clocks are compared as integers, because a board's floats have only 24 bits.
    """

    def __init__(self) -> None:
        # Beats of a running clock, each as when it came and its fields
        self._last: tuple[int, tuple[Any, ...]] = (0, ())
        self._first = self._previous = self._last
        self._wake, self._time = -1, 0.0

    def hear(self, beat: "tuple[Any, ...]", now: int) -> None:
        self._previous, self._last = self._last, (now, beat)
        if not self._first[1]:
            self._first = self._previous = self._last

    def at(self, wake: int) -> float:
        """The time at a wake. It stays the same throughout the turn, and never goes back."""
        if wake != self._wake:
            self._wake, self._time = wake, max(self._time, self._estimate(wake))
        return self._time

    def _estimate(self, wake: int) -> float:
        came, beat = self._last
        if len(beat) <= _SENT:
            raise ValueError("the host tells the time only to a rule that needs_wake_time")
        sent, _, _, interval, drift, speed = beat[_SENT:]
        own_span, host_span = came - self._first[0], sent - self._first[1][_SENT]
        # Over a shorter span, the network's jitter would pass for the clock's speed.
        if host_span > interval // 2:
            speed = min(max(own_span / host_span, speed * (1 - drift)), speed * (1 + drift))
        # How far the host's clock had gone past the last beat, by each of the last two. A beat
        # can be late but never early, so the one that gives more was delayed less.
        came_before, previous = self._previous
        elapsed = max((wake - came) / speed, previous[_SENT] - sent + (wake - came_before) / speed)
        # The last beat may have changed the pace after this wake.
        _, _, _, _, _, delay, _, then, time, pace = (previous if elapsed < 0 else beat)[:10]
        return float(time + (sent - then - delay + elapsed) * pace)
