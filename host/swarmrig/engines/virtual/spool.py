"""Replicates that were run out of turn wait here, on disk, until the record is ready for them.

As a program, this is a worker. It needs no `multiprocessing`, so users' scripts need no main guard.
"""

import pickle
import sys
from pathlib import Path
from typing import BinaryIO

from swarmrig.engines.virtual.swarm import ShouldStop, play
from swarmrig.errors import SwarmrigError
from swarmrig.experiment.plan import Plan
from swarmrig.record.ending import Ending
from swarmrig.record.turns import Sink
from swarmrig.support.arrays import Rows
from swarmrig.support.processes import ProcessGroup

_PLAN = "plan.pickle"
_CHUNK_WAKES = 10_000


def chunks(plan: Plan) -> list[range]:
    size, count = max(1, int(_CHUNK_WAKES / (plan.wakes + 100))), plan.experiment.replicates
    return [range(first, min(first + size, count)) for first in range(0, count, size)]


class Spool:
    def __init__(self, folder: Path, plan: Plan) -> None:
        self._folder, self._plan = folder, plan
        self._untried = iter(chunks(plan))

    def claim(self, chunk: range) -> bool:
        try:
            self._path(chunk, "claim").touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def has(self, chunk: range) -> bool:
        return self._path(chunk, "done").exists()

    def fill_next(self, should_stop: ShouldStop) -> bool:
        """Runs the first chunk that no one has claimed, if there is one."""
        chunk = next(filter(self.claim, self._untried), None)
        if chunk is None:
            return False
        with self._path(chunk, "part").open("wb") as file:
            try:
                for replicate in chunk:
                    play(self._plan, replicate, _Pickler(file), should_stop)
            except SwarmrigError:
                file.truncate(0)
        self._path(chunk, "part").replace(self._path(chunk, "done"))
        return True

    def drain(self, chunk: range, sink: Sink) -> bool:
        """Returns False for a chunk that failed."""
        path = self._path(chunk, "done")
        size = path.stat().st_size
        with path.open("rb") as file:
            while file.tell() < size:
                item = pickle.load(file)
                sink.end(item) if isinstance(item, Ending) else sink.write(item)
        path.unlink()
        return size > 0

    def _path(self, chunk: range, state: str) -> Path:
        return self._folder / f"{chunk.start}.{state}"


class _Pickler:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def write(self, item: Rows | Ending) -> None:
        pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)

    end = write


def start_workers(group: ProcessGroup, plan: Plan, count: int) -> Spool:
    (group.folder / _PLAN).write_bytes(pickle.dumps(plan))
    group.start([([sys.executable, "-P", "-m", __name__], {"OPENBLAS_NUM_THREADS": "1"})] * count)
    return Spool(group.folder, plan)


if __name__ == "__main__":
    _spool = Spool(Path(), pickle.loads(Path(_PLAN).read_bytes()))
    while _spool.fill_next(lambda replicate, now: False):
        pass
