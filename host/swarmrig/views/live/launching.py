"""Starts the view's server as a process of its own, so that it shares nothing with the run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import Popen

from swarmrig.errors import InputError, RunError
from swarmrig.support.processes import end_child, start_child


@dataclass(frozen=True)
class LiveView:
    url: str
    process: Popen[bytes]


@contextmanager
def watching(folder: Path, port: int = 0) -> Iterator[LiveView]:
    """The folder need not exist yet. Port 0 is any free one."""
    if port not in range(1 << 16):
        raise InputError(f"--port {port}: it should be 1 to 65,535.")
    child = start_child("swarmrig.views.live", str(folder.absolute()), str(port))
    try:
        assert child.stdout is not None
        said = child.stdout.readline().decode().strip()
        if not said:
            raise RunError("the live view could not start.")
        if not said.startswith("http://"):
            raise InputError(f"--port {port}: {said}. Choose another, or leave it out.")
        yield LiveView(said, child)
    finally:
        end_child(child)
