"""Reads a record from end to end, in bounded memory, into a tally and the transport's health."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from swarmrig.analysis.outages import Outages
from swarmrig.arrays import Floats, Rows
from swarmrig.errors import InputError
from swarmrig.record.checking import checked_rows
from swarmrig.record.ending import Ending
from swarmrig.record.folder import TALLY, RunFolder
from swarmrig.record.manifest import Manifest
from swarmrig.record.rows import END, START
from swarmrig.record.tally import Series, Tallies, Tally
from swarmrig.topology import Graph
from swarmrig_protocol.messages import TIMEOUT, TURN

# Latencies from a microsecond to hours, in steps of about 2%
_BINS_AN_OCTAVE = 32
_LATENCY_BINS = 36 * _BINS_AN_OCTAVE


class NothingRecorded(InputError):
    pass


@dataclass
class Health:
    """Totals over every recorded replicate, whole or not."""

    pulls: Floats
    rewards: Floats
    turns: int = 0
    missed: int = 0
    timeouts: int = 0
    log_gaps: int = 0
    reboots: int = 0
    stalled_turns: int = 0  # those that took a good part of the time between wakes
    late_turns: int = 0  # those that ended after the replicate had
    planned_timeouts: int = 0  # of asks to robots that the experiment had taken out
    planned_waiting: float = 0.0  # model seconds spent in those
    turn_time: float = 0.0  # model seconds spent in turns
    model_time: float = 0.0
    wall_time: float = 0.0
    latencies: Floats = field(default_factory=lambda: np.zeros(_LATENCY_BINS))
    dropped: Counter[str] = field(default_factory=Counter)
    silent: set[int] = field(default_factory=set)
    vanished: list[str] = field(default_factory=list)  # silent, though no fault crashed them

    @property
    def mean_turn(self) -> float:
        """The mean turn, in model seconds."""
        return self.turn_time / max(self.turns, 1)

    def latency(self, quantile: float) -> float | None:
        """In seconds."""
        if not self.latencies.any():
            return None
        place = np.searchsorted(self.latencies.cumsum(), quantile * self.latencies.sum())
        return float(2 ** ((place + 0.5) / _BINS_AN_OCTAVE) * 1e-6) if place else 0.0

    def add(self, rows: Rows) -> None:
        events = rows["event"]
        is_turn = events == TURN
        self.turns += int(is_turn.sum())
        self.log_gaps += int(rows["lost"].sum())
        self.reboots += int(((events == START) & (rows["time"] > 0)).sum())
        self.turn_time += float(rows["duration"][is_turn].sum(dtype=float))
        octaves = np.log2(np.fmax(rows["latency"][is_turn] * 1e6, 1))
        bins = np.minimum(octaves * _BINS_AN_OCTAVE, _LATENCY_BINS - 1).astype(int)
        self.latencies += np.bincount(bins, minlength=_LATENCY_BINS)
        is_paid = ~np.isnan(rows["reward"])
        arms = rows["arm"][is_paid]
        self.pulls += np.bincount(arms, minlength=len(self.pulls))
        self.rewards += np.bincount(arms, rows["reward"][is_paid], len(self.pulls))


@dataclass(frozen=True)
class Reading:
    tally: Tally
    health: Health | None  # the kernel has no transport
    is_complete: bool


def read_run(folder: RunFolder) -> Reading:
    manifest = folder.manifest
    health = None
    if manifest.experiment.engine == "kernel":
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
    robots, faults = Graph(manifest.graph.robots, names=folder.names()), manifest.experiment.faults
    crashed = robots.indices(name for fault in faults for name in fault.crash)

    def finish(replicate: _Replicate) -> None:
        nonlocal part
        tally = Tally.of(replicate.series(health), manifest)
        if replicate.ending and replicate.ending.is_whole:
            wholes.add(tally)
        else:
            part = part or tally

    for rows in checked_rows(folder):
        health.add(rows)
        for piece in np.split(rows, np.flatnonzero(np.diff(rows["replicate"])) + 1):
            number = int(piece["replicate"][0])
            if current is None or number != current.number:
                if current is not None:
                    finish(current)
                current = _Replicate(number, endings.get(number), manifest, times, robots)
            current.add(piece)
    if current is not None:
        finish(current)
    silent = health.silent.difference(crashed).intersection(range(robots.robots))
    health.vanished = [robots.name(robot) for robot in sorted(silent)]
    total = wholes.total()
    return total or part, total is not None


class _Replicate:
    def __init__(
        self, number: int, ending: Ending | None, manifest: Manifest, times: Floats, robots: Graph
    ) -> None:
        self.number, self.ending = number, ending
        self._manifest, self._times = manifest, times
        self._end = ending.time if ending and ending.reason != "consensus" else times[-1]
        self._changes = np.zeros((len(times), manifest.options + 1), np.int64)
        self._changes[0, 0] = manifest.graph.robots
        self._regret = np.zeros(len(times))
        self._last_change = self._last_time = self._last_wall = 0.0
        self._stalled = self._asks = self._turns = self._late_turns = 0
        self._timeouts = self._missed = self._planned_timeouts = 0
        self._planned_waiting = 0.0
        experiment = manifest.experiment
        needs_excuses = experiment.faults and experiment.engine == "mqtt"  # no other is judged
        self._outages = Outages(experiment, robots) if needs_excuses else None

    def add(self, rows: Rows) -> None:
        times, is_turn = rows["time"], rows["event"] == TURN
        in_time = times <= self._end
        self._turns += int(is_turn.sum())
        self._late_turns += int((is_turn & ~in_time).sum())
        # A robot that misses the signal to stop goes on waking, which is no part of the run.
        began = times - rows["duration"]
        began_in_time = began <= self._end
        self._timeouts += int(((rows["event"] == TIMEOUT) & began_in_time).sum())
        if self._outages:
            planned = self._outages.explained(rows[began_in_time])
            self._planned_timeouts += len(planned)
            self._planned_waiting += float(planned["duration"].sum(dtype=float))
        wakes_left = np.ceil((self._end - began).clip(0) * self._manifest.experiment.rate)
        is_last_word = rows["event"] == END
        self._missed += int(
            np.where(
                in_time | is_last_word, rows["missed"], np.minimum(rows["missed"], wakes_left)
            ).sum()
        )
        self._last_time = max(self._last_time, float(times.max()))
        self._last_wall = max(self._last_wall, float(rows["wall"].max()))
        changed = rows[(rows["before"] != rows["opinion"]) & in_time]
        samples = np.searchsorted(self._times, changed["time"])
        np.add.at(self._changes, (samples, changed["opinion"]), 1)
        np.add.at(self._changes, (samples, changed["before"]), -1)
        self._last_change = float(changed["time"].max(initial=self._last_change))
        self._stalled += int(
            (is_turn & (rows["duration"] * self._manifest.experiment.rate > 0.25)).sum()
        )
        self._asks += int((rows["asked"] >= 0).sum())
        is_honest = ~np.isin(rows["robot"], self._manifest.cast.liars)
        is_paid = ~np.isnan(rows["reward"]) & in_time & is_honest
        gaps = np.take(self._manifest.gaps, rows["arm"][is_paid])
        np.add.at(self._regret, np.searchsorted(self._times, times[is_paid]), gaps)

    def series(self, health: Health) -> Series:
        ending = self.ending
        end = ending.time if ending else min(self._last_time, self._end)
        health.late_turns += self._late_turns
        health.stalled_turns += self._stalled
        health.timeouts += self._timeouts
        health.planned_timeouts += self._planned_timeouts
        health.planned_waiting += self._planned_waiting
        health.missed += self._missed
        health.model_time += end
        health.wall_time += ending.wall if ending else self._last_wall
        if ending:
            health.dropped.update(ending.dropped)
            health.silent.update(ending.silent)
        is_whole = ending is not None and ending.is_whole
        samples = len(self._times) if is_whole else int(np.searchsorted(self._times, end, "right"))
        counts = self._changes.cumsum(axis=0)
        winner = counts[-1].argmax() * (counts[-1].max() == self._manifest.graph.robots)
        return Series(
            counts[None, :samples],
            self._regret.cumsum()[None, :samples],
            np.array([winner], np.uint8),
            np.array([self._last_change if winner else np.nan]),
            self._turns,
            self._asks,
        )
