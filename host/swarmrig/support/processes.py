"""Child processes that cannot outlive the host, even if it is killed outright.

A small keeper process starts them and holds a pipe from the host. When the pipe closes, for any
reason, the keeper ends them and removes their folder.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

Command = tuple[Sequence[str], Mapping[str, str]]  # arguments, and additions to the environment

# In a group of its own. Ctrl-C is for the parent, which may still need the child to wind up.
_DETACHED: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}

_LOG = "output.log"


class ProcessGroup:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="swarmrig-"))
        self._keeper = subprocess.Popen(
            [sys.executable, "-I", "-S", __file__, self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            **_DETACHED,
        )

    def start(self, commands: Iterable[Command]) -> None:
        assert self._keeper.stdin is not None
        with suppress(BrokenPipeError):  # `is_alive` will tell
            self._keeper.stdin.write(json.dumps(list(commands)).encode() + b"\n")
            self._keeper.stdin.flush()

    @property
    def is_alive(self) -> bool:
        """False once every child has ended."""
        return not (self.folder / "ended").exists() and self._keeper.poll() is None

    def last_words(self) -> str:
        """The last line that any child printed."""
        log = self.folder / _LOG
        lines = log.read_text(errors="replace").strip().splitlines() if log.exists() else []
        return lines[-1] if lines else ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._keeper.communicate()


def start_child(module: str, *arguments: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        # -P keeps a file in the current folder from being imported in place of a library.
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        **_DETACHED,
    )


def end_child(child: subprocess.Popen[bytes]) -> int:
    child.kill()
    for pipe in filter(None, (child.stdin, child.stdout)):
        with suppress(OSError):
            pipe.close()
    return child.wait()


def _keep(folder: Path) -> None:
    children: list[subprocess.Popen[bytes]] = []

    def mark_when_ended() -> None:
        for child in children:
            child.wait()
        with suppress(OSError):
            (folder / "ended").touch()

    watcher = threading.Thread(target=mark_when_ended)
    with (folder / _LOG).open("ab", buffering=0) as log:
        for arguments, environment in json.loads(sys.stdin.readline() or "[]"):
            try:
                child = subprocess.Popen(
                    arguments,
                    env=os.environ | environment,
                    cwd=folder,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
            except OSError as error:
                log.write(f"cannot start {arguments[0]}: {error.strerror}\n".encode())
                break
            children.append(child)
    watcher.start()
    sys.stdin.read()
    for child in children:
        child.kill()
    watcher.join()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _keep(Path(sys.argv[1]))
