"""Work that goes on in the background for the length of a block."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread


@contextmanager
def repeating(step: Callable[[], None], pause_seconds: float) -> Iterator[Thread]:
    """Calls `step` after each pause. Leaving the block waits for a call that is under way."""
    closing = Event()

    def repeat() -> None:
        while not closing.wait(pause_seconds):
            step()

    thread = Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        closing.set()
        thread.join()
