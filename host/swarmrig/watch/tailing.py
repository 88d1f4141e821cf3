"""Reads a record that may still be growing, from where the last reading stopped."""

import time
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from swarmrig.arrays import Rows
from swarmrig.errors import InputError
from swarmrig.record.folder import TURNS, RunFolder
from swarmrig.record.rows import COLUMNS, ROW
from swarmrig.record.turns import SCHEMA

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
        path = self._folder / TURNS
        if not path.is_file() or (size := path.stat().st_size) <= self.offset:
            return
        with path.open("rb") as file:
            try:
                stream = pa.ipc.open_stream(file, options=pa.ipc.IpcReadOptions(use_threads=False))
                if stream.schema != SCHEMA:
                    raise InputError(f"{path} does not have the columns of a swarmrig record.")
                if self.offset:
                    stream.read_next_batch()  # the names of events come only with the first
                    file.seek(self.offset)
                for batch in stream:
                    yield self._rows(batch), file.tell()
            except (pa.ArrowException, OSError) as error:
                if file.tell() < size:  # at the very end, the writer is only part way through
                    raise InputError(f"{path} is damaged: {error}") from None

    def _rows(self, batch: pa.RecordBatch) -> Rows:
        batch.validate(full=True)
        rows, manifest = np.empty(batch.num_rows, ROW), self._folder.manifest
        for name in COLUMNS:
            column = batch[name].indices if name == "event" else batch[name]
            rows[name] = column.to_numpy(zero_copy_only=False)
        opinions = np.maximum(rows["before"], rows["opinion"])
        robots = np.maximum(rows["robot"], rows["asked"])
        fits = (opinions <= manifest.options) & (robots < manifest.graph.robots)
        if not (fits & np.isfinite(rows["time"] + rows["latency"])).all():
            raise InputError(
                f"{self._folder / TURNS} is damaged: its rows do not fit the experiment."
            )
        return rows
