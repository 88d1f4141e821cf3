"""How well the robots and the transport did their part, added up from a record's rows."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from swarmrig.engines.descriptor import ENGINES
from swarmrig.record.manifest import Manifest
from swarmrig.record.timeline import Timeline
from swarmrig.support.arrays import Flags, Rows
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


class Health:
    """Totals over every recorded replicate, whole or not."""

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self.replicates = 0
        self.turns = self.missed = self.timeouts = 0  # how the wakes ended
        self.turns_in_time = 0  # turns that ended before their replicate did
        self.stalled_turns = 0
        self.lost_reports = 0  # reports that were never recovered
        self.reboots = 0
        self.deaths = 0  # robots that fell silent or rebooted, each once a replicate
        self.planned_timeouts = 0  # of asks to robots that the experiment had taken out
        self.planned_waiting = 0.0  # model seconds spent in those asks
        self.turn_time = 0.0  # model seconds spent in turns
        self.model_time = self.wall_time = 0.0
        self.longest_replicate = 0.0  # in model seconds
        self.asks, self.pull_requests = Requests(), Requests()
        self.pulls, self.rewards = np.zeros((2, manifest.options + 1))  # by arm
        self.time_held = np.zeros(manifest.options + 1)  # by opinion: model seconds over all robots
        self.latencies = np.zeros(_LATENCY_BINS)
        self.dropped: Counter[str] = Counter()
        self.silent: set[int] = set()
        self.vanished: list[str] = []  # silent, though no fault crashed them

    @property
    def wakes(self) -> int:
        return self.turns + self.missed + self.timeouts

    @property
    def wake_rate(self) -> float:
        """Of an average robot. It has to be measured where the rule sets its own waits."""
        if self.manifest.total_speed is None and self.wakes and self.model_time:
            return self.wakes / (self.model_time * self.manifest.waking_robots)
        return self.manifest.wake_rate

    @property
    def turn_share(self) -> float:
        """The mean turn, over the mean time between wakes."""
        return self.turn_time / max(self.turns, 1) * self.wake_rate

    def latency_ms(self, quantile: float) -> float:
        place = np.searchsorted(self.latencies.cumsum(), quantile * self.latencies.sum())
        return float(2 ** ((place + 0.5) / _BINS_AN_OCTAVE) * 1e-6) * 1000 if place else 0.0

    def add(self, rows: Rows, timeline: Timeline) -> None:
        """`timeline` must have had these rows already."""
        is_turn, is_timeout = rows["event"] == TURN, timeline.is_timeout(rows)
        self.turns += int(is_turn.sum())
        self.turns_in_time += int((is_turn & timeline.is_in_time(rows)).sum())
        self.timeouts += int(is_timeout.sum())
        self.missed += int(timeline.missed_wakes(rows).sum())
        self.lost_reports += int(rows["lost"].sum())
        self.asks.add(rows["asked"] >= 0, is_timeout & (rows["answer"] < 0))
        self.pull_requests.add(rows["arm"] > 0, is_timeout)
        # Only a real transport is judged on its time-outs, so only there do faults excuse any.
        if timeline.outages.planned and ENGINES[self.manifest.engine].keeps_wall_time:
            planned = planned_timeouts(rows, timeline)
            self.planned_timeouts += len(planned)
            self.planned_waiting += float(planned["duration"].sum(dtype=float))
        durations = rows["duration"][is_turn]
        self.turn_time += float(durations.sum(dtype=float))
        self.stalled_turns += int((durations * self.manifest.wake_rate > _STALLED).sum())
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
