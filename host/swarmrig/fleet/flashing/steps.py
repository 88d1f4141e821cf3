"""One board's flash in two steps: look at it without changing it, then change what must be."""

from dataclasses import dataclass
from pathlib import Path

from swarmrig.errors import RunError
from swarmrig.fleet.flashing import image
from swarmrig.fleet.flashing.console import Console, NoPrompt, open_console
from swarmrig.fleet.flashing.kit import MAIN, MAIN_SOURCE, OPTIONAL_FILES, SETTINGS, Kit
from swarmrig.fleet.interpreter import OLDEST, dotted
from swarmrig.fleet.ports import Port

WIFI_SECONDS = 25

_FIND_SECONDS = 3
_FIRST_BOOT_SECONDS = 30  # it formats its file system
_MPY_VERSION = 6


@dataclass(frozen=True)
class Findings:
    port: Port
    board_id: str | None = None  # known only once it runs MicroPython
    chip: str | None = None  # set where MicroPython is to be installed
    why_erase: str | None = None
    stale: tuple[str, ...] = ()
    has_foreign_main: bool = False

    @property
    def loss(self) -> str | None:
        """What flashing would destroy."""
        if self.chip:
            return f"erase the whole {self.chip} and install MicroPython ({self.why_erase})"
        return "replace a main.py that is not swarmrig's" if self.has_foreign_main else None


@dataclass(frozen=True)
class Outcome:
    board_id: str
    copied: int
    trouble: str  # with the board flashed, what still keeps it from working


def inspect(port: Port, kit: Kit, must_erase: bool) -> Findings:
    why_erase = "--erase"
    if not must_erase:
        try:
            with open_console(port.device, _FIND_SECONDS) as console:
                implementation = "s.implementation.name, s.implementation.version[:2]"
                name, version, mpy = console.evaluate(
                    f"{implementation}, getattr(s.implementation, '_mpy', 0) & 255",
                    "import sys as s",
                )
                if name == "micropython" and version >= OLDEST and mpy == _MPY_VERSION:
                    board_id, main = _identify(console), console.read(MAIN)
                    stale = _stale(console, kit, board_id)
                    return Findings(
                        port,
                        board_id,
                        stale=stale,
                        has_foreign_main=main not in (None, MAIN_SOURCE),
                    )
                why_erase = f"{name} {dotted(version)} is too old or too different"
        except NoPrompt:
            why_erase = "no MicroPython answers"
    return Findings(port, chip=image.detect_chip(port.device), why_erase=why_erase)


def flash(findings: Findings, kit: Kit, images: list[Path]) -> Outcome:
    device = findings.port.device
    if findings.chip:
        image.install(device, findings.chip, image.find_image(findings.chip, images))
    with open_console(device, _FIRST_BOOT_SECONDS) as console:
        board_id = _identify(console)
        files = kit.files | {SETTINGS: kit.settings(board_id)}
        stale = findings.stale if board_id == findings.board_id else tuple(files)
        if stale:
            # The settings go first and come last, so a half-flashed board never joins a run.
            console.remove(SETTINGS)
            for path in dict.fromkeys([*stale, SETTINGS]):
                console.write(path, files[path]) if path in files else console.remove(path)
        return Outcome(board_id, len({*stale} & {*files}), _self_test(console))


def _identify(console: Console) -> str:
    return str(
        console.evaluate("network.WLAN(network.STA_IF).config('mac').hex()", "import network")
    )


def _stale(console: Console, kit: Kit, board_id: str) -> tuple[str, ...]:
    files = kit.files | {SETTINGS: kit.settings(board_id)}
    unwanted = [path for path in OPTIONAL_FILES if path not in files and console.has(path)]
    return (*unwanted, *(path for path in files if not console.holds(path, files[path])))


def _self_test(console: Console) -> str:
    setup = "from swarmrig_robot.self_test import self_test"
    console.clear_heap()  # copying has left it in pieces
    try:
        trouble = console.evaluate(f"self_test({WIFI_SECONDS})", setup, WIFI_SECONDS + 20)
    except RunError as error:
        return str(error)
    return f"Wi-Fi: {trouble}" if trouble else ""
