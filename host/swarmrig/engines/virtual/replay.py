"""Runs a virtual run again and compares every byte of every row with its record."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from swarmrig.engines.job import Job
from swarmrig.engines.planning import plan_run
from swarmrig.engines.supervisor import Supervisor
from swarmrig.engines.virtual.engine import record
from swarmrig.engines.virtual.swarm import play
from swarmrig.errors import InputError, RunError
from swarmrig.record.ending import Ending
from swarmrig.record.folder import TURNS, RunFolder
from swarmrig.record.rows import COLUMNS, ROW
from swarmrig.record.turns import read_rows
from swarmrig.support.arrays import Rows


class Mismatch(RunError):
    pass


def replay(folder: RunFolder, supervisor: Supervisor, workers: int) -> int:
    """Returns how many rows were compared. This executes the rule that the folder holds."""
    experiment = folder.runnable_experiment()
    if experiment.engine != "virtual":
        raise InputError(
            f"{folder.path} was run on the {experiment.engine} engine. Only virtual runs replay."
        )
    plan = plan_run(experiment, folder.graph())
    endings = [ending.model_copy(update={"seal": None}) for ending in folder.endings()]
    comparer = _Comparer(read_rows(folder / TURNS), endings)
    whole = sum(ending.is_whole for ending in endings)
    if whole:
        first = replace(plan, experiment=plan.experiment.model_copy(update={"replicates": whole}))
        record(Job(first, folder, supervisor, workers, None), comparer)

    def should_stop(replicate: int, now: float) -> bool:
        if replicate >= len(endings):  # the run was killed before it could say how this one ended
            return comparer.is_exhausted
        return endings[replicate].reason == "interrupted" and now >= endings[replicate].time

    for replicate in range(whole, experiment.replicates):
        if not comparer.is_exhausted:
            try:
                play(plan, replicate, comparer, should_stop)
            except Mismatch:
                raise
            except RunError:  # the rule fails as it did; the comparer has seen how
                break
    if not comparer.is_exhausted:
        raise Mismatch(f"the replay ends after {comparer.rows:,} rows, and the record goes on.")
    return comparer.rows


class _Comparer:
    def __init__(self, stored: Iterator[Rows], endings: list[Ending]) -> None:
        self.rows = 0
        self._stored, self._endings = stored, endings
        self._batch: Rows = np.zeros(0, ROW)

    @property
    def is_exhausted(self) -> bool:
        if not len(self._batch):
            self._batch = next(self._stored, self._batch)
        return not len(self._batch)

    def write(self, rows: Rows) -> None:
        while len(rows) and not self.is_exhausted:
            size = min(len(rows), len(self._batch))
            if rows[:size].tobytes() != self._batch[:size].tobytes():
                raise self._first_difference(rows)
            self.rows += size
            rows, self._batch = rows[size:], self._batch[size:]
        if len(rows) and rows["replicate"][0] < len(self._endings):
            raise Mismatch(f"the record ends after {self.rows:,} rows, and the replay goes on.")

    def end(self, ending: Ending) -> None:
        if ending.replicate < len(self._endings) and ending != self._endings[ending.replicate]:
            raise Mismatch(f"replicate {ending.replicate} ends otherwise than recorded: {ending}.")

    def _first_difference(self, rows: Rows) -> Mismatch:
        place, name = next(
            (place, name)
            for place, (again, stored) in enumerate(zip(rows, self._batch, strict=False))
            for name in COLUMNS
            if again[name].tobytes() != stored[name].tobytes()
        )
        return Mismatch(
            f"the replay differs at row {self.rows + place:,}: {name} was recorded as "
            f"{self._batch[place][name]} and is now {rows[place][name]}. The folder has been "
            "changed, or it was made with other versions of swarmrig or numpy."
        )
