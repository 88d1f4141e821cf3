"""Whom a robot may ask, as ranges of indices: a complete graph of any size takes two."""

from array import array
from struct import unpack_from

from swarmrig_protocol.messages import RANGE, RANGE_SIZE
from swarmrig_robot.stream import Stream, last_at_most


class Neighbours:
    """In a weighted graph each range is one neighbour, and its size is that neighbour's weight."""

    def __init__(self, ranges: int, is_weighted: bool = False) -> None:
        self.missing = ranges
        self.degree = self._total = 0
        self._is_weighted = is_weighted
        self._firsts = array("I")
        self._before = array("I")  # how many neighbours the earlier ranges hold

    def extend(self, position: int, ranges: bytes) -> bool:
        """Takes the next piece of the list, and refuses any other piece."""
        count, rest = divmod(len(ranges), RANGE_SIZE)
        if position != len(self._firsts) or rest or not 0 < count <= self.missing:
            return False
        pairs = [unpack_from(RANGE, ranges, at) for at in range(0, len(ranges), RANGE_SIZE)]
        if any(not size or max(first, size) > 1 << 24 for first, size in pairs):
            return False
        for first, size in pairs:
            self._firsts.append(first)
            self._before.append(self._total)
            self._total += size
            self.degree += 1 if self._is_weighted else size
        self.missing -= count
        return True

    def choose(self, stream: Stream) -> int:
        return self._find(stream.below(self._total))

    def nth(self, which: int) -> int:
        return self._firsts[which] if self._is_weighted else self._find(which)

    def _find(self, rank: int) -> int:
        before = self._before
        if len(before) == self._total:
            return self._firsts[rank]
        low = last_at_most(before, 0, len(before), rank)
        return self._firsts[low] + (0 if self._is_weighted else rank - before[low])
