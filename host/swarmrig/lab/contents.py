"""What the user has chosen for one board, and so what `flash` keeps until it is told otherwise.

A board holds this beside its firmware. The lab has a copy, which outlasts an erase and gives a
run the body's source.
"""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from swarmrig.lab.broker.address import Address
from swarmrig.lab.bundle import compile_module
from swarmrig.lab.settings import Lab, lab_folder, write_private
from swarmrig.support.files import short_digest

_COPIES = "boards"
# A compiled module lists each name that it uses: twice its length, its letters and a zero.
_NAMES_ACT = b"\x06act\x00"


class Program(BaseModel):
    """A rule or a body. swarmrig 0.1 left only the compiled code on a board."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="hex", val_json_bytes="hex")

    digest: str
    name: str | None = None
    source: str | None = Field(default=None, repr=False)
    code: bytes = Field(default=b"", repr=False)

    @classmethod
    def from_source(cls, name: str, source: str) -> "Program":
        code = compile_module(name, source)
        return cls(digest=short_digest(source), name=name, source=source, code=code)

    @property
    def may_act(self) -> bool:
        """Searching the compiled code also finds an `act` that is imported or assigned."""
        return _NAMES_ACT in self.code

    def __str__(self) -> str:
        return f"{self.name} ({self.digest})" if self.name else self.digest


class Contents(BaseModel):
    rule: Program | None = None
    body: Program | None = None
    watchdog: int = 0  # seconds
    declines_watchdog: bool = False  # The user wants none, though the body moves the robot.
    broker: Address | None = None  # the user's own, in place of the lab's

    @property
    def needs_true_date(self) -> bool:
        """A user's broker has certificates that expire, while the lab's hold at any date."""
        return self.broker is not None and self.broker.ca is not None

    @classmethod
    def read(cls, stored: bytes | None) -> "Contents | None":
        """Returns None if nothing is stored, or if it cannot be read."""
        try:
            return cls.model_validate_json(stored or b"")
        except ValidationError:
            return None


def save_copy(board_id: str, contents: Contents) -> None:
    write_private(_copy_name(board_id), contents.model_dump_json())


def load_copy(board_id: str) -> Contents | None:
    return _read_copy(lab_folder() / _copy_name(board_id))


def own_brokers(lab: Lab) -> set[Address]:
    """The brokers that boards were given in place of the lab's."""
    return {copy.broker for copy in map(load_copy, lab.boards) if copy and copy.broker}


def flashed_bodies(boards: list[str] | Literal["all"]) -> list[str | None]:
    """The hash of the body that this machine last put on each of these boards, if any."""
    names = sorted(Lab.load().boards) if boards == "all" else boards
    return [copy.body.digest if copy and copy.body else None for copy in map(load_copy, names)]


def remove_copy(board_id: str) -> None:
    (lab_folder() / _copy_name(board_id)).unlink(missing_ok=True)


def find_body_source(digest: str) -> str | None:
    for path in (lab_folder() / _COPIES).glob("*.json"):
        contents = _read_copy(path)
        source = contents.body.source if contents and contents.body else None
        if source is not None and short_digest(source) == digest:
            return source
    return None


def _copy_name(board_id: str) -> str:
    return f"{_COPIES}/{board_id}.json"


def _read_copy(path: Path) -> Contents | None:
    return Contents.read(path.read_bytes()) if path.exists() else None
