"""How well the robots and the transport did their part, added up from a record's rows."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from swarmrig.analysis.outages import Outages
from swarmrig.arrays import Floats, Rows
from swarmrig.record.ending import Ending
from swarmrig.record.manifest import Manifest
from swarmrig.record.rows import END, START
from swarmrig.topology import Graph
from swarmrig_protocol.messages import TIMEOUT, TURN

# Latencies from a microsecond to hours, in steps of about 2%
_BINS_AN_OCTAVE = 32
_LATENCY_BINS = 36 * _BINS_AN_OCTAVE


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


class ReplicateHealth:
    """Adds one replicate's rows to `health`. Rows later than `end` are no part of the run."""

    def __init__(self, health: Health, manifest: Manifest, robots: Graph, end: float) -> None:
        self._health, self._manifest, self._robots, self._end = health, manifest, robots, end
        self._last_wall = 0.0
        experiment = manifest.experiment
        needs_excuses = experiment.faults and experiment.engine == "mqtt"  # no other is judged
        self._outages = Outages(experiment, robots) if needs_excuses else None

    def add(self, rows: Rows) -> None:
        health = self._health
        health.add(rows)
        times, is_turn = rows["time"], rows["event"] == TURN
        in_time = times <= self._end
        health.late_turns += int((is_turn & ~in_time).sum())
        # A robot that misses the signal to stop goes on waking, which is no part of the run.
        began = times - rows["duration"]
        began_in_time = began <= self._end
        health.timeouts += int(((rows["event"] == TIMEOUT) & began_in_time).sum())
        if self._outages:
            planned = self._outages.explained(rows[began_in_time])
            health.planned_timeouts += len(planned)
            health.planned_waiting += float(planned["duration"].sum(dtype=float))
        wakes_left = np.ceil((self._end - began).clip(0) * self._manifest.experiment.rate)
        is_last_word = rows["event"] == END
        health.missed += int(
            np.where(
                in_time | is_last_word, rows["missed"], np.minimum(rows["missed"], wakes_left)
            ).sum()
        )
        self._last_wall = max(self._last_wall, float(rows["wall"].max()))
        health.stalled_turns += int(
            (is_turn & (rows["duration"] * self._manifest.experiment.rate > 0.25)).sum()
        )

    def close(self, ending: Ending | None, duration: float) -> None:
        health, robots = self._health, self._robots
        health.model_time += duration
        health.wall_time += ending.wall if ending else self._last_wall
        if ending:
            health.dropped.update(ending.dropped)
            health.silent.update(ending.silent)
        faults = self._manifest.experiment.faults
        crashed = robots.indices(name for fault in faults for name in fault.crash)
        silent = health.silent.difference(crashed).intersection(range(robots.robots))
        health.vanished = [robots.name(robot) for robot in sorted(silent)]
