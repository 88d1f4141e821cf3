"""The bodies of a run's boards. A body may decide the rewards, so it is part of the experiment."""

from swarmrig.lab.contents import find_body_source
from swarmrig.lab.survey import Hello
from swarmrig.record.boards import BODY_HASH, BoardRecord
from swarmrig.record.folder import RunFolder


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


def keep_bodies(board: BoardRecord, folder: RunFolder) -> None:
    """Copies the source of each body that the board has reported into the run's folder."""
    for facts in board.boots:
        digest = facts.get(BODY_HASH)
        if not isinstance(digest, str) or digest in board.bodies:
            continue
        board.bodies[digest] = None
        source = find_body_source(digest)
        if source is not None:  # Then we made the hash ourselves, so it is safe in a path.
            name = f"inputs/bodies/{digest}.py"
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(source.encode())
            board.bodies[digest] = name


def _named(body: str | None) -> str:
    return f"body {body}" if body else "no body"
