import json
import signal
import statistics
import threading
from argparse import Namespace
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from swarmrig.cli.tables import print_table
from swarmrig.errors import InputError, RunError, suggest
from swarmrig.lab.broker.address import Address
from swarmrig.lab.broker.connection import Connection
from swarmrig.lab.broker.local import open_broker
from swarmrig.lab.fake_boards.board import FakeBoard
from swarmrig.lab.forgetting import forget_board
from swarmrig.lab.halting import Halting
from swarmrig.lab.ports import find_ports, virtual_ports_folder
from swarmrig.lab.settings import Lab
from swarmrig.lab.survey import DUPLICATE, Sighting, roll_call
from swarmrig_protocol import topics
from swarmrig_protocol.messages import BLINK, COMMAND
from swarmrig_protocol.topics import BOARDS

_MOST_VIRTUAL = 200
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


def main(options: Namespace) -> int:
    if options.virtual is not None:
        return _offer_virtual(options.virtual)
    lab = Lab.load()
    if options.forget:
        print(forget_board(lab, _known(options.forget, [*lab.boards])))
        return 0
    if options.stop:
        return _stop(lab, options)
    heard: dict[str, Sighting] = {}
    if lab.host or options.broker or options.blink:
        wanted = {f"{BOARDS}/{name}" for name in lab.boards}
        with open_broker(options.broker, for_lab=True) as broker:
            lab = Lab.load()  # opening its broker may have given it TLS, which its boards lack
            found = roll_call(
                broker.address, BOARDS, options.wait, lambda s: bool(s) and wanted <= s.keys()
            )
            heard = {name.partition("/")[2]: sighting for name, sighting in found.items()}
            if options.blink:
                return _blink(broker.address, _known(options.blink, [*heard]), heard)
    rows = _rows(lab, heard)
    if options.json:
        print(json.dumps(rows))
    elif rows:
        print_table([*_COLUMNS.values()], [[row[key] for key in _COLUMNS] for row in rows])
    else:
        print("No board is on USB or on the broker. Plug one in and run `swarmrig flash`.")
    return 0


def _rows(lab: Lab, heard: dict[str, Sighting]) -> list[dict[str, Any]]:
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


def _blink(address: Address, name: str, heard: dict[str, Sighting]) -> int:
    hooks = heard[name].hello.facts.get("body")
    if "show" not in str(hooks):
        remedy = "Add `show` to its body" if hooks else "Write a body with `swarmrig init body`"
        raise RunError(f"board {name} has nothing to blink. {remedy}, and flash it with --body.")
    with closing(Connection(address, lambda *_: None)) as connection:
        connection.establish()
        connection.publish(topics.down(f"{BOARDS}/{name}"), COMMAND.pack(0, BLINK))
    print(f"Board {name} blinks for five seconds.")
    return 0


def _stop(lab: Lab, options: Namespace) -> int:
    halting = Halting(lab, options.wait)
    halting.run(options.broker)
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
    return 0


def _offer_virtual(count: int) -> int:
    if not 1 <= count <= _MOST_VIRTUAL:
        raise InputError(f"--virtual {count}: it should be 1 to {_MOST_VIRTUAL}.")
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    virtual_ports_folder().mkdir(0o700, parents=True, exist_ok=True)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(dir=virtual_ports_folder())))
        boards = [stack.enter_context(FakeBoard()) for _ in range(count)]
        stack.callback(_forget, [board.id for board in boards])
        for board in boards:
            (folder / board.id).symlink_to(board.port)
        print_table(["Board", "Port"], [[board.id, board.port] for board in boards])
        print("`swarmrig flash` finds these from another terminal. Ctrl-C ends them.", flush=True)
        threading.Event().wait()
    return 0


def _forget(names: list[str]) -> None:
    lab = Lab.load()
    for name in lab.boards.keys() & names:
        forget_board(lab, name)
