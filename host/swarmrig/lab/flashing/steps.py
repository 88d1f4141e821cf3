"""One board's flash in two steps: look at it without changing it, then change what must be."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass

from swarmrig.errors import RunError
from swarmrig.lab.contents import Contents, load_copy, save_copy
from swarmrig.lab.flashing import image
from swarmrig.lab.flashing.console import Console, NoPrompt, open_console
from swarmrig.lab.flashing.keeping import describe
from swarmrig.lab.flashing.kit import BODY, MAIN, MAIN_SOURCE, RULE, SETTINGS, Files, Kit
from swarmrig.lab.flashing.proof import prove
from swarmrig.lab.flashing.reading import CONTENTS, read_contents
from swarmrig.lab.interpreter import OLDEST, dotted
from swarmrig.lab.ports import SerialPort

_DATE = "/swarmrig.date"
_FIND_SECONDS = 3
_FIRST_BOOT_SECONDS = 30  # A board formats its file system when it first boots.
_MPY_VERSION = 6


@dataclass(frozen=True)
class Inspection:
    """What a look at a board showed, before anything on it was changed."""

    port: SerialPort
    board_id: str | None = None  # This and `earlier` are known only if MicroPython answers.
    earlier: Contents | None = None
    chip: str | None = None  # This is set only if MicroPython is to be installed.
    loss: str | None = None  # What flashing would destroy, which the user must confirm.
    stale: tuple[str, ...] = ()  # The files that must be copied or removed.


@dataclass(frozen=True)
class FlashedBoard:
    board_id: str
    contents: Contents
    done: str  # What was installed, copied, changed and kept, in words.
    trouble: str  # What still keeps the board from working. It is empty if nothing does.


def inspect(port: SerialPort, kit: Kit, must_erase: bool) -> Inspection:
    board_id, earlier, why_erase = None, None, "no MicroPython answers"
    try:
        with open_console(port.device, _FIND_SECONDS) as console:
            misfit = _misfit(console)
            if not misfit:
                board_id = _identify(console)
                earlier = read_contents(console, board_id)
                if not must_erase:
                    stale = _stale(console, kit.files(board_id, kit.options.applied_to(earlier)))
                    is_foreign = console.read(MAIN) not in (None, MAIN_SOURCE)
                    loss = "replace a main.py that is not swarmrig's" if is_foreign else None
                    return Inspection(port, board_id, earlier, loss=loss, stale=stale)
            why_erase = misfit or "--erase"
    except RunError as error:
        if not must_erase and not isinstance(error, NoPrompt):
            raise
    chip = image.detect_chip(port.device)
    loss = f"erase the whole {chip} and install MicroPython ({why_erase})"
    if earlier is None:
        loss += ", losing any rule, body or watchdog that this machine did not flash"
    return Inspection(port, board_id, earlier, chip, loss)


def flash(findings: Inspection, kit: Kit, admit: Callable[[str, Contents], None]) -> FlashedBoard:
    """`admit` is told once the board has its files, and sees that its broker will let it in."""
    device = findings.port.device
    if findings.chip:
        chosen = image.find_image(findings.chip, kit.images)
        if findings.board_id and findings.earlier:
            save_copy(findings.board_id, findings.earlier)
        image.install(device, findings.chip, chosen)
    with open_console(device, _FIRST_BOOT_SECONDS) as console:
        board_id = _identify(console)
        if findings.chip:
            earlier = load_copy(board_id) or Contents()
        elif findings.earlier and board_id == findings.board_id:
            earlier = findings.earlier
        else:
            raise RunError("another board is on this port now. Flash again.")
        contents = kit.options.applied_to(earlier)
        files = kit.files(board_id, contents)
        stale = tuple(files) if findings.chip else findings.stale
        _copy(console, contents, files, stale)
        save_copy(board_id, contents)
        try:
            admit(board_id, contents)
        except RunError as error:
            trouble = str(error)
        else:
            trouble = prove(console, kit.login(board_id, contents), contents, kit.wifi_seconds)
    done = ["installed MicroPython"] if findings.chip else []
    done.append(f"copied {len(files.keys() & stale)} files")
    done += describe(earlier, contents, is_done=True)
    return FlashedBoard(board_id, contents, ", ".join(done), trouble)


def _misfit(console: Console) -> str | None:
    """Why the board's interpreter will not do."""
    name, version, mpy = console.evaluate(
        "i.name, i.version[:2], getattr(i, '_mpy', 0) & 255", "from sys import implementation as i"
    )
    if name == "micropython" and version >= OLDEST and mpy == _MPY_VERSION:
        return None
    return f"{name} {dotted(version)} is too old or too different"


def _identify(console: Console) -> str:
    mac = console.evaluate("network.WLAN(network.STA_IF).config('mac').hex()", "import network")
    return bytes.fromhex(str(mac)).hex()  # This proves it safe as a login and as a file's name.


def _stale(console: Console, files: Files) -> tuple[str, ...]:
    unwanted = [path for path in (BODY, RULE) if path not in files and console.has(path)]
    return (*unwanted, *console.differing(files))


def _copy(console: Console, contents: Contents, files: Files, stale: tuple[str, ...]) -> None:
    # This goes first, so that after an interruption the next flash knows what to finish.
    stored = contents.model_dump_json().encode()
    if not console.holds(CONTENTS, stored):
        console.write(CONTENTS, stored)
    if stale or contents.needs_true_date or not console.has(_DATE):
        year, month, day, hour, minute, second, weekday = time.gmtime()[:7]
        date = year, month, day, weekday, hour, minute, second, 0  # as `machine.RTC` takes it
        console.write(_DATE, json.dumps(date).encode())
    if not stale:
        return
    # The settings are removed first and written last, so a half-flashed board never joins a run.
    console.remove(SETTINGS)
    for path in stale:
        if path not in files:
            console.remove(path)
        elif path != SETTINGS:
            console.write(path, files[path])
    console.write(SETTINGS, files[SETTINGS])
