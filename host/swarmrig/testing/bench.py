"""The boards that a bench file lists, with their consoles and their broker."""

import threading
import tomllib
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from pydantic import Field, ValidationError

from swarmrig.errors import InputError, RunError, needing_extra
from swarmrig.experiment.schema import BoardId, Table, Whole
from swarmrig.lab.broker.local import free_port, open_broker
from swarmrig.lab.fake_boards.board import FakeBoard
from swarmrig.lab.ports import SerialPort
from swarmrig.lab.settings import FOLDER_VARIABLE, Lab
from swarmrig.support.files import read_text
from swarmrig.support.threads import repeating

_READ_EVERY_SECONDS = 0.05  # A port's buffer of 4 KiB fills in 0.35 s.


class BoardEntry(Table):
    id: BoardId
    port: str | None = None


class BenchFile(Table):
    board: list[BoardEntry] = Field(default_factory=list)
    virtual: Whole = 0
    broker: str | None = None
    rule: str | None = None
    body: str | None = None


class Bench(ExitStack):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.file = _read(path)
        self.consoles: dict[str, FakeBoard | SerialLog] = {}
        self.boards = [board.id for board in self.file.board]
        self._broker = self.enter_context(ExitStack())
        try:
            if self.file.virtual:
                self._flash_fake_boards(path.parent)
            for board in self.file.board:
                if board.port:
                    self.consoles[board.id] = self.enter_context(SerialLog(board.port))
            self.restart_broker()
        except BaseException:
            self.close()
            raise

    def restart_broker(self) -> None:
        self._broker.close()
        self.broker = self._broker.enter_context(open_broker(self.file.broker, for_lab=True))

    def _flash_fake_boards(self, folder: Path) -> None:
        # These need the `boards` extra, which a bench of real boards can do without.
        from swarmrig.lab.flashing.fleet import flash_fleet
        from swarmrig.lab.flashing.keeping import FlashOptions
        from swarmrig.lab.flashing.kit import Kit, read_body, read_rule

        # A lab of their own, on loopback, leaves the user's as it is.
        patch = self.enter_context(pytest.MonkeyPatch.context())
        patch.setenv(FOLDER_VARIABLE, self.enter_context(TemporaryDirectory()))
        lab = Lab(host="127.0.0.1", port=free_port(), wifi="bench")
        boards = [self.enter_context(FakeBoard()) for _ in range(self.file.virtual)]
        rule = read_rule(folder / self.file.rule) if self.file.rule else None
        body = read_body(folder / self.file.body) if self.file.body else None
        ports = [SerialPort(board.port) for board in boards]
        for result in flash_fleet(
            ports, Kit(lab, FlashOptions(rule, body)), may_destroy=lambda _: False
        ):
            if not result.is_ok:
                raise RunError(f"fake board {result.board_id}: {result.text}")
        self.boards = [board.id for board in boards]
        self.consoles = {board.id: board for board in boards}


class SerialLog(ExitStack):
    """Keeps what a board prints, and finds the port again after a reset."""

    def __init__(self, device: str) -> None:
        with needing_extra("boards"):
            from serial import serial_for_url

        super().__init__()
        self._port = serial_for_url(device, 115_200, timeout=0, do_not_open=True, exclusive=True)
        self._received = bytearray()
        self._reading, self._is_closed = threading.Lock(), False
        self._catch_up()
        self.callback(self._close_port)
        self.enter_context(repeating(self._catch_up, _READ_EVERY_SECONDS))

    @property
    def log(self) -> str:
        """Up to this moment, because a board's last lines are those that explain a failure."""
        self._catch_up()
        return self._received.decode(errors="replace").replace("\r", "")

    def _close_port(self) -> None:
        with self._reading:
            self._is_closed = True
            self._port.close()

    def _catch_up(self) -> None:
        with self._reading:
            if self._is_closed:
                return
            try:
                if not self._port.is_open:
                    self._port.open()
                while printed := self._port.read(4096):
                    self._received += printed
            except OSError:
                self._port.close()


def _read(path: Path) -> BenchFile:
    try:
        bench = BenchFile.model_validate(tomllib.loads(read_text(path, 1 << 20)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    if bool(bench.virtual) == bool(bench.board):
        raise InputError(f"{path} needs either `virtual = N` or [[board]] tables with an id.")
    if bench.board and (bench.rule or bench.body):
        raise InputError(f"{path}: real boards get their rule and body from `swarmrig flash`.")
    return bench
