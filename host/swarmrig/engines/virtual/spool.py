"""Replicates that were run out of order wait here, on disk, until the record is ready for them."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from swarmrig.engines.virtual.swarm import ShouldStop, play
from swarmrig.experiment.plan import Plan
from swarmrig.record.ending import Ending
from swarmrig.record.turns import Sink
from swarmrig.support.arrays import Rows


@dataclass(frozen=True)
class Spool:
    plan: Plan
    folder: Path

    def fill(self, chunk: range, should_stop: ShouldStop = lambda replicate, now: False) -> None:
        """Runs these replicates. The file gets its name last, so a failure leaves no chunk."""
        draft = self.folder / f"{chunk.start}.part"
        with draft.open("wb") as file:
            for replicate in chunk:
                if should_stop(replicate, 0):
                    return
                play(self.plan, replicate, _PicklingSink(file), should_stop)
        draft.replace(self.folder / str(chunk.start))

    def drain(self, chunk: range, sink: Sink) -> bool:
        """Returns False if the chunk is not here."""
        path = self.folder / str(chunk.start)
        if not path.exists():
            return False
        with path.open("rb") as file:
            while file.peek():
                item = pickle.load(file)
                if isinstance(item, Ending):
                    sink.end(item)
                else:
                    sink.write(item)
        path.unlink()
        return True


@dataclass(frozen=True)
class _PicklingSink:
    file: BinaryIO

    def write(self, item: Rows | Ending) -> None:
        pickle.dump(item, self.file, pickle.HIGHEST_PROTOCOL)

    end = write
