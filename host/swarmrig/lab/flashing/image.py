"""Puts MicroPython on a chip. esptool runs as a program of its own, because it is under the GPL."""

import os
import re
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from urllib.request import urlretrieve

from swarmrig.errors import InputError, RunError
from swarmrig.lab.chips import CHIPS, chip_of_image
from swarmrig.support.files import cache_folder

SITE_VARIABLE = "SWARMRIG_IMAGE_SITE"

_SITE = "https://micropython.org/resources/firmware"
_RELEASE = "20260824-v1.29.0"
_BAUD = 460_800
_ESPTOOL_SECONDS = 600
_downloading = threading.Lock()


def detect_chip(device: str) -> str:
    printed = _esptool(device, "--connect-attempts", "3", "--no-stub", "read-mac")
    found = re.search(r"Connected to (ESP[\w-]+)", printed)
    chip = found[1].lower().replace("-", "") if found else "an unknown chip"
    if chip not in CHIPS:
        raise RunError(f"this is {chip}, and swarmrig runs on {', '.join(CHIPS)}.")
    return chip


def find_image(chip: str, given: Sequence[Path]) -> Path:
    """One of the user's images, if there are any, and otherwise the official one."""
    if not given:
        return _download(chip)
    for path in given:
        if image_chip(path) == chip:
            return path
    kinds = ", ".join(f"{path.name} is for {image_chip(path)}" for path in given)
    raise RunError(f"this is an {chip}, but {kinds}. Add an --image for it.")


def image_chip(path: Path) -> str:
    try:
        with path.open("rb") as file:
            chip = chip_of_image(file.read(24))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    if chip is None or path.suffix == ".app-bin":
        raise InputError(f"{path} is not a whole ESP32 image. Use MicroPython's .bin file.")
    return chip


def install(device: str, chip: str, image: Path) -> None:
    """Erases the whole flash first. esptool checks the result against the image's MD5."""
    place = hex(CHIPS[chip].offset), str(image.absolute())
    _esptool(device, "--chip", chip, "--baud", str(_BAUD), "write-flash", "--erase-all", *place)


def _download(chip: str) -> Path:
    if (build := CHIPS[chip].build) is None:
        raise RunError(f"an {chip} needs the build for its own Wi-Fi chip. Give it with --image.")
    path = cache_folder() / f"{build}-{_RELEASE}.bin"
    url = f"{os.environ.get(SITE_VARIABLE, _SITE)}/{path.name}"
    with _downloading:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(f".{os.getpid()}")
            try:
                urlretrieve(url, draft)
                if chip_of_image(draft.read_bytes()) != chip:
                    raise OSError(f"it is no image for an {chip}")
            except OSError as error:
                draft.unlink(missing_ok=True)
                raise RunError(f"cannot download {url}: {error}. Give --image.") from None
            draft.replace(path)
    return path


def _esptool(device: str, *arguments: str) -> str:
    command = [sys.executable, "-P", "-m", "esptool", f"--port={device}", *arguments]
    plain = os.environ | {"NO_COLOR": "1", "COLUMNS": "400"}
    try:
        done = subprocess.run(
            command, env=plain, capture_output=True, errors="replace", timeout=_ESPTOOL_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise RunError("esptool did not finish. Check the cable, and flash again.") from None
    if done.returncode:
        printed = done.stdout + done.stderr
        cause = re.findall(r"(?i)error[^:\n]*: (.*)", printed) or printed.strip().splitlines()[-1:]
        advice = " Hold BOOT while you plug it in." if "connect" in cause[-1] else ""
        raise RunError(f"esptool: {cause[-1].removeprefix('A fatal error occurred: ')}{advice}")
    return done.stdout
