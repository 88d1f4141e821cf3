"""A robot's own random numbers: SHA-256 in counter mode.

Every port has SHA-256, while `random` differs between ports and cannot give one stream a robot.
"""

from hashlib import sha256
from struct import pack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A draw is three bytes: a single-precision float holds it, and a board needs no long integer.
_DRAWS = 1 << 24
_BLOCK_BYTES = 30


class Stream:
    def __init__(self, key: bytes) -> None:
        self._key = key
        self._blocks = 0
        self._block = b""
        self._used = _BLOCK_BYTES

    def _draw(self) -> int:
        at = self._used
        if at == _BLOCK_BYTES:
            at = 0
            self._blocks += 1
            self._block = sha256(self._key + pack("<Q", self._blocks)).digest()
        self._used = at + 3
        block = self._block
        return (block[at] * 256 + block[at + 1]) * 256 + block[at + 2]

    def random(self) -> float:
        """Uniform on [0, 1)."""
        return self._draw() / _DRAWS

    def below(self, bound: int) -> int:
        """Uniform on 0..bound-1."""
        span = _DRAWS if bound <= _DRAWS else _DRAWS * _DRAWS
        # Draws from the last, incomplete round would favour the small results.
        limit = span - span % bound
        while True:
            draw = self._draw() if span == _DRAWS else self._draw() * _DRAWS + self._draw()
            if draw < limit:
                return draw % bound


# The kernel uses the next two as well, so that they are written once for all engines.


def last_at_most(sums: "Any", low: int, high: int, point: float) -> int:
    """The last place from `low` up to `high` where the rising `sums` are at most `point`."""
    while high - low > 1:
        middle = (low + high) >> 1
        if sums[middle] <= point:
            low = middle
        else:
            high = middle
    return low


def possible_lies(lowest: int, highest: int, left_out: int) -> bytes:
    return bytes(option for option in range(lowest, highest + 1) if option != left_out)
