"""What the page shows of one replicate, and of one robot in it, built up as rows arrive."""

from array import array

import numpy as np

from swarmrig.record.rows import END, EVENTS, LOST, ROW, is_change, is_reboot, visible_from
from swarmrig.record.timeline import Timeline
from swarmrig.support.arrays import Flags, Floats, Ints, Rows
from swarmrig.views.live.reader import RecordReader
from swarmrig_protocol.messages import TIMEOUT, TURN

Answer = dict[str, object]  # the page gets it as JSON

TROUBLE = -1  # Sent in place of an opinion for a timeout, missed wake, lost report or reboot.

_MOST_CHANGES = 100_000  # The page gets a longer history in several answers.
_RECENT_ROWS = 8


def _link_health(rows: Rows, timeline: Timeline) -> dict[str, Flags | Ints | Floats]:
    """What each row adds to each figure of the page's panel."""
    is_turn = rows["event"] == TURN
    return {
        "turns": is_turn,
        "timeouts": timeline.is_timeout(rows),
        "missed": timeline.missed_wakes(rows),
        "lost": rows["lost"],
        "reboots": is_reboot(rows),
        "latency": rows["latency"].astype(float) * is_turn,
    }


class SwarmHistory:
    """Keeps changes of opinion and sums by sample time, not the rows."""

    def __init__(self, reader: RecordReader, timeline: Timeline) -> None:
        self._reader, self._timeline = reader, timeline
        self._changes: dict[str, array[int] | array[float]] = {
            "time": array("d"),
            "robot": array("i"),
            "opinion": array("h"),
        }
        names = _link_health(np.zeros(0, ROW), timeline)
        self._health = {name: np.zeros(len(timeline.times)) for name in names}

    def since(self, first: int) -> Answer:
        """The changes from number `first` on, and the curves so far."""
        for rows in self._reader.new_rows():
            self._add(rows)
        last, timeline = first + _MOST_CHANGES, self._timeline
        return {
            "changes": {name: list(values[first:last]) for name, values in self._changes.items()},
            "behind": self._reader.is_behind or last < len(self._changes["time"]),
            "now": timeline.reached,
            "shares": (timeline.counts() / timeline.graph.robots).round(5).tolist(),
            "health": {name: sums.cumsum().tolist() for name, sums in self._health.items()},
        }

    def _add(self, rows: Rows) -> None:
        timeline = self._timeline
        timeline.add(rows)
        # Turns that were under way at the horizon count for health at the last sample.
        samples = timeline.first_samples(rows).clip(max=len(timeline.times) - 1)
        for name, amounts in _link_health(rows, timeline).items():
            self._health[name] += np.bincount(samples, amounts, len(timeline.times))
        # The page asks for these by number, so the list must stay the same when an early end
        # becomes known. Hence it goes on to the horizon, and the page shows nothing after `now`.
        changed = rows.compress(is_change(rows) & (rows["time"] <= timeline.times[-1]))
        self._note(changed, changed["opinion"].tolist())
        has_losses = (rows["missed"] > 0) | (rows["lost"] > 0)
        troubled = rows.compress((rows["event"] == TIMEOUT) | is_reboot(rows) | has_losses)
        self._note(troubled, [TROUBLE] * len(troubled))

    def _note(self, rows: Rows, opinions: list[int]) -> None:
        self._changes["time"].extend(visible_from(rows).tolist())
        self._changes["robot"].extend(rows["robot"].tolist())
        self._changes["opinion"].extend(opinions)


class RobotHistory:
    def __init__(self, reader: RecordReader, robot: int) -> None:
        self._reader, self._robot = reader, robot
        self._rows = np.zeros(0, ROW)

    def until(self, time: float, timeline: Timeline) -> Answer:
        """At the end, turns that were still under way count too, as in the swarm's health."""
        news = [rows[rows["robot"] == self._robot] for rows in self._reader.new_rows()]
        rows = self._rows = np.concatenate([self._rows, *news])
        if time < timeline.end:
            rows = rows[rows["time"] <= time]
        health = _link_health(rows, timeline)
        recent = rows[rows["event"] != END][-_RECENT_ROWS:][::-1]
        return {
            "behind": self._reader.is_behind,
            "health": {name: amounts.sum().item() for name, amounts in health.items()},
            "recent": [
                {name: row[name].item() for name in ("time", "asked", "answer", "arm", "opinion")}
                | {
                    "event": "lost" if row["event"] == LOST else EVENTS.get(row["event"]),
                    "reward": float(row["reward"]) if np.isfinite(row["reward"]) else None,
                }
                for row in recent
            ],
        }
