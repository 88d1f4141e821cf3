"""Fake boards, and images for them."""

import hashlib
import json
import random
import struct
from pathlib import Path
from unittest.mock import patch

from swarmrig.cli import main
from swarmrig.lab.broker.local import free_port
from swarmrig.lab.bundle import compile_module
from swarmrig.lab.chips import CHIPS
from swarmrig.lab.flashing.console import Console, open_console
from swarmrig.lab.settings import Lab

WIFI_PASSWORD = "pässword 'with\" marks"


def make_image(chip, name=None):
    """An image with a true header, one segment and its checksum. It holds no program."""
    payload, checksum = random.Random(chip).randbytes(60_000), 0xEF
    for byte in payload:
        checksum ^= byte
    header = struct.pack("<BBBBI", 0xE9, 1, 2, 0x20, 0x40080000)
    header += struct.pack("<B3sHBHH4sB", 0xEE, b"", CHIPS[chip].id, 0, 0, 0xFFFF, b"", 1)
    image = header + struct.pack("<II", 0x3FFF0000, len(payload)) + payload
    image += bytes(15 - len(image) % 16) + bytes([checksum])
    path = Path(name or f"{chip}.bin")
    path.write_bytes(image + hashlib.sha256(image).digest())
    return path


def flash(boards, *arguments, as_typed=False):
    """Unless `as_typed`, a lab with no address yet is put on loopback."""
    first = ["--wifi=lab", f"--host=127.0.0.1:{free_port()}"]
    if as_typed or Lab.load().host:
        first = []
    return main(["flash", *first, *map(str, arguments), *(board.port for board in boards)])


def flash_until_the_power_fails(board):
    real_write = Console.write

    def write(console, path, content):
        if path.endswith("player.mpy"):
            board.power_cycle()
            raise OSError("unplugged")
        real_write(console, path, content)

    with patch.object(Console, "write", write):
        return flash([board])


def settings_of(board):
    with open_console(board.port, 30) as console:
        return json.loads(console.read("/swarmrig.json"))


def flash_as_the_first_release_did(board, settings, **sources):
    """Only what that release left of the user's choices: settings, and code with no source."""
    paths = {"body": "/lib/body.mpy", "rule": "/lib/swarmrig_robot/rules/custom.mpy"}
    common = {"wifi": "lab", "wifi_password": WIFI_PASSWORD, "watchdog": 0, "ca": None}
    common |= {"body": "body" in sources, "username": board.id, "password": "old"}
    common |= {"host": "127.0.0.1", "port": 1, "hashes": {"firmware": "old", "rule": None}}
    with open_console(board.port, 30) as console:
        for part, source in sources.items():
            console.write(paths[part], compile_module(f"{part}.py", source))
        console.write("/swarmrig.json", json.dumps(common | settings).encode())
