"""How well the robots and the transport did their part, added up from a record's rows."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from swarmrig.engines.descriptor import ENGINES
from swarmrig.record.manifest import Manifest
from swarmrig.record.timeline import Timeline
from swarmrig.support.arrays import Flags, Floats, Rows
from swarmrig_protocol.messages import TURN

_STALLED = 0.25  # a turn has stalled if it took this share of the mean time between wakes

# Latencies are counted in bins about 2% wide, from a microsecond up to hours.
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
    log_gaps: int = 0  # reports that were never recovered
    reboots: int = 0
    deaths: int = 0  # robots that fell silent or rebooted, each once a replicate
    replicates: int = 0
    stalled_turns: int = 0
    late_turns: int = 0  # turns that ended after their replicate did
    planned_timeouts: int = 0  # of asks to robots that the experiment had taken out
    planned_waiting: float = 0.0  # model seconds spent in those asks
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
            return self.wakes / (self.model_time * manifest.waking_robots)
        return manifest.wake_rate

    def turn_share(self, manifest: Manifest) -> float:
        """The mean turn, over the mean time between wakes."""
        return self.mean_turn * self.wake_rate(manifest)

    def latency(self, quantile: float) -> float | None:
        """In seconds."""
        if not self.latencies.any():
            return None
        place = np.searchsorted(self.latencies.cumsum(), quantile * self.latencies.sum())
        return float(2 ** ((place + 0.5) / _BINS_AN_OCTAVE) * 1e-6) if place else 0.0

    def add(self, rows: Rows, timeline: Timeline) -> None:
        """`timeline` must have had these rows already."""
        manifest = timeline.manifest
        is_turn, is_timeout = rows["event"] == TURN, timeline.is_timeout(rows)
        self.turns += int(is_turn.sum())
        self.late_turns += int((is_turn & ~timeline.is_in_time(rows)).sum())
        self.timeouts += int(is_timeout.sum())
        self.missed += int(timeline.missed_wakes(rows).sum())
        self.log_gaps += int(rows["lost"].sum())
        self.asks.add(rows["asked"] >= 0, is_timeout & (rows["answer"] < 0))
        self.pull_requests.add(rows["arm"] > 0, is_timeout)
        # Only a real transport is judged on its time-outs, so only there do faults excuse any.
        if timeline.outages.planned and ENGINES[manifest.engine].keeps_wall_time:
            planned = planned_timeouts(rows, timeline)
            self.planned_timeouts += len(planned)
            self.planned_waiting += float(planned["duration"].sum(dtype=float))
        durations = rows["duration"][is_turn]
        self.turn_time += float(durations.sum(dtype=float))
        self.stalled_turns += int((durations * manifest.wake_rate > _STALLED).sum())
        octaves = np.log2(np.fmax(rows["latency"][is_turn] * 1e6, 1))
        bins = np.minimum(octaves * _BINS_AN_OCTAVE, _LATENCY_BINS - 1).astype(int)
        self.latencies += np.bincount(bins, minlength=_LATENCY_BINS)
        is_paid = ~np.isnan(rows["reward"])
        arms = rows["arm"][is_paid]
        self.pulls += np.bincount(arms, minlength=len(self.pulls))
        self.rewards += np.bincount(arms, rows["reward"][is_paid], len(self.pulls))

    def end_replicate(self, timeline: Timeline, last_wall: float) -> None:
        """`last_wall` is the latest wall time in its rows, which stands in for a missing ending."""
        ending, outages, graph = timeline.ending, timeline.outages, timeline.graph
        self.replicates += 1
        self.model_time += timeline.duration
        self.wall_time += ending.wall if ending else last_wall
        self.longest_replicate = max(self.longest_replicate, timeline.duration)
        self.time_held += timeline.time_held()
        self.dropped.update(ending.dropped if ending else {})
        self.reboots += sum(map(len, outages.returns.values()))
        self.deaths += len({*outages.returns, *outages.silent})
        self.silent.update(outages.silent)
        self.vanished = [graph.name(robot) for robot in sorted(self.silent - {*outages.crashed})]


def planned_timeouts(rows: Rows, timeline: Timeline) -> Rows:
    """The asks that timed out because a fault had taken the other robot out."""
    outages = timeline.outages
    is_unanswered = timeline.is_timeout(rows) & (rows["answer"] < 0)
    asks = rows[is_unanswered & np.isin(rows["asked"], [*outages.planned])]
    # A robot that is back from a reboot is given one mean wait to set itself up.
    setting_up = 1 / timeline.manifest.rate
    were_out = [
        outages.was_out(robot, ended - took - setting_up, ended)
        for robot, ended, took in asks[["asked", "time", "duration"]].tolist()
    ]
    return np.compress(were_out, asks)
