"""Cells on a Dask cluster that is already running. It need share no disk with this machine."""

from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from swarmrig.errors import Argument, InputError, RunError, needing_extra
from swarmrig.sweep.cells import Cell
from swarmrig.sweep.inputs import write_files
from swarmrig.sweep.measuring import CellResult, run_cell

_CONNECT_SECONDS = 10


def run_on_cluster(
    cells: Sequence[Cell], contents: Mapping[str, bytes], address: str, say: Callable[[str], None]
) -> Generator[tuple[Cell, CellResult]]:
    if not cells:
        return
    with needing_extra("cluster"):
        from distributed import as_completed
    with _connect(address) as client:
        if not client.nthreads():
            say(f"waiting for a worker to join {address}")
        # The files go as tasks, which the scheduler can run again. Scattered data would be lost
        # with the worker that held it.
        files = {name: client.submit(bytes, content) for name, content in contents.items()}
        needs = [{name: files[name] for name in cell.files} for cell in cells]
        futures = client.map(_run_with_files, cells, needs, key="swarmrig-cell", pure=False)
        waiting = dict(zip(futures, cells, strict=True))
        for future in as_completed(futures, loop=client.loop):
            try:
                result = future.result()
            except CancelledError:
                raise RunError(
                    f"the scheduler at {address} has gone. Run the same sweep again to resume."
                ) from None
            except Exception as error:  # such as a cell that killed every worker that tried it
                result = RunError(f"{type(error).__name__}: {error}")
            yield waiting[future], result


def _connect(address: str) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        argument = Argument("scheduler", address)
        raise InputError(argument, f": {error}. Write tcp://HOST:PORT.") from None
    except OSError:
        problem = f"no Dask scheduler answers at {address}. Start one with `dask scheduler`"
        advice = ", or leave out ", Argument("scheduler"), " to use this machine."
        raise RunError(problem, *advice) from None


def _run_with_files(cell: Cell, contents: Mapping[str, bytes]) -> CellResult:
    with TemporaryDirectory(prefix="swarmrig-") as scratch:
        write_files(Path(scratch), contents)
        return run_cell(cell, Path(scratch))
