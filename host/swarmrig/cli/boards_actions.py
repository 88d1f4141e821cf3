"""What `swarmrig boards` does. It is apart from the options because it is slow to import."""

import json
import signal
import statistics
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from swarmrig.cli.terminal import print_table
from swarmrig.errors import InputError, RunError, suggest
from swarmrig.lab.broker.address import Address
from swarmrig.lab.broker.connection import connected
from swarmrig.lab.broker.local import open_broker
from swarmrig.lab.contents import load_copy, remove_copy
from swarmrig.lab.fake_boards.board import FakeBoard, require_pseudo_terminals
from swarmrig.lab.halting import Halting
from swarmrig.lab.ports import fake_ports_folder, find_ports
from swarmrig.lab.settings import Lab
from swarmrig.lab.survey import DUPLICATE, Sighting, roll_call
from swarmrig_protocol import topics
from swarmrig_protocol.messages import BLINK, COMMAND
from swarmrig_protocol.topics import BOARDS

_MOST_FAKE_BOARDS = 200
_COLUMNS = {
    "id": "Board",
    "port": "USB",
    "firmware": "Firmware",
    "body_hash": "Body",
    "free_heap": "Free heap",
    "signal": "dBm",
    "round_trip_ms": "Trip ms",
    "reset": "Last reset",
    "state": "State",
}


def list_boards(broker: str | None, seconds: float, as_json: bool) -> None:
    heard = {}
    if broker or Lab.load().host:
        with open_broker(broker, for_lab=True) as opened:
            heard = _call_boards(opened.address, seconds)
    # The lab is read last, since opening its broker may have given it TLS, which its boards lack.
    rows = _rows(Lab.load(), heard)
    if as_json:
        print(json.dumps(rows))
    elif rows:
        print_table([*_COLUMNS.values()], [[row[key] for key in _COLUMNS] for row in rows])
    else:
        print("No board is on USB or on the broker. Plug one in and run `swarmrig flash`.")


def _call_boards(address: Address, seconds: float) -> dict[str, Sighting]:
    """The boards that answer, by id. The call ends early once all of the lab's have."""
    wanted = {f"{BOARDS}/{name}" for name in Lab.load().boards}
    found = roll_call(address, BOARDS, seconds, lambda ids: bool(ids) and wanted <= ids.keys())
    return {name.partition("/")[2]: sighting for name, sighting in found.items()}


def _rows(lab: Lab, heard: dict[str, Sighting]) -> list[dict[str, object]]:
    ports = {port.mark: port.device for port in find_ports()}
    rows = []
    for name in sorted({*lab.boards, *heard}):
        row = {"id": name, "port": ports.pop(lab.boards.get(name, ""), None)}
        if sighting := heard.get(name):
            hello, trips = sighting.hello, sighting.round_trips
            refusal = DUPLICATE if sighting.is_duplicated else hello.refusal()
            state = f"refused: {refusal}" if refusal else "busy" if hello.is_busy else "ready"
            trip = round(1000 * statistics.median(trips), 1) if trips else None
            rows.append(hello.facts | row | {"round_trip_ms": trip, "state": state})
        elif name in lab.outdated:
            rows.append(row | {"state": "needs `swarmrig flash`: the broker has changed"})
        else:
            rows.append(row | {"state": "not on the broker"})
    rows += [{"port": device, "state": "not flashed on this port"} for device in ports.values()]
    return [dict.fromkeys(_COLUMNS) | row for row in rows]


def _known(given: str, known: list[str]) -> str:
    name = given.lower().replace(":", "")
    if name not in known:
        raise InputError(f"there is no board {given}. {suggest(name, known) if known else ''}")
    return name


def forget(board: str) -> None:
    lab = Lab.load()
    name = _known(board, [*lab.boards])
    contents = load_copy(name)
    lab.forget(name)
    remove_copy(name)
    if contents and contents.broker:
        print(f"Board {name} is forgotten. It still has the login of {contents.broker}: change it.")
    else:
        print(f"Board {name} is forgotten, and its password no longer opens the lab's broker.")


def blink(board: str, broker: str | None, seconds: float) -> None:
    with open_broker(broker, for_lab=True) as opened:
        heard = _call_boards(opened.address, seconds)
        name = _known(board, [*heard])
        hooks = heard[name].hello.facts.get("body")
        if "show" not in str(hooks):
            fix = "Add `show` to its body" if hooks else "Write a body with `swarmrig init body`"
            raise RunError(f"board {name} has nothing to blink. {fix}, and flash it with --body.")
        with connected(opened.address) as connection:
            connection.publish(topics.down(f"{BOARDS}/{name}"), COMMAND.pack(0, BLINK))
        print(f"Board {name} blinks for five seconds.")


def stop(broker: str | None, seconds: float) -> None:
    halting = Halting(Lab.load(), seconds)
    halting.run(broker)
    troubles = []
    for board, said in sorted(halting.confirmed.items()):
        name, error = ("".join(filter(str.isprintable, text)) for text in (board, said))
        if error:
            troubles.append(f"board {name} failed as it stopped: {error}.")
        else:
            print(f"Board {name} has stopped.")
    if halting.missing:
        troubles.append(f"no confirmation came from {', '.join(halting.missing)}.")
    elif not halting.confirmed:
        troubles.append("no board answered.")
    if troubles:
        troubles.append("Cut the power of any robot that still moves.")
        troubles += map(str, halting.broker_errors)
        raise RunError("\n".join(troubles))


def offer_fake_boards(count: int) -> None:
    if not 1 <= count <= _MOST_FAKE_BOARDS:
        raise InputError(f"--virtual {count}: it should be 1 to {_MOST_FAKE_BOARDS}.")
    require_pseudo_terminals()
    # Closing the terminal must clean up as Ctrl-C does.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    fake_ports_folder().mkdir(0o700, parents=True, exist_ok=True)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(dir=fake_ports_folder())))
        boards = [stack.enter_context(FakeBoard()) for _ in range(count)]
        stack.callback(_forget_all, [board.id for board in boards])
        for board in boards:
            (folder / board.id).symlink_to(board.port)
        print_table(["Board", "Port"], [[board.id, board.port] for board in boards])
        print("`swarmrig flash` finds these from another terminal. Ctrl-C ends them.", flush=True)
        threading.Event().wait()


def _forget_all(names: list[str]) -> None:
    lab = Lab.load()
    for name in lab.boards.keys() & names:
        lab.forget(name)
        remove_copy(name)
