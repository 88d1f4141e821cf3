"""How well the robots and the transport did their part, added up from a record's rows."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from swarmrig.analysis.outages import Outages
from swarmrig.engines.descriptor import ENGINES
from swarmrig.model.graph import Graph
from swarmrig.record.ending import Ending
from swarmrig.record.manifest import Manifest
from swarmrig.record.rows import END, START
from swarmrig.support.arrays import Flags, Floats, Rows
from swarmrig_protocol.messages import TIMEOUT, TURN

# Latencies from a microsecond to hours, in steps of about 2%
_BINS_AN_OCTAVE = 32
_LATENCY_BINS = 36 * _BINS_AN_OCTAVE


@dataclass
class Requests:
    sent: int = 0
    unanswered: int = 0

    def add(self, is_sent: Flags, is_unanswered: Flags) -> None:
        self.sent += int(is_sent.sum())
        self.unanswered += int((is_sent & is_unanswered).sum())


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
    deaths: int = 0  # robots that fell silent or rebooted, each once a replicate
    replicates: int = 0
    stalled_turns: int = 0  # those that took a good part of the time between wakes
    late_turns: int = 0  # those that ended after the replicate had
    planned_timeouts: int = 0  # of asks to robots that the experiment had taken out
    planned_waiting: float = 0.0  # model seconds spent in those
    turn_time: float = 0.0  # model seconds spent in turns
    model_time: float = 0.0
    wall_time: float = 0.0
    longest_replicate: float = 0.0  # in model seconds
    asks: Requests = field(default_factory=Requests)
    pull_requests: Requests = field(default_factory=Requests)
    time_held: Floats = field(init=False)  # by opinion: model seconds, added over robots
    latencies: Floats = field(default_factory=lambda: np.zeros(_LATENCY_BINS))
    dropped: Counter[str] = field(default_factory=Counter)
    silent: set[int] = field(default_factory=set)
    vanished: list[str] = field(default_factory=list)  # silent, though no fault crashed them

    def __post_init__(self) -> None:
        self.time_held = np.zeros(len(self.pulls))

    @property
    def wakes(self) -> int:
        return self.turns + self.missed + self.timeouts

    @property
    def turns_in_time(self) -> int:
        return self.turns - self.late_turns

    @property
    def mean_turn(self) -> float:
        """The mean turn, in model seconds."""
        return self.turn_time / max(self.turns, 1)

    def wake_rate(self, manifest: Manifest) -> float:
        """Of an average robot. It has to be measured where the rule sets its own waits."""
        if manifest.total_speed is None and self.wakes and self.model_time:
            return self.wakes / (self.model_time * _waking_robots(manifest))
        return declared_wake_rate(manifest)

    def turn_share(self, manifest: Manifest) -> float:
        """The mean turn, over the mean time between wakes."""
        return self.mean_turn * self.wake_rate(manifest)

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


def declared_wake_rate(manifest: Manifest) -> float:
    """Of an average robot: `rate`, times what the weights of its edges add up to."""
    speed = manifest.total_speed / _waking_robots(manifest) if manifest.total_speed else 1
    return manifest.experiment.rate * speed


def _waking_robots(manifest: Manifest) -> int:
    return manifest.graph.robots - len(manifest.cast.stubborn)


class ReplicateHealth:
    """Adds one replicate's rows to `health`. Rows later than `end` are no part of the run."""

    def __init__(self, health: Health, manifest: Manifest, robots: Graph, end: float) -> None:
        self._health, self._manifest, self._robots, self._end = health, manifest, robots, end
        self._last_wall = 0.0
        self._wake_rate = declared_wake_rate(manifest)
        self._rebooted: set[int] = set()
        self._holders = np.zeros(manifest.options + 1)
        self._holders[0] = robots.robots
        experiment = manifest.experiment
        # Only a real transport is judged on its time-outs, so only there do faults excuse any.
        needs_excuses = experiment.faults and ENGINES[experiment.engine].keeps_wall_time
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
        timed_out = (rows["event"] == TIMEOUT) & began_in_time
        health.timeouts += int(timed_out.sum())
        health.asks.add(rows["asked"] >= 0, timed_out & (rows["answer"] < 0))
        health.pull_requests.add(rows["arm"] > 0, timed_out)
        self._rebooted.update(rows["robot"][(rows["event"] == START) & (times > 0)].tolist())
        self._add_changes(rows[(rows["before"] != rows["opinion"]) & in_time])
        if self._outages:
            planned = self._outages.explained(rows[began_in_time])
            health.planned_timeouts += len(planned)
            health.planned_waiting += float(planned["duration"].sum(dtype=float))
        wakes_left = np.ceil((self._end - began).clip(0) * self._wake_rate)
        is_last_word = rows["event"] == END
        health.missed += int(
            np.where(
                in_time | is_last_word, rows["missed"], np.minimum(rows["missed"], wakes_left)
            ).sum()
        )
        self._last_wall = max(self._last_wall, float(rows["wall"].max()))
        health.stalled_turns += int((is_turn & (rows["duration"] * self._wake_rate > 0.25)).sum())

    def _add_changes(self, changes: Rows) -> None:
        """`close` credits the last holders with the whole replicate. This corrects for that."""
        opinions = len(self._holders)
        for column, sign in ("opinion", 1), ("before", -1):
            self._holders += sign * np.bincount(changes[column], minlength=opinions)
            self._health.time_held -= sign * np.bincount(changes[column], changes["time"], opinions)

    def close(self, ending: Ending | None, duration: float) -> None:
        health, robots = self._health, self._robots
        health.replicates += 1
        health.model_time += duration
        health.longest_replicate = max(health.longest_replicate, duration)
        health.time_held += self._holders * duration
        health.deaths += len(self._rebooted.union(ending.silent if ending else []))
        health.wall_time += ending.wall if ending else self._last_wall
        if ending:
            health.dropped.update(ending.dropped)
            health.silent.update(ending.silent)
        faults = self._manifest.experiment.faults
        crashed = robots.indices(name for fault in faults for name in fault.crash)
        silent = health.silent.difference(crashed).intersection(range(robots.robots))
        health.vanished = [robots.name(robot) for robot in sorted(silent)]
