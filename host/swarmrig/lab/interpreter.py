"""Real MicroPython on this machine: the unix port."""

import shutil
import subprocess
from pathlib import Path

from swarmrig.errors import RunError
from swarmrig.support.processes import Command

INSTALL_MICROPYTHON = "micromamba install -c conda-forge micropython, or brew install micropython"
HEAP = "128K"  # about what an ESP32 without PSRAM has free
OLDEST = (1, 23)  # the first to load what our mpy-cross writes

_PRINT_VERSION = "import sys; print(*sys.implementation.version[:3])"


def find_micropython() -> tuple[str, tuple[int, ...]]:
    """The program and its version."""
    program = shutil.which("micropython")
    if program is None:
        raise RunError(f"micropython is not on PATH. Install it: {INSTALL_MICROPYTHON}.")
    printed = subprocess.run([program, "-c", _PRINT_VERSION], capture_output=True, text=True)
    version = tuple(int(part) for part in printed.stdout.split() if part.isdecimal())
    if version < OLDEST:
        found = (
            f"is version {dotted(version)}" if version else f"does not run ({printed.stderr:.80})"
        )
        raise RunError(
            f"{program} {found}, and robots need {dotted(OLDEST)} or later. "
            f"Install it: {INSTALL_MICROPYTHON}."
        )
    return str(Path(program).absolute()), version


def dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def micropython_command(program: str, bundle: Path, code: str, heap: str = HEAP) -> Command:
    return [program, "-X", f"heapsize={heap}", "-c", code], {"MICROPYPATH": f"{bundle}:.frozen"}
