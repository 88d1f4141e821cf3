"""The emergency stop: tells every board to halt its body, until each has confirmed it."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

from swarmrig.errors import RunError
from swarmrig.lab.broker.address import Address
from swarmrig.lab.broker.connection import connected, exchange
from swarmrig.lab.broker.local import is_url, open_broker
from swarmrig.lab.contents import own_brokers
from swarmrig.lab.settings import Lab, note_halt
from swarmrig_protocol import topics
from swarmrig_protocol.messages import COMMAND, HALT, is_halt

_REPEAT_SECONDS = 0.25
# It listens a little longer, for a board that resets to stop or that was flashed elsewhere.
_LINGER_SECONDS = 0.5


class Halting:
    """Calls until the lab's boards have confirmed, or for all of `seconds` if it knows none."""

    def __init__(self, lab: Lab, seconds: float) -> None:
        self.confirmed: dict[str, str] = {}  # by board, the error from its stop(), or ""
        self.broker_errors: list[RunError] = []
        self._lab = lab
        self._earliest_end = 0.0
        self._deadline = time.monotonic() + seconds

    @property
    def missing(self) -> list[str]:
        return sorted(name for name in self._lab.boards if name not in self.confirmed)

    def run(self, broker_choice: str | None) -> None:
        """Calls on all of the boards' brokers at once, unless the choice is one broker's URL."""
        brokers: list[Address | str | None] = []
        if not is_url(broker_choice):
            brokers += own_brokers(self._lab)
        if self._lab.host or not brokers:
            brokers.append(broker_choice)
        try:
            with ThreadPoolExecutor(len(brokers)) as threads:
                self.broker_errors = list(filter(None, threads.map(self._insist, brokers)))
        finally:
            # This comes last, so that it also stops a run that began too late to hear the call.
            with suppress(OSError):
                note_halt()

    def _insist(self, broker: Address | str | None) -> RunError | None:
        """Tries again, because a halt ends a run and its broker, which late boards still need."""
        while True:
            trouble = None
            try:
                self._call_through(broker)
            except RunError as error:
                trouble = error
                time.sleep(_REPEAT_SECONDS)
            if not self._is_waiting():
                return trouble

    def _call_through(self, broker: Address | str | None) -> None:
        with ExitStack() as stack:
            if not isinstance(broker, Address):
                broker = stack.enter_context(open_broker(broker, for_lab=True)).address
            topic = topics.up(f"{topics.BOARDS}/+")
            connection = stack.enter_context(connected(broker, topic, on_message=self._on_message))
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
        is_complete = bool(self._lab.boards) and not self.missing
        return not is_complete and time.monotonic() < self._deadline

    def _on_message(self, topic: str, payload: bytes) -> None:
        if is_halt(payload):
            board = topic.rpartition("/")[2]
            error = payload[COMMAND.size :].decode(errors="replace")
            if board not in self.confirmed:
                self._earliest_end = min(time.monotonic(), self._deadline) + _LINGER_SECONDS
            self.confirmed[board] = self.confirmed.get(board) or error
