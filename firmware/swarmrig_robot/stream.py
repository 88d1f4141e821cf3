"""A robot's own random numbers: SHA-256 in counter mode.

Every port has SHA-256, while `random` differs between ports and cannot give one stream a robot.
"""

from hashlib import sha256
from struct import pack, unpack

_WORDS = 1 << 32


class Stream:
    def __init__(self, key: bytes) -> None:
        self._key = key
        self._blocks = 0
        self._words: list[int] = []

    def _refill(self) -> list[int]:
        self._blocks += 1
        self._words = list(unpack("<8I", sha256(self._key + pack("<Q", self._blocks)).digest()))
        return self._words

    def random(self) -> float:
        """Uniform on [0, 1), in 24 bits so that a single-precision float holds it exactly."""
        return ((self._words or self._refill()).pop() >> 8) / 16777216

    def below(self, bound: int) -> int:
        """Uniform on 0..bound-1."""
        # Words from the last, incomplete round would favour the small results.
        limit = _WORDS - _WORDS % bound
        while True:
            word = (self._words or self._refill()).pop()
            if word < limit:
                return word % bound
