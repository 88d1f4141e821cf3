"""Collects each robot's last STATUS, which says whether the record has all of its reports."""

from collections.abc import Callable, Iterable

from swarmrig.coordinator.pending import PendingReplies
from swarmrig.coordinator.recorder import Recorder, Status
from swarmrig_protocol.messages import DROP_REASONS


class Drain:
    def __init__(
        self, ask: Callable[[int, int], None], recorder: Recorder, dropped: list[int]
    ) -> None:
        self.pending = PendingReplies(ask)
        self._recorder, self._dropped = recorder, dropped
        self._statuses: dict[int, Status] = {}  # each robot's latest
        self._hold_beat: int | None = None  # the beat that stopped the robots, while they stand

    def begin(self, robots: Iterable[int], hold_beat: int, now: int) -> None:
        self._hold_beat = hold_beat
        self.pending.add(robots, now)

    def cancel(self) -> None:
        self._hold_beat = None
        self.pending.clear()

    def note(self, robot: int, status: Status) -> bool:
        """Returns whether it is final: the robot has stopped, and has no turn under way."""
        if self._hold_beat is None or robot in self.pending.waiting:
            self._statuses[robot] = status
        return self._hold_beat is not None and status.beat >= self._hold_beat

    def on_reboot(self, robot: int, old_life: int, now: int) -> None:
        self.end_life(robot, old_life, True, now)
        if self._hold_beat is not None:
            self.pending.add([robot], now)

    def end_life(self, robot: int, life: int, is_silent: bool, now: int) -> None:
        status = self._statuses.pop(robot, None)
        self._recorder.end_life(robot, life, None if is_silent else status, now)
        if status:
            for reason, name in enumerate(DROP_REASONS):
                self._dropped[reason] += getattr(status, name)
