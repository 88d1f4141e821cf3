"""The bodies of a run's boards. A body may decide the rewards, so it is part of the experiment."""

from swarmrig.fleet.survey import Hello
from swarmrig.record.boards import BODY_HASH


class BodyCheck:
    """Holds every board, at every boot, to the first body that the run has seen."""

    def __init__(self, may_differ: bool) -> None:
        self._may_differ = may_differ
        self._first: tuple[str, str | None] | None = None

    def refusal(self, board_id: str, hello: Hello) -> str | None:
        # Another implementation names no firmware, and has no hash to compare.
        if self._may_differ or "firmware" not in hello.facts:
            return None
        body = hello.facts.get(BODY_HASH)
        if self._first is None:
            self._first = board_id, body
        first_id, first_body = self._first
        if body == first_body:
            return None
        other = "it began the run with" if first_id == board_id else f"board {first_id} has"
        return (
            f"it has {_named(body)}, and {other} {_named(first_body)}. Give the boards one body "
            "with `swarmrig flash --body FILE`, or set robots.mixed_bodies = true."
        )


def _named(body: str | None) -> str:
    return f"body {body}" if body else "no body"
