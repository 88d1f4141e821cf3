"""A board's files and interpreter, through mpremote's transport.

mpremote is used as a library, so that passwords appear in no command line and no temporary file.
"""

import os
import struct
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Any

from swarmrig.errors import RunError, needing_extra
from swarmrig.support.python_source import parse_literal

with needing_extra("boards"):
    from mpremote.transport import TransportError
    from mpremote.transport_serial import SerialTransport

_REPLY_SECONDS = 2
_BOOT_SCRIPT_SECONDS = 10  # A soft reset runs any boot.py, which may take this long.
_CHUNK_BYTES = 1024
_DIGEST = """
import hashlib
def digest(path):
    try:
        with open(path, "rb") as file:
            hashed = hashlib.sha256()
            while piece := file.read(256):
                hashed.update(piece)
            return hashed.digest()
    except OSError:
        return None
"""


class NoPrompt(RunError):
    """The port opens, but no MicroPython answers on it."""


class _Transport(SerialTransport):  # type: ignore[misc]
    def eval(self, expression: str) -> Any:
        """mpremote's own parsing is not safe while another thread flashes another board."""
        return parse_literal(super().eval(f"repr({expression})", parse=False).decode())


class Console:
    def __init__(self, transport: _Transport) -> None:
        self._transport = transport
        self._folders = {"/"}

    def evaluate(self, expression: str, setup: str = "pass", seconds: int = 10) -> Any:
        _, error = self._transport.exec_raw(f"{setup}\n_ = {expression}", timeout=seconds)
        if error:
            place_and_cause = map(str.strip, error.decode(errors="replace").splitlines()[-2:])
            raise RunError(f"on the board, {': '.join(place_and_cause)}")
        return self._transport.eval("_")

    def read(self, path: str) -> bytes | None:
        return bytes(self._transport.fs_readfile(path)) if self.has(path) else None

    def has(self, path: str) -> bool:
        return bool(self._transport.fs_exists(path))

    def holds(self, path: str, content: bytes) -> bool:
        return not self.differing({path: content})

    def differing(self, files: dict[str, bytes]) -> list[str]:
        """The paths that lack this content. The board hashes them all in one exchange."""
        found = self.evaluate(f"[digest(path) for path in {[*files]!r}]", _DIGEST, seconds=60)
        digests = dict(zip(files, found, strict=True))
        return [path for path in files if digests[path] != sha256(files[path]).digest()]

    def write(self, path: str, content: bytes) -> None:
        """The file is whole and verified, or as it was, whenever the power fails."""
        for folder in map(str, reversed(PurePosixPath(path).parents)):
            if folder not in self._folders and not self.has(folder):
                self._transport.fs_mkdir(folder)
            self._folders.add(folder)
        self._transport.fs_writefile("/swarmrig.part", content, _CHUNK_BYTES)
        if not self.holds("/swarmrig.part", content):
            raise RunError(f"{path} arrived damaged. Check the cable, and flash again.")
        self.evaluate(f"os.rename('/swarmrig.part', {path!r})", "import os")

    def remove(self, path: str) -> None:
        if self.has(path):
            self._transport.fs_rmfile(path)

    def clear_heap(self) -> None:
        self._transport.enter_raw_repl(timeout_overall=_BOOT_SCRIPT_SECONDS)

    def reset(self) -> None:
        self._transport.exec_raw_no_follow(
            "import machine, time; time.sleep_ms(100); machine.reset()"
        )


@contextmanager
def open_console(device: str, seconds: float) -> Iterator[Console]:
    """Stops whatever the board is running, and restarts it afterwards."""
    transport = _connect(device, seconds)
    try:
        with closing(transport):
            console = Console(transport)
            try:
                yield console
            except RunError:
                console.reset()
                raise
            console.reset()
    except (TransportError, OSError) as error:
        cause = str(error).strip().splitlines()[-1:]
        raise RunError(f"lost the board ({''.join(cause):.80}). Flash it again.") from None
    except (SyntaxError, ValueError, struct.error):
        raise RunError("the board's reply was garbled. Check the cable, and flash again.") from None


@contextmanager
def overhear(device: str) -> Iterator[bytearray]:
    """Sends nothing. Afterwards the array holds what the board printed meanwhile."""
    printed = bytearray()
    try:
        transport = SerialTransport(device, timeout=0)
    except (TransportError, OSError, ValueError):
        raise RunError(f"cannot open {device}.") from None
    with closing(transport):
        yield printed
        with suppress(OSError):
            printed += transport.serial.read(1 << 16)


def _connect(device: str, seconds: float) -> _Transport:
    """A board that is still booting misses Ctrl-C, and one with native USB has no port yet."""
    deadline, was_opened = time.monotonic() + seconds, False
    while True:
        with suppress(TransportError, OSError, ValueError):
            transport = _Transport(device, timeout=_REPLY_SECONDS)
            was_opened = True
            try:
                transport.enter_raw_repl(soft_reset=False, timeout_overall=_REPLY_SECONDS)
                transport.enter_raw_repl(timeout_overall=_BOOT_SCRIPT_SECONDS)
            except BaseException:
                transport.close()
                raise
            return transport
        if time.monotonic() > deadline:
            if was_opened:
                raise NoPrompt("MicroPython does not answer. Press RESET, and flash again.")
            if os.name == "posix" and "://" not in device and not os.path.exists(device):
                raise RunError("there is no such port.")
            raise RunError(
                "cannot open the port. Close any serial monitor; on Linux, join the dialout group."
            )
        time.sleep(0.2)
