"""When a robot wakes. Times are microseconds on the robot's own clock, which never wraps."""

from math import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from swarmrig_robot.port import Port
    from swarmrig_robot.stream import Stream

NEVER = 1 << 62


class WakeClock:
    """`speed` is how many times as often as the host's period this robot wakes.

    `first_wait`, in periods, is given only for a rule that sets its own waits.
    """

    def __init__(
        self,
        port: "Port",
        stream: "Stream",
        speed: float,
        is_periodic: bool,
        first_wait: float | None,
    ) -> None:
        self.due = NEVER
        self._port, self._stream, self._speed = port, stream, speed
        self._draws_waits = not is_periodic and first_wait is None
        self._period = 0.0  # 0 while the clock is stopped
        phase = stream.random()
        self._periods_left = phase if is_periodic else -log(1 - phase)
        self._periods_left *= 1 if first_wait is None else first_wait

    def advance(self) -> None:
        """The next wait counts from when this wake was due, so lateness never slows the clock."""
        if self._draws_waits:
            self.due -= int(self._period * log(1.0 - self._stream.random()))
        else:  # a rule that sets its own waits calls `wait` when the turn ends
            self.due += int(self._period)

    def wait(self, mean: float, since: int) -> None:
        """Replaces the next wake by one after an exponential wait of `mean` periods."""
        if not 0 < mean < 1e9:
            raise ValueError(f"me.wait must be above 0 and below 1e9, not {mean}")
        self._periods_left = -mean * log(1 - self._stream.random())
        if self._period:
            self.due = since + 1 + int(self._periods_left * self._period)
            self._port.alarm(self.due)

    def set_period(self, period: float, now: int) -> int:
        """Stretches the wait to a new mean period; 0 stops the clock. Returns the wakes skipped."""
        period = period / self._speed if self._speed else 0
        if period == self._period:
            return 0
        skipped = 0
        if self._period:
            if self.due < now and period:  # an overdue wake stays overdue
                self._period = period
                return 0
            skipped = self.skip_overdue(now)
            self._periods_left = max(self.due - now, 0) / self._period
        self._period = period
        self.due = now + int(self._periods_left * period) if period else NEVER
        self._port.alarm(self.due)
        return skipped

    def skip_overdue(self, now: int) -> int:
        """A robot that has fallen far behind counts the wakes it owes, rather than take each."""
        skipped = max(int((now - self.due) / self._period), 0)
        self.due += int(skipped * self._period)
        return skipped
