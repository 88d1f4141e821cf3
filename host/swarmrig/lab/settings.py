"""What this machine remembers about its boards, in a folder that only its user can read."""

import hmac
import os
import secrets
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_config_path
from pydantic import BaseModel, Field, ValidationError

from swarmrig.errors import InputError

FOLDER_VARIABLE = "SWARMRIG_LAB"
HOST_USER = "host"

_FILE = "lab.json"
_LAST_HALT = "last-halt"


def lab_folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or user_config_path("swarmrig")).absolute()


def write_private(name: str, text: str) -> Path:
    path = lab_folder() / name
    lab_folder().mkdir(0o700, parents=True, exist_ok=True)
    path.parent.mkdir(0o700, exist_ok=True)
    return replace_private(path, text)


def replace_private(path: Path, text: str) -> Path:
    """Only this user can read the file, and no reader ever sees half of it."""
    draft = path.with_suffix(f".{secrets.token_hex(4)}")
    draft.touch(0o600)
    draft.write_text(text, encoding="utf-8")
    return draft.replace(path)


def note_halt() -> None:
    """Records an emergency stop, for runs that missed it because they were not on the broker."""
    write_private(_LAST_HALT, secrets.token_hex(8))


def last_halt() -> bytes | None:
    """It changes with each emergency stop on this machine."""
    try:
        return (lab_folder() / _LAST_HALT).read_bytes()
    except OSError:  # also where there is no lab that this user may read
        return None


@dataclass(frozen=True)
class Certificates:
    """What the lab's broker needs for TLS at `host`, as PEM text."""

    host: str
    ca: str
    certificate: str
    key: str


class Lab(BaseModel):
    secret: str = Field(default_factory=secrets.token_hex, repr=False)
    host: str | None = None  # where boards look for the broker
    port: int = 18830  # a system's own Mosquitto often holds 1883
    tls: Certificates | None = Field(default=None, repr=False)
    declines_tls: bool = False  # --no-tls was given for the lab's broker.
    plain_brokers: list[str] = []  # The other brokers for which the user has declined TLS.
    wifi: str | None = None
    wifi_password: str = Field(default="", repr=False)
    boards: dict[str, str] = {}  # each board's USB serial number, or else its port
    outdated: list[str] = []  # boards that were flashed before the broker's address or CA changed
    forgotten: dict[str, int] = {}  # how often each board's login has been taken away

    @property
    def endpoint(self) -> tuple[str | None, int, Certificates | None]:
        """What a board must know to find the lab's broker and to trust it."""
        return self.host, self.port, self.tls

    @classmethod
    def load(cls) -> "Lab":
        path = lab_folder() / _FILE
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except ValidationError:  # its message would quote the secrets
            raise InputError(f"{path} is damaged. Remove it, and flash the boards again.") from None

    def save(self) -> None:
        write_private(_FILE, self.model_dump_json(indent=1))

    def catch_up(self) -> None:
        """Takes the boards as they are saved now: another command may have changed them."""
        saved = Lab.load()
        self.boards, self.forgotten, self.outdated = saved.boards, saved.forgotten, saved.outdated
        if saved.host and saved.endpoint != self.endpoint:
            self.outdated = sorted(self.boards)

    def forget(self, board_id: str) -> None:
        """Takes the board's login away. If it is flashed again, it gets a new password."""
        del self.boards[board_id]
        self.forgotten[board_id] = self.forgotten.get(board_id, 0) + 1
        self.outdated = [name for name in self.outdated if name != board_id]
        self.save()

    def password(self, user: str) -> str:
        """Each login has its own, and one tells nothing about another."""
        name = f"{user} {self.forgotten[user]}" if user in self.forgotten else user
        return hmac.new(self.secret.encode(), name.encode(), "sha256").hexdigest()[:32]
