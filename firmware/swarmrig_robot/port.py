"""The robot's only way out. An engine or a board supplies it. Only type checkers import this."""

from typing import Protocol


class Port(Protocol):
    def to_host(self, payload: bytes) -> None: ...

    def to_peer(self, index: int, payload: bytes) -> None: ...

    def follow(self, run: int, index: int) -> None:
        """From now on, deliver this run's beats and what its robots send to this index."""

    def alarm(self, due: int) -> None:
        """Call `Robot.wake` at this time, in place of any time given before."""
