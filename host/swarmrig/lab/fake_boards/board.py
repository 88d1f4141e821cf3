"""Real MicroPython behind a serial port, with its own flash, a loader and a watchdog."""

import os
import re
import secrets
import select
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from swarmrig.errors import RunError
from swarmrig.lab.fake_boards.rom import END, SYNC_FRAME, Rom
from swarmrig.lab.interpreter import find_micropython
from swarmrig.support.processes import end_child, start_child
from swarmrig.support.threads import repeating

POWER_ON, HARD_RESET, WATCHDOG, DEEP_SLEEP, SOFT_RESET = 1, 2, 3, 4, 5

_ON_BOARD = Path(__file__).parent / "on_board"
_FILE_SYSTEM_BYTES = 2 << 20
_LOADER_IDLE_SECONDS = 3  # A pseudo-terminal has no reset line, so silence ends the loader.
_RELAY_SECONDS = 5  # This is the longest that `log` waits for output that is on its way.
# The code in on_board/ prints these marks: main.py starts, main.py ends, and a request, which is
# either a kind of reset or the milliseconds until the watchdog bites.
_MARKS = re.compile(rb"\x0e|\x0f|\x10(\w+)\x10")
_RESETS = {b"reset": HARD_RESET, b"deepsleep": DEEP_SLEEP}
_PIN_LEVELS = re.compile(rb"pin (\w+) = ([01])\r?\n")


class NoPseudoTerminals(RunError):
    """This system cannot run fake boards."""


def require_pseudo_terminals() -> None:
    if not hasattr(os, "openpty"):
        raise NoPseudoTerminals(
            "fake boards need pseudo-terminals, which Windows lacks. Use Linux, macOS or WSL."
        )


class FakeBoard(ExitStack):
    """A blank one has no MicroPython until an image is flashed. The image itself never runs.

    docs/emulation.md says what takes up the `heap`. All that the board prints passes through
    `cable`, which may delay or garble it.
    """

    def __init__(
        self,
        chip: str = "esp32",
        is_blank: bool = False,
        board_id: str | None = None,
        wifi_password: str | None = None,
        heap: str = "160K",
        cable: Callable[[bytes], bytes] = bytes,
    ) -> None:
        require_pseudo_terminals()
        import tty

        super().__init__()
        self.id = board_id or "02" + secrets.token_hex(5)
        self.rom = Rom(chip)
        self._heap, self._cable = heap, cable
        self._program, _ = find_micropython()
        self._has_first_image, self._erasures = not is_blank, 0
        folder = self.enter_context(TemporaryDirectory(prefix="swarmrig-board-"))
        self._flash = Path(folder, "flash")
        self._flash.write_bytes(bytes(_FILE_SYSTEM_BYTES))
        self._environment = {"BOARD_ID": self.id, "BOARD_FLASH": str(self._flash)}
        self._environment |= {"BOARD_WIFI_PASSWORD": wifi_password} if wifi_password else {}
        self._master, slave = os.openpty()
        self.callback(os.close, slave)
        self.callback(os.close, self._master)
        tty.setraw(slave)
        os.set_blocking(self._master, False)
        self.port = os.ttyname(slave)
        self._console: deque[bytes] = deque(maxlen=100_000)
        self._unanswered = b""  # What the host has typed since the board last printed.
        self._pins: dict[str, bool] = {}
        self._process: subprocess.Popen[bytes] | None = None
        self._is_in_main = self._is_starting = self._wants_interrupt = self._is_raw = False
        self._loader_until = self._watchdog_at = float("inf")
        self._power_cut = threading.Event()
        self._relaying = threading.Condition()  # It is notified when output has been read.
        self._boot(POWER_ON)
        self.callback(self._halt)
        self._thread = self.enter_context(repeating(self._relay, pause_seconds=0))

    @property
    def log(self) -> str:
        """What it has printed outside the raw REPL, up to this moment."""
        with self._relaying:
            if self._has_unread_output():
                self._relaying.wait(_RELAY_SECONDS)
            return b"".join(self._console).decode(errors="replace").replace("\r", "")

    def power_cycle(self) -> None:
        self._power_cut.set()
        while self._power_cut.is_set() and self._thread.is_alive():
            time.sleep(0.01)

    def _relay(self) -> None:
        """Passes on what the host and the board have said, and reboots the board if it is due."""
        output = self._output()
        ready = select.select([self._master, *output], [], [], 0.05)[0]
        with self._relaying:
            if output and output[0] in ready:
                self._from_board(self._cable(os.read(output[0], 1 << 16)))
                self._relaying.notify_all()
            if self._master in ready:
                self._from_host(os.read(self._master, 1 << 16))
            if self._power_cut.is_set() or time.monotonic() > self._loader_until:
                self._boot(POWER_ON)
                self._power_cut.clear()
            elif time.monotonic() > self._watchdog_at:
                self._boot(WATCHDOG)

    def _output(self) -> list[int]:
        """MicroPython's output, as `select` takes it. The list is empty while none runs."""
        return [self._process.stdout.fileno()] if self._process and self._process.stdout else []

    def _has_unread_output(self) -> bool:
        return bool(select.select(self._output(), [], [], 0)[0])

    def _from_host(self, received: bytes) -> None:
        is_in_loader = self._loader_until < float("inf")
        # mpremote opens with Ctrl-C (0x03), by when a real board would have left its loader.
        if is_in_loader and received.startswith(b"\r\x03") and END not in received:
            self._boot(POWER_ON)
        elif is_in_loader or SYNC_FRAME in received:
            self._halt()
            self._loader_until = time.monotonic() + _LOADER_IDLE_SECONDS
            self._to_host(self.rom.feed(received))
            return
        self._wants_interrupt |= b"\x03" in received
        self._interrupt_if_wanted()
        self._unanswered += received
        self._type(received)

    def _from_board(self, printed: bytes) -> None:
        if not printed:  # MicroPython's unix port exits where a board would reboot softly.
            self._to_host(b"MPY: soft reboot\r\n")
            self._boot(SOFT_RESET)
            return
        text = _MARKS.sub(b"", printed)
        for pin, level in _PIN_LEVELS.findall(text):
            self._pins[pin.decode()] = level == b"1"
        # The later of the two greetings tells which REPL the board is in.
        raw, friendly = text.rfind(b"raw REPL; CTRL-B"), text.rfind(b"MicroPython ")
        # Feeding the watchdog prints only marks, and empty pieces would push lines out of the log.
        if text and not self._is_raw:
            self._console.append(text)
        if raw != friendly and not (self._is_starting and raw < 0):
            self._is_raw = raw > friendly
        self._to_host(text)
        if text:
            self._unanswered = b""
        for mark in _MARKS.finditer(printed):
            if mark[1] in _RESETS:
                # mpremote would wait for ever on a pseudo-terminal that had lost its greeting.
                greeting, self._unanswered = self._unanswered, b""
                self._boot(_RESETS[mark[1]])
                self._from_host(greeting)
                return
            if mark[1]:
                self._watchdog_at = time.monotonic() + int(mark[1]) / 1000
            else:
                self._is_in_main, self._is_starting = mark[0] == b"\x0e", False
        self._interrupt_if_wanted()

    def _interrupt_if_wanted(self) -> None:
        if not self._wants_interrupt or self._is_starting:
            return
        if self._process and self._is_in_main:
            _wait_until_asleep(self._process.pid)
            if self._has_unread_output():
                return  # It may have left main.py, and a signal at the prompt would kill it.
            self._process.send_signal(signal.SIGINT)
        self._wants_interrupt = False

    def _boot(self, cause: int) -> None:
        stays_raw, watchdog_at = self._is_raw and cause == SOFT_RESET, self._watchdog_at
        self._halt()
        self._loader_until = float("inf")
        self._watchdog_at = watchdog_at if cause == SOFT_RESET else float("inf")
        # Other resets restart only an ESP32's processor, so its pins keep their levels.
        if cause in (POWER_ON, DEEP_SLEEP):
            self._release_pins()
        if self.rom.erasures > self._erasures:
            self._erasures, self._has_first_image = self.rom.erasures, False
            self._flash.write_bytes(bytes(_FILE_SYSTEM_BYTES))
        if not (self._has_first_image or self.rom.can_boot):
            return
        # From the raw REPL, a soft reboot leaves out main.py.
        state = {"BOARD_RESET_CAUSE": str(cause), "BOARD_RUNS_MAIN": "" if stays_raw else "1"}
        state["BOARD_HIGH_PINS"] = " ".join(self._high_pins())
        command = [self._program, "-X", f"heapsize={self._heap}", "-i", str(_ON_BOARD / "boot.py")]
        self._process = start_child(command, self._environment | state, stderr=subprocess.STDOUT)
        self._is_starting = True
        if stays_raw:
            self._type(b"\x01")  # Ctrl-A enters the raw REPL.

    def _high_pins(self) -> list[str]:
        return [pin for pin, is_high in self._pins.items() if is_high]

    def _release_pins(self) -> None:
        lines = "".join(f"pin {pin} = 0\r\n" for pin in self._high_pins()).encode()
        self._pins.clear()
        self._console.append(lines)
        self._to_host(lines)

    def _halt(self) -> None:
        if self._process:
            end_child(self._process)
        self._process, self._watchdog_at = None, float("inf")
        self._is_in_main = self._is_starting = self._is_raw = False

    def _type(self, keys: bytes) -> None:
        if self._process and self._process.stdin:
            with suppress(BrokenPipeError):
                os.write(self._process.stdin.fileno(), keys)

    def _to_host(self, data: bytes) -> None:
        with suppress(BlockingIOError):  # As on a wire, what no one reads is lost.
            os.write(self._master, data)


def _wait_until_asleep(pid: int) -> None:
    """The unix port raises straight from its signal handler, which can wreck a busy heap."""
    with suppress(OSError):
        for _ in range(200):
            if ") S " in Path(f"/proc/{pid}/stat").read_text():
                return
            time.sleep(0.005)
