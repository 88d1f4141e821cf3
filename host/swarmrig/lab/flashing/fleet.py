"""Many boards at once. One that fails does not stop the others."""

import io
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from swarmrig.errors import RunError, SwarmrigError, some_of
from swarmrig.lab.broker.address import Address, refuse_unless_accepted
from swarmrig.lab.contents import Contents, load_copy
from swarmrig.lab.flashing.guard import Guard
from swarmrig.lab.flashing.keeping import describe
from swarmrig.lab.flashing.kit import Kit
from swarmrig.lab.flashing.proof import LabBroker
from swarmrig.lab.flashing.steps import Inspection, flash, inspect
from swarmrig.lab.ports import SerialPort
from swarmrig.lab.settings import Lab

Item = TypeVar("Item")
Value = TypeVar("Value")

_MOST_AT_ONCE = 16


@dataclass(frozen=True)
class BoardResult:
    port: SerialPort
    board_id: str | None
    is_ok: bool
    text: str
    contents: Contents | None = None  # This is what the board holds now.


def refuse_boards_in_a_run(
    ports: list[SerialPort], kit: Kit, are_named: bool
) -> dict[SerialPort, BoardResult]:
    """The ports to leave alone, whatever the user confirms."""
    saved = Lab.load()
    guard = Guard(saved, kit.options.broker)
    occupied = guard.occupied(ports, are_named)
    why = "in a run, and even looking at a board restarts it. Wait for the run to end"
    why += "." if are_named else ", or name the port if another board is on it now."
    if len(occupied) == len(ports):
        raise RunError(f"{some_of(occupied.values())}: {why}")
    if guard.busy and saved.host and saved.endpoint != kit.lab.endpoint:
        raise RunError(
            f"{some_of(guard.busy)}: in a run, which would lose its broker if its address or "
            "TLS changed now. Wait for the run to end."
        )
    return {port: BoardResult(port, board, False, why) for port, board in occupied.items()}


def flash_fleet(
    ports: list[SerialPort],
    kit: Kit,
    may_destroy: Callable[[list[str]], bool],
    must_erase: bool = False,
    is_dry_run: bool = False,
) -> list[BoardResult]:
    """Looks at every board, asks once about all that would be lost, and then flashes them."""
    results: dict[SerialPort, BoardResult] = {}
    boards: list[Inspection] = []
    plans: dict[SerialPort, str] = {}

    def look(port: SerialPort) -> Inspection:
        found = inspect(port, kit, must_erase)
        plans[port] = _plan(found, kit)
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
    if boards:
        results |= {result.port: result for result in _flash_all(boards, kit)}
    return [results[port] for port in ports]


def _flash_all(boards: list[Inspection], kit: Kit) -> Iterator[BoardResult]:
    """The lab is saved only once a board is done. Until then, others may need it as it was."""
    saving = threading.Lock()

    def admit(port: SerialPort, board_id: str, contents: Contents) -> None:
        with saving:
            _remember(kit.lab, port, board_id, contents.broker)
        if contents.broker is None:
            broker.wait_until_it_takes(kit.login(board_id, contents))

    with LabBroker(Lab.load()) as broker:
        outcomes = _each(boards, lambda board: flash(board, kit, partial(admit, board.port)))
    ports_by_id: dict[str, SerialPort] = {}
    for board, flashed in outcomes:
        if isinstance(flashed, SwarmrigError):
            yield BoardResult(board.port, board.board_id, False, str(flashed))
            continue
        board_id, contents, trouble = flashed.board_id, flashed.contents, flashed.trouble
        first_port = ports_by_id.setdefault(board_id, board.port)
        if first_port != board.port:
            trouble = f"{first_port.device} has the same id. Use only one."
        success = f"verified, joined the Wi-Fi, logged in to {kit.login(board_id, contents)}"
        text = f"{flashed.done}, but {trouble}" if trouble else f"{flashed.done}, {success}"
        yield BoardResult(board.port, board_id, not trouble, text, contents)


def _remember(lab: Lab, port: SerialPort, board_id: str, broker: Address | None) -> None:
    lab.catch_up()
    for name, mark in lab.boards.items():
        if mark == port.mark:
            lab.boards[name] = ""  # That board is no longer on this port.
    lab.boards[board_id] = port.mark
    lab.outdated = [name for name in lab.outdated if name != board_id]
    if broker and broker.exposes_password and str(broker) not in lab.plain_brokers:
        lab.plain_brokers.append(str(broker))  # The user has agreed to it by flashing.
    lab.save()


def _plan(found: Inspection, kit: Kit) -> str:
    """A board that cannot be read is taken to be the one that was last flashed on its port."""
    last_here = [name for name, mark in kit.lab.boards.items() if mark == found.port.mark]
    board_id = found.board_id or next(iter(last_here), "")
    earlier = found.earlier or load_copy(board_id) or Contents()
    contents = kit.options.applied_to(earlier)
    if contents.broker and not (kit.tls is False or kit.options.broker):
        refuse_unless_accepted(contents.broker, kit.lab, "add --no-tls")
    files = kit.files(board_id, contents)
    copying = f"copy {len(files if found.chip else files.keys() & found.stale)} files"
    steps = [found.loss, copying, *describe(earlier, contents, is_done=False)]
    return f"{', '.join(filter(None, steps))}, and log in to {kit.login(board_id, contents)}"


def _each(
    items: list[Item], work: Callable[[Item], Value]
) -> list[tuple[Item, Value | SwarmrigError]]:
    """Works on the items at once, and pairs each with its result or its error."""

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
