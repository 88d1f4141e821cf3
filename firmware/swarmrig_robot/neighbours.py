"""Whom a robot may ask, as ranges of indices: a complete graph of any size takes two."""

from array import array
from struct import unpack_from

from swarmrig_protocol.messages import RANGE, RANGE_SIZE
from swarmrig_robot.stream import Stream


class Neighbours:
    def __init__(self, ranges: int) -> None:
        self.missing = ranges
        self.degree = 0
        self._firsts = array("I")
        self._before = array("I")  # how many neighbours the earlier ranges hold

    def extend(self, position: int, ranges: bytes) -> bool:
        """Takes the next piece of the list, and refuses any other piece."""
        count, rest = divmod(len(ranges), RANGE_SIZE)
        if position != len(self._firsts) or rest or not 0 < count <= self.missing:
            return False
        pairs = [unpack_from(RANGE, ranges, at) for at in range(0, len(ranges), RANGE_SIZE)]
        if any(not size or first + size > 1 << 24 for first, size in pairs):
            return False
        for first, size in pairs:
            self._firsts.append(first)
            self._before.append(self.degree)
            self.degree += size
        self.missing -= count
        return True

    def choose(self, stream: Stream) -> int:
        rank = stream.below(self.degree)
        before = self._before
        low, high = 0, len(before)
        if high == self.degree:
            return self._firsts[rank]
        while high - low > 1:
            middle = (low + high) >> 1
            if before[middle] <= rank:
                low = middle
            else:
                high = middle
        return self._firsts[low] + rank - before[low]
