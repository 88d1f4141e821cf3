"""The record as an Arrow IPC stream, which can be read up to wherever its writer stopped."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol
from zlib import crc32

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from swarmrig.errors import InputError
from swarmrig.record.ending import Ending
from swarmrig.record.rows import COLUMNS, EVENTS, ROW
from swarmrig.support.arrays import Rows

BATCH_ROWS = 1 << 15
# Compressing a batch of fewer rows would gain little, and make it several times slower to read.
_LEAST_COMPRESSED = 100
_MOST_JOINED = 1000  # batches


def _array(values: NDArray[np.generic]) -> pa.Array:
    """`pa.array` imports pandas on its first call, which would stall a run as it starts."""
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _event_names() -> pa.StringArray:
    names = [EVENTS[event].encode() for event in range(len(EVENTS))]
    offsets = np.cumsum([0, *map(len, names)], dtype=np.int32)
    return pa.StringArray.from_buffers(
        len(names), pa.py_buffer(offsets), pa.py_buffer(b"".join(names))
    )


def _batch(rows: Rows) -> pa.RecordBatch:
    columns = {name: _array(rows[name]) for name in COLUMNS}
    columns["event"] = pa.DictionaryArray.from_arrays(columns["event"], _event_names())
    return pa.RecordBatch.from_arrays([*columns.values()], [*columns])


SCHEMA = _batch(np.zeros(0, ROW)).schema


class Sink(Protocol):
    def write(self, rows: Rows, /) -> None: ...

    def end(self, ending: Ending, /) -> None: ...


class _SealedFile(io.BufferedWriter):
    """Keeps the CRC-32 of all that it has written, for the seals of endings."""

    checksum = 0

    def write(self, content: Any) -> int:
        self.checksum = crc32(content, self.checksum)
        return super().write(content)


class TurnWriter:
    """Cuts batches at a fixed size, so the bytes do not depend on how the rows were handed over."""

    def __init__(self, turns: Path, endings: Path) -> None:
        self._turns = _SealedFile(io.FileIO(turns, "x"))
        self._endings = endings.open("x", encoding="utf-8")
        options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
        self._stream = pa.ipc.new_stream(self._turns, SCHEMA, options=options)
        self._rows = np.empty(BATCH_ROWS, ROW)
        self._count = 0
        self._ended: list[Ending] = []
        self._is_torn = False

    def write(self, rows: Rows) -> None:
        while len(rows):
            taken = min(len(rows), BATCH_ROWS - self._count)
            self._rows[self._count : self._count + taken] = rows[:taken]
            self._count += taken
            rows = rows[taken:]
            if self._count == BATCH_ROWS:
                self.flush()

    def end(self, ending: Ending) -> None:
        """It is written after the replicate's rows, so an ending on disk proves them whole."""
        self._ended.append(ending)

    def flush(self) -> None:
        count, self._count = self._count, 0
        ended, self._ended = self._ended, []
        if self._is_torn:  # whatever followed a failed write would be read as damage
            return
        self._is_torn = True  # and it stays so if a write below fails
        if count:
            self._write_batch(_batch(self._rows[:count]))
            self._turns.flush()
        if ended:
            os.fsync(self._turns)  # so that a power cut leaves no ending without its rows
            seal = {"seal": (self._turns.tell(), self._turns.checksum)}
            sealed = [ending.model_copy(update=seal).model_dump_json() + "\n" for ending in ended]
            self._endings.writelines(sealed)
            self._endings.flush()
        self._is_torn = False

    def _write_batch(self, batch: pa.RecordBatch) -> None:
        # The first batch must go through the stream, which writes the schema and events' names.
        if batch.num_rows < _LEAST_COMPRESSED and self._stream.stats.num_record_batches:
            self._turns.write(batch.serialize())
        else:
            self._stream.write_batch(batch)

    def close(self) -> None:
        with self._turns, self._endings:
            self.flush()
            if not self._is_torn:
                self._stream.close()


def holds_seal(path: Path, size: int, checksum: int) -> bool:
    """Whether the file begins with `size` bytes that have this CRC-32."""
    found = 0
    with path.open("rb") as file:
        while size > 0 and (piece := file.read(min(size, 1 << 20))):
            size, found = size - len(piece), crc32(piece, found)
    return not size and found == checksum


def read_batches(path: Path, offset: int = 0) -> Iterator[tuple[pa.RecordBatch, int]]:
    """Every whole batch from `offset` on, and where it ends. A killed run's last may be cut."""
    if not path.is_file() or (size := path.stat().st_size) <= offset:
        return
    with path.open("rb") as file:
        try:
            stream = pa.ipc.open_stream(file, options=pa.ipc.IpcReadOptions(use_threads=False))
            if stream.schema != SCHEMA:
                raise InputError(f"{path} does not have the columns of a swarmrig record.")
            if offset:
                stream.read_next_batch()  # the names of events come only with the first
                file.seek(offset)
            for batch in stream:
                batch.validate(full=True)
                yield batch, file.tell()
        except (pa.ArrowException, OSError) as error:
            if file.tell() < size:
                raise InputError(f"{path} is damaged: {error}") from None


def as_rows(batch: pa.RecordBatch) -> Rows:
    rows = np.empty(batch.num_rows, ROW)
    for name in COLUMNS:
        column = batch[name].indices if name == "event" else batch[name]
        rows[name] = np.frombuffer(column.buffers()[1] or b"", ROW[name], len(column))
    return rows


def read_rows(path: Path) -> Iterator[Rows]:
    """The batches of a slow run hold a few rows each, and are joined to be worth working on."""
    waiting, count = [], 0
    for batch, _ in read_batches(path):
        waiting.append(batch)
        count += batch.num_rows
        if count >= BATCH_ROWS or len(waiting) >= _MOST_JOINED:
            yield as_rows(pa.concat_batches(waiting))
            waiting, count = [], 0
    if count:
        yield as_rows(pa.concat_batches(waiting))
