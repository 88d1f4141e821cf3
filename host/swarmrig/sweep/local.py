"""Cells on this machine's cores.

multiprocessing would import the user's script again, lose every cell when one worker dies, and
leave workers behind after a kill. So each worker is a plain process on a pipe.
"""

import pickle
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from queue import SimpleQueue
from subprocess import Popen
from threading import Lock

from swarmrig.errors import Halted
from swarmrig.support.processes import ProcessGroup, end_child, start_child
from swarmrig.sweep.cells import Cell
from swarmrig.sweep.inputs import write_files
from swarmrig.sweep.measuring import Outcome

_ATTEMPTS = 2


def run_here(
    cells: Sequence[Cell],
    contents: Mapping[str, bytes],
    cores: int,
    broker: str | None = None,
    earlier_halt: bytes | None = None,
) -> Generator[tuple[Cell, Outcome]]:
    """No cell uses boards after an emergency stop that is later than `earlier_halt`."""
    if not cells:
        return
    workers = [_Worker() for _ in range(min(cores, len(cells)))]
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)
    # The group is here for its folder, which is removed however this process ends.
    with ProcessGroup() as group, ThreadPoolExecutor(len(workers)) as threads:

        def run(cell: Cell) -> tuple[Cell, Outcome]:
            worker = idle.get()
            try:
                share = cores // len(workers)
                outcome = worker.ask(cell, group.folder, share, broker, earlier_halt)
                if outcome.is_halted:
                    worker.dismiss()  # its next cell would set the boards moving again
                    raise Halted(" The same command resumes the sweep.")
                return cell, outcome
            finally:
                idle.put(worker)

        try:
            write_files(group.folder, contents)
            for future in as_completed([threads.submit(run, cell) for cell in cells]):
                yield future.result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            for worker in workers:
                worker.dismiss()


class _Worker:
    def __init__(self) -> None:
        self._process: Popen[bytes] | None = None
        self._is_dismissed = False
        self._lock = Lock()

    def ask(self, *arguments: object) -> Outcome:
        status = None
        for _ in range(_ATTEMPTS):
            with self._lock:
                if self._is_dismissed:
                    break
                process = self._process = self._process or start_child("swarmrig.sweep.worker")
            assert process.stdin and process.stdout
            with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
                pickle.dump(arguments, process.stdin)
                process.stdin.flush()
                outcome: Outcome = pickle.load(process.stdout)
                return outcome
            status, self._process = end_child(process), None
        return Outcome(error=f"its worker died twice, with status {status}. Is memory short?")

    def dismiss(self) -> None:
        with self._lock:
            self._is_dismissed = True
            if process := self._process:
                end_child(process)
