"""Virtual boards, and images for them."""

import hashlib
import random
import struct
from pathlib import Path

from swarmrig.broker.local import free_port
from swarmrig.cli import main
from swarmrig.fleet.chips import CHIPS
from swarmrig.lab import Lab

WIFI_PASSWORD = "pässword 'with\" marks"


def make_image(chip, name=None):
    """An image with a true header, one segment and its checksum. It holds no program."""
    payload, checksum = random.Random(chip).randbytes(60_000), 0xEF
    for byte in payload:
        checksum ^= byte
    header = struct.pack(
        "<BBBBIB3sHBHH4sB",
        0xE9,
        1,
        2,
        0x20,
        0x40080000,
        0xEE,
        b"",
        CHIPS[chip].id,
        0,
        0,
        0xFFFF,
        b"",
        1,
    )
    image = header + struct.pack("<II", 0x3FFF0000, len(payload)) + payload
    image += bytes(15 - len(image) % 16) + bytes([checksum])
    path = Path(name or f"{chip}.bin")
    path.write_bytes(image + hashlib.sha256(image).digest())
    return path


def flash(boards, *arguments):
    first = [] if Lab.load().host else ["--wifi=lab", f"--host=127.0.0.1:{free_port()}"]
    return main(["flash", *first, *map(str, arguments), *(board.port for board in boards)])
