"""What the page shows of one replicate, and of one robot in it, built up as rows arrive."""

from array import array
from typing import Any

import numpy as np

from swarmrig.analysis.health import Health, ReplicateHealth
from swarmrig.model.graph import Graph
from swarmrig.record.manifest import Manifest
from swarmrig.record.rows import END, EVENTS, LOST, ROW, START, first_samples
from swarmrig.support.arrays import Floats, Ints, Rows
from swarmrig.views.live.tailing import Tail
from swarmrig_protocol.messages import TIMEOUT, TURN

TROUBLE = -1  # in place of an opinion: a timeout, a missed wake, a lost report or a reboot

_MOST_CHANGES = 100_000  # in one answer
_RECENT_ROWS = 8


class HealthCounter:
    """Counts rows as the run's summary does. Those later than `end` are no part of the run."""

    def __init__(self, manifest: Manifest, robots: Graph, end: float) -> None:
        self._health = Health(np.zeros(manifest.options + 1), np.zeros(manifest.options + 1))
        self._replicate = ReplicateHealth(self._health, manifest, robots, end)
        self._latency = 0.0

    def add(self, rows: Rows) -> None:
        if len(rows):
            self._replicate.add(rows)
            self._latency += float(rows["latency"][rows["event"] == TURN].sum(dtype=float))

    def totals(self) -> dict[str, float]:
        health = self._health
        return {
            "turns": health.turns,
            "timeouts": health.timeouts,
            "missed": health.missed,
            "lost": health.log_gaps,
            "reboots": health.reboots,
            "latency": self._latency,
        }


class SwarmHistory:
    """Keeps changes of opinion and sums by sample time, not the rows."""

    def __init__(
        self, tail: Tail, times: Floats, manifest: Manifest, robots: Graph, end: float
    ) -> None:
        self._tail, self._times, self._robots, self._end = tail, times, manifest.graph.robots, end
        kinds = {"time": "d", "robot": "i", "opinion": "h"}
        self._changes: dict[str, Any] = {name: array(kind) for name, kind in kinds.items()}
        self._gains = np.zeros((len(times), manifest.options + 1), np.int64)
        self._gains[0, 0] = self._robots
        self._counter = HealthCounter(manifest, robots, end)
        self._health = {name: np.zeros(len(times)) for name in self._counter.totals()}
        self._now = 0.0

    def since(self, first: int) -> dict[str, Any]:
        """The changes from number `first` on, and the curves so far."""
        for rows in self._tail.more():
            self._add(rows)
        last = first + _MOST_CHANGES
        return {
            "changes": {name: list(values[first:last]) for name, values in self._changes.items()},
            "behind": self._tail.is_behind or last < len(self._changes["time"]),
            "now": min(self._now, self._end),
            "shares": (self._gains.cumsum(axis=0) / self._robots).round(5).tolist(),
            "health": {name: sums.cumsum().tolist() for name, sums in self._health.items()},
        }

    def _add(self, rows: Rows) -> None:
        self._now = max(self._now, float(rows["time"].max()))
        # Turns that were under way at the horizon count for health, but change no share.
        samples = first_samples(self._times, rows)
        in_time, samples = samples < len(self._times), samples.clip(max=len(self._times) - 1)
        self._add_health(rows, samples)
        changed = (rows["before"] != rows["opinion"]) & in_time
        np.add.at(self._gains, (samples[changed], rows["opinion"][changed]), 1)
        np.add.at(self._gains, (samples[changed], rows["before"][changed]), -1)
        self._note(rows[changed], rows["opinion"][changed].tolist())
        is_reboot = (rows["event"] == START) & (rows["time"] > 0)
        troubled = (
            (rows["event"] == TIMEOUT) | is_reboot | (rows["missed"] > 0) | (rows["lost"] > 0)
        )
        self._note(rows[troubled], [TROUBLE] * int(troubled.sum()))

    def _add_health(self, rows: Rows, samples: Ints) -> None:
        order = np.argsort(samples, kind="stable")
        present, firsts = np.unique(samples[order], return_index=True)
        for sample, piece in zip(present, np.split(rows.take(order), firsts[1:]), strict=True):
            before = self._counter.totals()
            self._counter.add(piece)
            for name, total in self._counter.totals().items():
                self._health[name][sample] += total - before[name]

    def _note(self, rows: Rows, opinions: list[int]) -> None:
        # As in the samples, a turn at t = 0 comes after the start.
        times = np.where(
            rows["event"] == START, rows["time"], rows["time"].clip(np.nextafter(0, 1))
        )
        self._changes["time"].extend(times.tolist())
        self._changes["robot"].extend(rows["robot"].tolist())
        self._changes["opinion"].extend(opinions)


class RobotHistory:
    def __init__(self, tail: Tail, robot: int) -> None:
        self._tail, self._robot = tail, robot
        self._rows = np.zeros(0, ROW)

    def until(self, time: float, counter: HealthCounter) -> dict[str, Any]:
        news = [rows[rows["robot"] == self._robot] for rows in self._tail.more()]
        self._rows = np.concatenate([self._rows, *news])
        rows = self._rows[self._rows["time"] <= time]
        counter.add(rows)
        recent = rows[rows["event"] != END][-_RECENT_ROWS:][::-1]
        return {
            "behind": self._tail.is_behind,
            "health": counter.totals(),
            "recent": [
                {name: row[name].item() for name in ("time", "asked", "answer", "arm", "opinion")}
                | {
                    "event": "lost" if row["event"] == LOST else EVENTS.get(row["event"]),
                    "reward": float(row["reward"]) if np.isfinite(row["reward"]) else None,
                }
                for row in recent
            ],
        }
