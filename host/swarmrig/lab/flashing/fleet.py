"""Many boards at once. One that fails does not stop the others."""

import io
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from swarmrig.errors import RunError, SwarmrigError, some_of
from swarmrig.lab.broker.address import Address, refuse_unless_accepted
from swarmrig.lab.broker.local import lab_address
from swarmrig.lab.contents import Contents, load_copy
from swarmrig.lab.flashing.guard import Guard
from swarmrig.lab.flashing.keeping import describe
from swarmrig.lab.flashing.kit import Kit
from swarmrig.lab.flashing.proof import LabBroker
from swarmrig.lab.flashing.steps import Findings, FlashedBoard, flash, inspect
from swarmrig.lab.ports import Port
from swarmrig.lab.settings import HOST_USER, Lab

Item = TypeVar("Item")
Value = TypeVar("Value")

_MOST_AT_ONCE = 16


@dataclass(frozen=True)
class BoardResult:
    port: Port
    board_id: str | None
    is_ok: bool
    text: str
    contents: Contents | None = None  # This is what the board holds now.


def refuse_boards_in_a_run(
    ports: list[Port], kit: Kit, earlier: Lab, lab: Lab, are_named: bool
) -> dict[Port, BoardResult]:
    """The ports to leave alone, whatever the user confirms. `earlier` is the lab as it is saved."""
    guard = Guard(earlier, kit.wishes.broker)
    occupied = guard.occupied(ports, are_named)
    why = "in a run, and even looking at a board restarts it. Wait for the run to end"
    why += "." if are_named else ", or name the port if another board is on it now."
    if len(occupied) == len(ports):
        raise RunError(f"{some_of(occupied.values())}: {why}")
    if guard.busy and earlier.host and earlier.endpoint != lab.endpoint:
        raise RunError(
            f"{some_of(guard.busy)}: in a run, which would lose its broker if its address or "
            "TLS changed now. Wait for the run to end."
        )
    return {port: BoardResult(port, board, False, why) for port, board in occupied.items()}


def flash_fleet(
    ports: list[Port],
    kit: Kit,
    lab: Lab,
    images: list[Path],
    may_destroy: Callable[[list[str]], bool],
    must_erase: bool = False,
    is_dry_run: bool = False,
) -> list[BoardResult]:
    """`lab` is saved with each board that is done, and not before: others may need it as it was."""
    results: dict[Port, BoardResult] = {}
    boards: list[Findings] = []
    plans: dict[Port, str] = {}

    def look(port: Port) -> Findings:
        found = inspect(port, kit, must_erase)
        plans[port] = _plan(found, kit, lab)
        return found

    for port, found in _each(ports, look):
        if isinstance(found, SwarmrigError):
            results[port] = BoardResult(port, None, False, str(found))
        elif is_dry_run:
            results[port] = BoardResult(port, found.board_id, True, f"would {plans[port]}")
        else:
            boards.append(found)
    at_risk = [board for board in boards if board.loss]
    if at_risk and not may_destroy([f"{b.port.device}: {plans[b.port]}" for b in at_risk]):
        for board in at_risk:
            text = f"left as it was. To {board.loss}, confirm or add --yes."
            results[board.port] = BoardResult(board.port, board.board_id, False, text)
            boards.remove(board)
    ports_by_id: dict[str, Port] = {}
    for board, flashed in _flash_all(boards, kit, lab, images):
        port = board.port
        if isinstance(flashed, SwarmrigError):
            results[port] = BoardResult(port, board.board_id, False, str(flashed))
            continue
        twin = ports_by_id.setdefault(flashed.board_id, port)
        if twin != port:
            flashed = replace(flashed, trouble=f"{twin.device} has the same id. Use only one.")
        text = _report(board, flashed, kit)
        is_ok = not flashed.trouble
        results[port] = BoardResult(port, flashed.board_id, is_ok, text, flashed.contents)
    return [results[port] for port in ports]


def _flash_all(
    boards: list[Findings], kit: Kit, lab: Lab, images: list[Path]
) -> Iterable[tuple[Findings, FlashedBoard | SwarmrigError]]:
    if not boards:
        return []
    saved, saving = Lab.load(), threading.Lock()
    broker = LabBroker(lab_address(saved, HOST_USER) if saved.host else None)

    def admit(port: Port, board_id: str, contents: Contents) -> None:
        with saving:
            _remember(lab, port, board_id, contents.broker)
        if contents.broker is None:
            broker.wait_until_it_takes(kit.login(board_id, contents))

    with broker:
        return _each(boards, lambda board: flash(board, kit, images, partial(admit, board.port)))


def _remember(lab: Lab, port: Port, board_id: str, broker: Address | None) -> None:
    lab.catch_up()
    for name, mark in lab.boards.items():
        if mark == port.mark:
            lab.boards[name] = ""
    lab.boards[board_id] = port.mark
    lab.outdated = [name for name in lab.outdated if name != board_id]
    if broker and broker.exposes_password and str(broker) not in lab.plain_brokers:
        lab.plain_brokers.append(str(broker))  # The user has agreed to it by flashing.
    lab.save()


def _plan(found: Findings, kit: Kit, lab: Lab) -> str:
    """A board that cannot be read is taken to be the one that was last flashed on its port."""
    last_here = [name for name, mark in lab.boards.items() if mark == found.port.mark]
    board_id = found.board_id or next(iter(last_here), "")
    earlier = found.earlier or load_copy(board_id) or Contents()
    contents = kit.wishes.applied_to(earlier)
    if contents.broker and not (kit.accepts_plain or kit.wishes.broker):
        refuse_unless_accepted(contents.broker, lab, "add --no-tls")
    files = kit.files(board_id, contents)
    copying = f"copy {len(files if found.chip else files.keys() & found.stale)} files"
    steps = [found.loss, copying, *describe(earlier, contents, is_done=False)]
    return f"{', '.join(filter(None, steps))}, and log in to {kit.login(board_id, contents)}"


def _report(found: Findings, flashed: FlashedBoard, kit: Kit) -> str:
    steps = ["installed MicroPython"] if found.chip else []
    steps += [f"copied {flashed.copied} files"]
    steps += describe(flashed.earlier, flashed.contents, is_done=True)
    if flashed.trouble:
        return f"{', '.join(steps)}, but {flashed.trouble}"
    login = kit.login(flashed.board_id, flashed.contents)
    return f"{', '.join(steps)}, verified, joined the Wi-Fi, logged in to {login}"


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
