"""Many boards at once. One that fails does not stop the others."""

import io
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from swarmrig.errors import SwarmrigError
from swarmrig.fleet.flashing.kit import Kit
from swarmrig.fleet.flashing.steps import Findings, Outcome, flash, inspect
from swarmrig.fleet.ports import Port
from swarmrig.lab import Lab

Item = TypeVar("Item")
Value = TypeVar("Value")

_MOST_AT_ONCE = 16


@dataclass(frozen=True)
class BoardResult:
    port: Port
    board_id: str | None
    is_ok: bool
    text: str


def flash_fleet(
    ports: list[Port],
    kit: Kit,
    lab: Lab,
    images: list[Path],
    may_destroy: Callable[[list[Findings]], bool],
    must_erase: bool = False,
    is_dry_run: bool = False,
) -> list[BoardResult]:
    """`lab` is saved with each board that is done, and not before: others may need it as it was."""
    results: dict[Port, BoardResult] = {}
    boards: list[Findings] = []
    for port, found in _each(ports, lambda port: inspect(port, kit, must_erase)):
        if isinstance(found, SwarmrigError):
            results[port] = BoardResult(port, None, False, str(found))
        elif is_dry_run:
            plan = ", and ".join(filter(None, [found.loss, _copying(found, kit)]))
            results[port] = BoardResult(port, found.board_id, True, f"would {plan}")
        else:
            boards.append(found)
    at_risk = [board for board in boards if board.loss]
    if at_risk and not may_destroy(at_risk):
        for board in at_risk:
            text = f"left as it was. To {board.loss}, confirm or add --yes."
            results[board.port] = BoardResult(board.port, board.board_id, False, text)
            boards.remove(board)
    ports_by_id: dict[str, Port] = {}
    saving = threading.Lock()

    def flash_and_remember(board: Findings) -> Outcome:
        outcome = flash(board, kit, images)
        with saving:
            mark = board.port.mark
            lab.boards = {name: old * (old != mark) for name, old in lab.boards.items()}
            lab.boards[outcome.board_id] = mark
            lab.save()
        return outcome

    for board, outcome in _each(boards, flash_and_remember):
        port = board.port
        if isinstance(outcome, SwarmrigError):
            results[port] = BoardResult(port, board.board_id, False, str(outcome))
            continue
        twin = ports_by_id.setdefault(outcome.board_id, port)
        trouble = (
            outcome.trouble if twin == port else f"{twin.device} has the same id. Use only one"
        )
        done = "installed MicroPython, " * bool(board.chip) + f"copied {outcome.copied} files"
        text = f"{done}, but {trouble}." if trouble else f"{done}, verified, joined the Wi-Fi"
        results[port] = BoardResult(port, outcome.board_id, not trouble, text)
    return [results[port] for port in ports]


def _copying(found: Findings, kit: Kit) -> str:
    return f"copy {len(kit.files) + 1 if found.chip else len(found.stale)} files"


def _each(
    items: list[Item], work: Callable[[Item], Value]
) -> Iterable[tuple[Item, Value | SwarmrigError]]:
    def attempt(item: Item) -> Value | SwarmrigError:
        try:
            return work(item)
        except SwarmrigError as error:
            return error

    # mpremote prints whatever a board said when it finds no prompt.
    with redirect_stdout(io.StringIO()), ThreadPoolExecutor(_MOST_AT_ONCE) as pool:
        try:
            return list(zip(items, pool.map(attempt, items), strict=True))
        except KeyboardInterrupt:
            print("Finishing the boards that are under way...", file=sys.stderr)
            raise
