"""Reads a record that may still be growing, from where the last reading stopped."""

import time
from collections.abc import Iterator

from swarmrig.record.checking import checked
from swarmrig.record.folder import TURNS, RunFolder
from swarmrig.record.turns import as_rows, read_batches
from swarmrig.support.arrays import Rows

_READ_SECONDS = 0.25  # a long record comes in instalments, so that the page fills as it is read


class Tail:
    def __init__(self, folder: RunFolder, offset: int = 0, replicate: int | None = None) -> None:
        """`offset` is where a batch begins. With `replicate`, other rows are left out."""
        self.offset = offset
        self.is_behind = False
        self._folder, self._replicate = folder, replicate
        self._is_past = False

    def more(self) -> Iterator[Rows]:
        """While a batch is being looked at, `offset` is still its beginning."""
        deadline, self.is_behind = time.monotonic() + _READ_SECONDS, False
        for rows, end in () if self._is_past else self._batches():
            if self._replicate is not None:
                self._is_past = bool((rows["replicate"] > self._replicate).any())
                rows = rows[rows["replicate"] == self._replicate]
            if len(rows):
                yield rows
            self.offset = end
            self.is_behind = not self._is_past and time.monotonic() > deadline
            if self._is_past or self.is_behind:
                return

    def _batches(self) -> Iterator[tuple[Rows, int]]:
        for batch, end in read_batches(self._folder / TURNS, self.offset):
            yield checked(as_rows(batch), self._folder), end
