"""The record as an Arrow IPC stream, which can be read up to wherever its writer stopped."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from swarmrig.arrays import Rows
from swarmrig.errors import InputError
from swarmrig.record.ending import Ending
from swarmrig.record.rows import COLUMNS, EVENTS, ROW

BATCH_ROWS = 1 << 15


def _batch(rows: Rows) -> Any:
    columns = {name: pa.array(np.ascontiguousarray(rows[name])) for name in COLUMNS}
    names = [EVENTS[event] for event in range(len(EVENTS))]
    columns["event"] = pa.DictionaryArray.from_arrays(columns["event"], names)
    return pa.record_batch(columns)


# Spelled out because pa.array imports pandas, which a kernel run need not wait for.
_TYPES = {name: pa.from_numpy_dtype(ROW[name]) for name in COLUMNS}
SCHEMA = pa.schema(_TYPES | {"event": pa.dictionary(pa.int8(), pa.string())})


class Sink(Protocol):
    def write(self, rows: Rows, /) -> None: ...

    def end(self, ending: Ending, /) -> None: ...


class TurnWriter:
    """Cuts batches at a fixed size, so the bytes do not depend on how the rows were handed over."""

    def __init__(self, turns: Path, endings: Path) -> None:
        self._turns = turns.open("xb")
        self._endings = endings.open("x", encoding="utf-8")
        options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
        self._stream = pa.ipc.new_stream(self._turns, SCHEMA, options=options)
        self._rows = np.empty(BATCH_ROWS, ROW)
        self._count = 0
        self._ended: list[Ending] = []

    def write(self, rows: Rows) -> None:
        while len(rows):
            taken = min(len(rows), BATCH_ROWS - self._count)
            self._rows[self._count : self._count + taken] = rows[:taken]
            self._count += taken
            rows = rows[taken:]
            if self._count == BATCH_ROWS:
                self.flush()

    def end(self, ending: Ending) -> None:
        """Written after the replicate's rows, so an ending on disk vouches for them."""
        self._ended.append(ending)

    def flush(self) -> None:
        count, self._count = self._count, 0
        ended, self._ended = self._ended, []
        if count:
            self._stream.write_batch(_batch(self._rows[:count]))
            self._turns.flush()
        self._endings.writelines(ending.model_dump_json() + "\n" for ending in ended)
        self._endings.flush()

    def close(self) -> None:
        with self._turns, self._endings:
            self.flush()
            self._stream.close()


def read_batches(path: Path) -> Iterator[Any]:
    """Every whole batch. A killed run may end in part of one."""
    if not path.is_file():
        return
    with path.open("rb") as file:
        try:
            stream = pa.ipc.open_stream(file, options=pa.ipc.IpcReadOptions(use_threads=False))
            if stream.schema != SCHEMA:
                raise InputError(f"{path} does not have the columns of a swarmrig record.")
            for batch in stream:
                batch.validate(full=True)
                yield batch
        except (pa.ArrowException, OSError) as error:
            if file.read(1):
                raise InputError(f"{path} is damaged: {error}") from None


def read_rows(path: Path) -> Iterator[Rows]:
    for batch in read_batches(path):
        rows = np.empty(batch.num_rows, ROW)
        for name in COLUMNS:
            column = batch[name].indices if name == "event" else batch[name]
            rows[name] = column.to_numpy(zero_copy_only=False)
        yield rows
