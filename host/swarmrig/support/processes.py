"""Child processes that cannot outlive the host, even if it is killed outright.

The host holds a pipe to each child's standard input, which the system closes however the host ends.
A child of our own watches that pipe. Other programs do not, so a small keeper process watches it
for them. As a program, this module is the keeper, and so it imports only the standard library.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

Command = tuple[Sequence[str], Mapping[str, str]]  # arguments, and additions to the environment

_LOG = "output.log"


def start_child(
    arguments: Sequence[str], environment: Mapping[str, str], stderr: int | None = None
) -> subprocess.Popen[bytes]:
    """Starts a child on two pipes. It must end itself when its standard input closes."""
    return subprocess.Popen(
        arguments,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=environment,
        # Ctrl-C must reach only the host, which may still need the child while it winds up.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def start_python(*arguments: str) -> subprocess.Popen[bytes]:
    # Idle BLAS threads would spin on the cores that the other children need.
    return start_child([sys.executable, *arguments], os.environ | {"OPENBLAS_NUM_THREADS": "1"})


def end_child(child: subprocess.Popen[bytes]) -> int:
    """Kills it, closes its pipes, and returns its exit status."""
    child.kill()
    for pipe in filter(None, (child.stdin, child.stdout)):
        with suppress(OSError):
            pipe.close()
    return child.wait()


class ProcessGroup:
    """Programs that run in a temporary folder. The keeper kills them and removes it at the end."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="swarmrig-"))
        self._keeper = start_python("-I", "-S", __file__, str(self.folder))

    def start(self, commands: Iterable[Command]) -> None:
        """Starts all the programs. A group can be started only once."""
        assert self._keeper.stdin is not None
        with suppress(BrokenPipeError):  # The keeper has died, which `is_alive` will show.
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


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder that is removed even if the host is killed."""
    with ProcessGroup() as group:
        yield group.folder


def _keep(folder: Path) -> None:
    """Starts the programs that the first line of input lists, and kills them when input ends."""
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
