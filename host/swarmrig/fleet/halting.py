"""The emergency stop: tells every board to halt its body, until each has confirmed it."""

import time
from collections.abc import Collection
from contextlib import closing

from swarmrig.broker.connection import Connection, exchange
from swarmrig.broker.local import open_broker
from swarmrig.errors import RunError
from swarmrig_protocol import topics
from swarmrig_protocol.messages import COMMAND, HALT, is_halt

_REPEAT_SECONDS = 0.25
_LINGER_SECONDS = 0.5  # for a board that resets to stop, or one that was flashed elsewhere


class Halting:
    """With no `expected` boards, it listens for all of `seconds`."""

    def __init__(self, expected: Collection[str], seconds: float) -> None:
        self.confirmed: dict[str, str] = {}  # by board, the error from its stop(), or ""
        self.broker_error: RunError | None = None
        self._expected = set(expected)
        self._earliest_end = 0.0
        self._deadline = time.monotonic() + seconds

    @property
    def missing(self) -> list[str]:
        return sorted(self._expected - self.confirmed.keys())

    def run(self, broker_choice: str | None) -> None:
        """A halt ends a run, and with it the run's broker. Late boards then need another."""
        while True:
            try:
                self._call_through(broker_choice)
                self.broker_error = None
            except RunError as error:
                self.broker_error = error
                time.sleep(_REPEAT_SECONDS)
            if not self._is_waiting():
                return

    def _call_through(self, broker_choice: str | None) -> None:
        with (
            open_broker(broker_choice, for_lab=True) as broker,
            closing(Connection(broker.address, self._on_message)) as connection,
        ):
            connection.follow([topics.up(f"{topics.BOARDS}/+")])
            connection.establish()
            self._earliest_end, called = time.monotonic() + _LINGER_SECONDS, 0.0
            while connection.online:
                now = time.monotonic()
                if now > self._earliest_end and not self._is_waiting():
                    return
                if now - called > _REPEAT_SECONDS:
                    called = now
                    connection.publish(topics.ROLL_CALL, COMMAND.pack(0, HALT))
                exchange([connection], 0.02)

    def _is_waiting(self) -> bool:
        is_complete = bool(self._expected) and not self.missing
        return not is_complete and time.monotonic() < self._deadline

    def _on_message(self, topic: str, payload: bytes) -> None:
        if is_halt(payload):
            board = topic.rpartition("/")[2]
            error = payload[COMMAND.size :].decode(errors="replace")
            if board not in self.confirmed:
                self._earliest_end = min(time.monotonic(), self._deadline) + _LINGER_SECONDS
            self.confirmed[board] = self.confirmed.get(board) or error
