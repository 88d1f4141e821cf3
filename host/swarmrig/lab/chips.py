"""The ESP32 family."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Chip:
    offset: int  # of the MicroPython image in flash
    id: int  # in an image's header
    build: str | None  # the official build that has Wi-Fi


CHIPS = {
    "esp32": Chip(0x1000, 0, "ESP32_GENERIC"),
    "esp32s2": Chip(0x1000, 2, "ESP32_GENERIC_S2"),
    "esp32s3": Chip(0x0, 9, "ESP32_GENERIC_S3"),
    "esp32c2": Chip(0x0, 12, "ESP32_GENERIC_C2"),
    "esp32c3": Chip(0x0, 5, "ESP32_GENERIC_C3"),
    "esp32c5": Chip(0x2000, 23, "ESP32_GENERIC_C5"),
    "esp32c6": Chip(0x0, 13, "ESP32_GENERIC_C6"),
    "esp32p4": Chip(0x2000, 18, None),  # its Wi-Fi is another chip, which differs by board
}


def chip_of_image(image: bytes) -> str | None:
    if len(image) < 24 or image[0] != 0xE9:
        return None
    number = int.from_bytes(image[12:14], "little")
    return next((name for name, chip in CHIPS.items() if chip.id == number), None)
