"""Links a run to its user: progress goes out, and Ctrl-C or an emergency stop comes in."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from swarmrig.lab.settings import last_halt

OnProgress = Callable[[str, float | None], None]


@dataclass
class Supervisor:
    on_progress: OnProgress | None = None
    stopping: bool = False
    # The mark that the latest emergency stop had left when the run or its sweep was asked for
    earlier_halt: bytes | None = field(default_factory=last_halt)

    def was_halted(self) -> bool:
        """Whether `swarmrig boards --stop` has run on this machine since the run was asked for."""
        return last_halt() != self.earlier_halt

    def show(self, text: str, fraction: float | None = None) -> None:
        if self.on_progress:
            self.on_progress(text, fraction)

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """The first Ctrl-C asks the engine to stop at a safe point. A second one does not wait."""

        def on_signal(number: int, frame: object) -> None:
            if self.stopping:
                raise KeyboardInterrupt
            self.stopping = True

        is_main = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
        earlier = {number: signal.signal(number, on_signal) for number in numbers}
        try:
            yield
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)
