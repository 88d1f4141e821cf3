"""Starts the view's server as a process of its own, so that it shares nothing with the run."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from subprocess import Popen
from threading import Thread

from swarmrig.errors import Argument, InputError, RunError, WorkerDied
from swarmrig.record.folder import SUMMARY
from swarmrig.support.workers import Worker


@dataclass(frozen=True)
class LiveView:
    url: str
    process: Popen[bytes]


@contextmanager
def watching(folder: Path, port: int = 0) -> Iterator[LiveView]:
    """The folder need not exist yet. Port 0 is any free one."""
    if port not in range(1 << 16):
        raise InputError(Argument("port", str(port)), ": it should be 1 to 65,535.")
    with closing(Worker(partial(_start_server, folder.absolute()))) as worker:
        try:
            process = worker.start()
            url = worker.call(port)
        except WorkerDied:
            raise RunError("the live view could not start.") from None
        yield LiveView(url, process)


def _start_server(folder: Path, port: int) -> str:
    """Runs in the view's process, and returns its address. It serves until that process ends."""
    from swarmrig.views.live.server import Server  # the run's own process has no use for it

    try:
        server = Server(folder, port)
    except OSError as error:
        advice = f": {error.strerror}. Choose another, or leave it out."
        raise InputError(Argument("port", str(port)), advice) from None
    if not (folder / SUMMARY).exists():  # the run is still going
        _lower_priority()
    Thread(target=server.serve_forever).start()
    return server.url


def _lower_priority() -> None:
    """Takes only the processor time that the experiment leaves."""
    if sys.platform == "win32":
        from ctypes import windll

        idle_class = 0x40
        windll.kernel32.SetPriorityClass(-1, idle_class)  # -1 is this process
    else:
        os.nice(19)
        # Linux may share time among sessions first, and a worker is a session of its own.
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text("19")
