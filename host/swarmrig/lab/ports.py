"""The serial ports that may have a board on them."""

from dataclasses import dataclass
from pathlib import Path

from swarmrig.errors import needing_extra
from swarmrig.lab.settings import lab_folder

# Espressif, and the makers of the USB bridges on its boards: Silicon Labs, WCH and FTDI
_VENDORS = {0x303A, 0x10C4, 0x1A86, 0x0403}


@dataclass(frozen=True)
class SerialPort:
    device: str
    serial_number: str | None = None

    @property
    def mark(self) -> str:
        """Cheap bridges share one serial number or have none, so the socket counts too."""
        return f"{self.device} {self.serial_number or ''}".strip()


def fake_ports_folder() -> Path:
    return lab_folder() / "virtual"


def find_ports(given: list[str] | None = None) -> list[SerialPort]:
    """Opens none of them, since that would reset some boards."""
    with needing_extra("boards"):
        from serial.tools.list_ports import comports

    usb = {p.device: SerialPort(p.device, p.serial_number) for p in comports() if p.vid in _VENDORS}
    if given:
        return [usb.get(device, SerialPort(device)) for device in dict.fromkeys(given)]
    fake = [SerialPort(str(link)) for link in fake_ports_folder().glob("*/*") if link.exists()]
    return sorted([*usb.values(), *fake], key=lambda port: port.device)
