"""What the page shows of one replicate, and of one robot in it, built up as rows arrive."""

from array import array
from typing import Any

import numpy as np

from swarmrig.arrays import Floats, Rows
from swarmrig.record.rows import END, EVENTS, GAP, ROW, START
from swarmrig.watch.tailing import Tail
from swarmrig_protocol.messages import TIMEOUT, TURN

TROUBLE = -1  # in place of an opinion: a timeout, a missed wake, a lost report or a reboot

_MOST_CHANGES = 100_000  # in one answer
_RECENT_ROWS = 8


def _counters(rows: Rows) -> dict[str, Any]:
    """What each row adds to each measure of health."""
    events = rows["event"]
    return {
        "turns": events == TURN,
        "timeouts": events == TIMEOUT,
        "missed": rows["missed"],
        "lost": rows["lost"],
        "reboots": (events == START) & (rows["time"] > 0),
        "latency": np.where(events == TURN, rows["latency"], 0),
    }


class SwarmHistory:
    """Keeps changes of opinion and sums by sample time, not the rows."""

    def __init__(self, tail: Tail, times: Floats, robots: int, options: int) -> None:
        self._tail, self._times, self._robots = tail, times, robots
        kinds = {"time": "d", "robot": "i", "opinion": "h"}
        self._changes: dict[str, Any] = {name: array(kind) for name, kind in kinds.items()}
        self._gains = np.zeros((len(times), options + 1), np.int64)
        self._gains[0, 0] = robots
        self._health = {name: np.zeros(len(times)) for name in _counters(np.zeros(0, ROW))}
        self._now = 0.0

    def since(self, first: int) -> dict[str, Any]:
        """The changes from number `first` on, and the curves so far."""
        for rows in self._tail.more():
            self._add(rows)
        last = first + _MOST_CHANGES
        return {
            "changes": {name: list(values[first:last]) for name, values in self._changes.items()},
            "behind": self._tail.is_behind or last < len(self._changes["time"]),
            "now": min(self._now, self._times[-1]),
            "shares": (self._gains.cumsum(axis=0) / self._robots).round(5).tolist(),
            "health": {name: sums.cumsum().tolist() for name, sums in self._health.items()},
        }

    def _add(self, rows: Rows) -> None:
        self._now = max(self._now, float(rows["time"].max()))
        # Turns that were under way at the horizon count for health, but change no share.
        samples = np.searchsorted(self._times, rows["time"])
        in_time, samples = samples < len(self._times), samples.clip(max=len(self._times) - 1)
        counters = _counters(rows)
        for name, amounts in counters.items():
            self._health[name] += np.bincount(samples, amounts, len(self._times))
        changed = (rows["before"] != rows["opinion"]) & in_time
        np.add.at(self._gains, (samples[changed], rows["opinion"][changed]), 1)
        np.add.at(self._gains, (samples[changed], rows["before"][changed]), -1)
        self._note(rows[changed], rows["opinion"][changed].tolist())
        troubled = np.any([counters[k] for k in ("timeouts", "missed", "lost", "reboots")], axis=0)
        self._note(rows[troubled], [TROUBLE] * int(troubled.sum()))

    def _note(self, rows: Rows, opinions: list[int]) -> None:
        self._changes["time"].extend(rows["time"].tolist())
        self._changes["robot"].extend(rows["robot"].tolist())
        self._changes["opinion"].extend(opinions)


class RobotHistory:
    def __init__(self, tail: Tail, robot: int) -> None:
        self._tail, self._robot = tail, robot
        self._rows = np.zeros(0, ROW)

    def until(self, time: float) -> dict[str, Any]:
        news = [rows[rows["robot"] == self._robot] for rows in self._tail.more()]
        self._rows = np.concatenate([self._rows, *news])
        rows = self._rows[self._rows["time"] <= time]
        recent = rows[rows["event"] != END][-_RECENT_ROWS:][::-1]
        return {
            "behind": self._tail.is_behind,
            "health": {name: float(sums.sum()) for name, sums in _counters(rows).items()},
            "recent": [
                {name: row[name].item() for name in ("time", "asked", "answer", "arm", "opinion")}
                | {
                    "event": "lost" if row["event"] == GAP else EVENTS.get(row["event"]),
                    "reward": float(row["reward"]) if np.isfinite(row["reward"]) else None,
                }
                for row in recent
            ],
        }
