"""The view's process: `python -m swarmrig.watch FOLDER PORT`. It prints one line, its address."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from threading import Thread

from swarmrig.record.folder import SUMMARY
from swarmrig.views.live.server import Server


def give_way() -> None:
    """Takes only the processor time that the experiment leaves."""
    if sys.platform == "win32":
        from ctypes import windll

        idle_class = 0x40
        windll.kernel32.SetPriorityClass(-1, idle_class)  # -1 is this process
    else:
        os.nice(19)
        # Linux may share time by session first. Only a session of our own is ours to lower.
        if os.getsid(0) == os.getpid():
            with suppress(OSError):
                Path("/proc/self/autogroup").write_text("19")


def main(folder: Path, port: int) -> None:
    try:
        server = Server(folder, port)
    except OSError as error:
        print(error.strerror, flush=True)
        return
    if not (folder / SUMMARY).exists():
        give_way()
    Thread(target=server.serve_forever, daemon=True).start()
    print(server.url, flush=True)
    sys.stdin.read()
    os._exit(0)  # without waiting for a band that nobody will see


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
