"""Cells on this machine's cores."""

from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import as_completed
from functools import partial

from swarmrig.errors import Halted, WorkerDied
from swarmrig.support.processes import scratch_folder
from swarmrig.support.workers import worker_pool
from swarmrig.sweep.cells import Cell
from swarmrig.sweep.inputs import write_files
from swarmrig.sweep.measuring import CellResult, run_cell


def run_here(
    cells: Sequence[Cell],
    contents: Mapping[str, bytes],
    cores: int,
    broker: str | None = None,
    earlier_halt: bytes | None = None,
) -> Generator[tuple[Cell, CellResult]]:
    """No cell uses boards after an emergency stop that is later than `earlier_halt`."""
    if not cells:
        return
    size = min(cores, len(cells))
    with scratch_folder() as folder:
        write_files(folder, contents)
        run = partial(
            run_cell, folder=folder, workers=cores // size, broker=broker, earlier_halt=earlier_halt
        )
        with worker_pool(run, cells, size) as futures:
            cell_of = dict(zip(futures, cells, strict=True))
            for future in as_completed(futures):
                try:
                    result: CellResult = future.result()
                except WorkerDied as error:
                    result = error
                except Halted:  # the pool has begun no further cell, which would move the boards
                    raise Halted(f"{Halted()} The same command resumes the sweep.") from None
                yield cell_of[future], result
