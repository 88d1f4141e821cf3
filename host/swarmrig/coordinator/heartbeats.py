"""Calls robots whose heartbeat has stopped: one may have rebooted, and its one HELLO been lost."""

from collections.abc import Callable

from swarmrig.coordinator.pending import PendingReplies
from swarmrig.coordinator.port import Timing


class HeartbeatMonitor:
    def __init__(self, call: Callable[[int, int], None], reported: list[int]) -> None:
        """`reported` is kept up to date with the time of each robot's latest report."""
        self.quiet = PendingReplies(call)
        self._reported, self._heard = reported, [0] * len(reported)

    def hear(self, robot: int, now: int) -> None:
        self._heard[robot] = now
        if robot in self.quiet.waiting:
            self.quiet.replied(robot, now)

    def last_heard(self, robot: int) -> int:
        return max(self._heard[robot], self._reported[robot])

    def look(self, timing: Timing, excused: set[int], now: int) -> None:
        # A robot that has been quiet for a quarter of its patience speaks up at the next beat.
        since = now - timing.patience // 4 - 2 * timing.beat
        times = zip(self._heard, self._reported, strict=True)
        quiet = {robot for robot, (a, b) in enumerate(times) if a < since and b < since}
        if fresh := quiet - excused - self.quiet.waiting:
            self.quiet.add(sorted(fresh), now)
