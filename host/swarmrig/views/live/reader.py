"""Reads a record that may still be growing, from where the last reading stopped."""

import time
from collections.abc import Iterator

from swarmrig.record.checking import checked
from swarmrig.record.folder import TURNS, RunFolder
from swarmrig.record.turns import as_rows, read_batches
from swarmrig.support.arrays import Rows

_READ_SECONDS = 0.25  # a long record comes in instalments, so that the page fills as it is read


class RecordReader:
    def __init__(self, folder: RunFolder, offset: int = 0, replicate: int | None = None) -> None:
        """`offset` is where a batch begins. With `replicate`, other rows are left out."""
        self.offset = offset
        self.is_behind = False  # whether the last reading ran out of time before it ran out of rows
        self._folder, self._replicate = folder, replicate
        self._is_done = False  # once a later replicate has begun

    def new_rows(self) -> Iterator[Rows]:
        """While the caller works on a batch's rows, `offset` is still where that batch begins."""
        if self._is_done:
            return
        deadline, self.is_behind = time.monotonic() + _READ_SECONDS, False
        for batch, end in read_batches(self._folder / TURNS, self.offset):
            rows = checked(as_rows(batch), self._folder)
            if self._replicate is not None:
                self._is_done = bool((rows["replicate"] > self._replicate).any())
                rows = rows.compress(rows["replicate"] == self._replicate)
            if len(rows):
                yield rows
            self.offset = end
            self.is_behind = not self._is_done and time.monotonic() > deadline
            if self._is_done or self.is_behind:
                return
