"""Reads a record from end to end, in bounded memory, into a tally and the transport's health."""

from dataclasses import dataclass

import numpy as np

from swarmrig.analysis.first_consensus import FirstConsensus
from swarmrig.analysis.health import Health, ReplicateHealth
from swarmrig.engines.descriptor import ENGINES
from swarmrig.errors import InputError
from swarmrig.model.graph import Graph
from swarmrig.record.checking import checked_rows
from swarmrig.record.ending import Ending, counted_until
from swarmrig.record.folder import TALLY, RunFolder
from swarmrig.record.manifest import Manifest
from swarmrig.record.rows import first_samples
from swarmrig.record.tally import Series, Tallies, Tally
from swarmrig.support.arrays import Floats, Rows
from swarmrig_protocol.messages import TURN


class NothingRecorded(InputError):
    pass


@dataclass(frozen=True)
class Reading:
    tally: Tally
    health: Health | None  # the kernel has no transport
    is_complete: bool


def read_run(folder: RunFolder) -> Reading:
    manifest = folder.manifest
    health = None
    if not ENGINES[manifest.experiment.engine].keeps_turns:
        tally = Tally.load(folder / TALLY, manifest) if (folder / TALLY).exists() else None
        is_whole = tally is not None and tally.samples == len(manifest.times)
    else:
        health = Health(np.zeros(manifest.options + 1), np.zeros(manifest.options + 1))
        tally, is_whole = _tally_record(folder, health)
    if tally is None:
        raise NothingRecorded(f"{folder.path} holds no results: the run stopped before it began.")
    return Reading(tally, health, is_whole and tally.replicates == manifest.experiment.replicates)


def _tally_record(folder: RunFolder, health: Health) -> tuple[Tally | None, bool]:
    """The whole replicates if there are any, and otherwise as much as there is of the first."""
    manifest = folder.manifest
    endings = {ending.replicate: ending for ending in folder.endings()}
    wholes, part = Tallies(), None
    times = np.array(manifest.times)
    current: _Replicate | None = None
    robots = Graph(manifest.graph.robots, names=folder.names())

    def finish(replicate: _Replicate) -> None:
        nonlocal part
        tally = Tally.of(replicate.series(), manifest)
        if replicate.ending and replicate.ending.is_whole:
            wholes.add(tally)
        else:
            part = part or tally

    for rows in checked_rows(folder):
        for piece in np.split(rows, np.flatnonzero(np.diff(rows["replicate"])) + 1):
            number = int(piece["replicate"][0])
            if current is None or number != current.number:
                if current is not None:
                    finish(current)
                current = _Replicate(number, endings.get(number), manifest, times, robots, health)
            current.add(piece)
    if current is not None:
        finish(current)
    total = wholes.total()
    return total or part, total is not None


class _Replicate:
    def __init__(
        self,
        number: int,
        ending: Ending | None,
        manifest: Manifest,
        times: Floats,
        robots: Graph,
        health: Health,
    ) -> None:
        self.number, self.ending = number, ending
        self._manifest, self._times = manifest, times
        self._end = counted_until(ending, times[-1])
        self._changes = np.zeros((len(times), manifest.options + 1), np.int64)
        self._changes[0, 0] = manifest.graph.robots
        self._regret = np.zeros(len(times))
        self._last_change = self._last_time = 0.0
        self._asks = self._turns = 0
        self._health = ReplicateHealth(health, manifest, robots, self._end)
        counts_first = manifest.at_consensus.counts_first
        self._first_consensus = FirstConsensus(manifest, robots) if counts_first else None

    def add(self, rows: Rows) -> None:
        self._health.add(rows)
        times = rows["time"]
        in_time = times <= self._end
        self._turns += int((rows["event"] == TURN).sum())
        self._last_time = max(self._last_time, float(times.max()))
        changed = rows[(rows["before"] != rows["opinion"]) & in_time]
        if self._first_consensus:
            self._first_consensus.add(rows[in_time])
        samples = first_samples(self._times, changed)
        np.add.at(self._changes, (samples, changed["opinion"]), 1)
        np.add.at(self._changes, (samples, changed["before"]), -1)
        self._last_change = float(changed["time"].max(initial=self._last_change))
        self._asks += int((rows["asked"] >= 0).sum())
        is_honest = ~np.isin(rows["robot"], self._manifest.cast.liars)
        is_paid = ~np.isnan(rows["reward"]) & in_time & is_honest
        gaps = np.take(self._manifest.gaps, rows["arm"][is_paid])
        np.add.at(self._regret, first_samples(self._times, rows)[is_paid], gaps)

    def series(self) -> Series:
        ending = self.ending
        end = ending.time if ending else min(self._last_time, self._end)
        self._health.close(ending, end)
        is_whole = ending is not None and ending.is_whole
        samples = len(self._times) if is_whole else int(np.searchsorted(self._times, end, "right"))
        counts = self._changes.cumsum(axis=0)
        if self._first_consensus:
            winner, time = self._first_consensus.find(end)
        else:
            winner = counts[-1].argmax() * (counts[-1].max() == self._manifest.graph.robots)
            time = self._last_change if winner else np.nan
        return Series(
            counts[None, :samples],
            self._regret.cumsum()[None, :samples],
            np.array([winner], np.uint8),
            np.array([time]),
            self._turns,
            self._asks,
        )
