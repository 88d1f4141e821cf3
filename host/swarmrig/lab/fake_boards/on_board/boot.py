"""Mounts the board's own flash as the only file system, and runs main.py from it."""

import os
import sys

import fake_date
import fake_machine
import fake_network
import vfs

_BLOCK = 4096
_BLOCKS = 512
_COUNT, _SIZE = 4, 5  # ioctl requests


class Flash:
    def __init__(self, path: str) -> None:
        self._file = open(path, "r+b")  # noqa: SIM115

    def readblocks(self, block: int, buffer: bytearray, offset: int = 0) -> None:
        self._file.seek(block * _BLOCK + offset)
        self._file.readinto(buffer)

    def writeblocks(self, block: int, buffer: bytes, offset: int = 0) -> None:
        self._file.seek(block * _BLOCK + offset)
        self._file.write(buffer)

    def ioctl(self, request: int, argument: int) -> int:
        return {_COUNT: _BLOCKS, _SIZE: _BLOCK}.get(request, 0)


def _mount() -> None:
    flash = Flash(os.getenv("BOARD_FLASH"))
    try:
        files = vfs.VfsLfs2(flash)
    except OSError:
        vfs.VfsLfs2.mkfs(flash)
        files = vfs.VfsLfs2(flash)
    vfs.umount("/")
    vfs.mount(files, "/")
    os.chdir("/")


def _run_main() -> None:
    # Between these two marks no one reads the console, so Ctrl-C has to come as a signal.
    try:
        if os.getenv("BOARD_RUNS_MAIN") and "main.py" in os.listdir():
            print(end="\x0e")
            with open("main.py") as file:
                exec(file.read(), {"__name__": "__main__"})
    except BaseException as error:
        sys.print_exception(error)
    print(end="\x0f")


sys.modules["machine"], sys.modules["network"] = fake_machine, fake_network
sys.modules["ntptime"] = sys.modules["ssl"] = fake_date
fake_machine.RTC = fake_date.RTC
sys.path[:] = ["", ".frozen", "/lib"]
_mount()
_run_main()
