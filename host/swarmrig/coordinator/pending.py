"""Asks each of many robots for a reply, a few at a time: a broker drops what it cannot queue."""

from collections import deque
from collections.abc import Callable, Iterable


class PendingReplies:
    def __init__(self, ask: Callable[[int, int], None], window: int = 100) -> None:
        """`ask` takes a robot and the time. At most `window` robots owe a reply at once."""
        self.waiting: set[int] = set()
        self.progressed = 0  # when a robot last replied or was added
        self._ask = ask
        self._window = window
        self._queue: deque[int] = deque()
        self._asked: dict[int, None] = {}

    def add(self, robots: Iterable[int], now: int) -> None:
        """Waits for these robots. They are not asked before the next `retry`."""
        fresh = [robot for robot in robots if robot not in self.waiting]
        self.waiting.update(fresh)
        self._asked.update(dict.fromkeys(fresh))
        self.progressed = now

    def retry(self, now: int) -> None:
        """Asks again. Those that have not replied go to the back, so as not to hold up the rest."""
        self._queue.extend(self._asked)
        self._asked = {}
        self._fill_window(now)

    def replied(self, robot: int, now: int) -> None:
        self.waiting.discard(robot)
        self._asked.pop(robot, None)
        self.progressed = now
        self._fill_window(now)

    def clear(self) -> None:
        self.waiting, self._queue, self._asked = set(), deque(), {}

    def _fill_window(self, now: int) -> None:
        while self._queue and len(self._asked) < self._window:
            robot = self._queue.popleft()
            if robot in self.waiting and robot not in self._asked:
                self._asked[robot] = None
                self._ask(robot, now)
