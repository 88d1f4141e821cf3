"""Enough of an ESP32's serial loader, and of esptool's stub, to be detected and flashed."""

import struct
import zlib
from hashlib import md5

from swarmrig.lab.chips import CHIPS, chip_of_image

END = b"\xc0"
SYNC_FRAME = END + b"\x00\x08\x24\x00"

_FLASH_BYTES = 4 << 20
_BEGIN, _DATA, _MEM_END, _SYNC, _READ_REG = 0x02, 0x03, 0x06, 0x08, 0x0A
_DEFLATE_BEGIN, _DEFLATE_DATA, _MD5, _SECURITY_INFO, _ERASE = 0x10, 0x11, 0x13, 0x14, 0xD0
_OK, _UNKNOWN_COMMAND = b"\0\0", b"\x01\x05"
# The two oldest chips are known by a register, and the others by their security information.
_REGISTERS = {
    ("esp32", 0x40001000): 0x00F01D83,
    ("esp32s2", 0x40001000): 0x000007C6,
    ("esp32c2", 0x60008844): 1 << 20,  # revision 1; esptool has no stub for revision 0
}


class Rom:
    def __init__(self, chip: str) -> None:
        self.chip = chip
        self.flash = bytearray(b"\xff" * _FLASH_BYTES)
        self.erasures = 0
        self._pending = b""
        self._cursor = 0
        self._inflater = zlib.decompressobj()

    @property
    def can_boot(self) -> bool:
        offset = CHIPS[self.chip].offset
        return chip_of_image(bytes(self.flash[offset : offset + 24])) == self.chip

    def feed(self, received: bytes) -> bytes:
        *frames, self._pending = (self._pending + received).split(END)
        packets = [f.replace(b"\xdb\xdc", END).replace(b"\xdb\xdd", b"\xdb") for f in frames]
        replies = [r for p in packets if len(p) >= 8 and not p[0] for r in self._serve(p[1], p[8:])]
        escaped = [r.replace(b"\xdb", b"\xdb\xdd").replace(END, b"\xdb\xdc") for r in replies]
        return b"".join(END + reply + END for reply in escaped)

    def _serve(self, command: int, data: bytes) -> list[bytes]:
        def reply(body: bytes = _OK, value: int = 0) -> bytes:
            return struct.pack("<BBHI", 1, command, len(body), value) + body

        words = struct.unpack_from("<4I", data.ljust(16, b"\0"))
        if command == _SYNC:
            return [reply(value=0x20120707)] * 8
        if command == _READ_REG:
            return [reply(value=_REGISTERS.get((self.chip, words[0]), 0))]
        if command == _SECURITY_INFO:
            if self.chip == "esp32":
                return [reply(_UNKNOWN_COMMAND)]
            chip_id = b"" if self.chip == "esp32s2" else struct.pack("<II", CHIPS[self.chip].id, 0)
            return [reply(bytes(12) + chip_id + _OK)]
        if command == _MEM_END:
            return [reply(), b"OHAI"]
        if command == _MD5:
            return [reply(md5(self.flash[words[0] : words[0] + words[1]]).digest() + _OK)]
        if command == _ERASE:
            self.flash[:] = b"\xff" * _FLASH_BYTES
            self.erasures += 1
        elif command in (_BEGIN, _DEFLATE_BEGIN):
            self._cursor, self._inflater = words[3], zlib.decompressobj()
        elif command in (_DATA, _DEFLATE_DATA):
            block = data[16:] if command == _DATA else self._inflater.decompress(data[16:])
            self.flash[self._cursor : self._cursor + len(block)] = block
            self._cursor += len(block)
        return [reply()]
