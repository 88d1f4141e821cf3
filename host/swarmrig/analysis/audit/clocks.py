"""Checks of when robots wake, and of whether they last to the end."""

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import poisson

from swarmrig.analysis.audit.checks import binomial_p, two_sided
from swarmrig.analysis.audit.histories import History
from swarmrig.model.graph import Graph
from swarmrig.record.rows import LOST
from swarmrig.support.arrays import Floats
from swarmrig_protocol.messages import STEP, TURN

_TOLERANCE = 0.02  # for a crystal's error, and for starting and stopping a little late
_SOON = 0.5  # of the mean wait, after a robot's last turn
_WAITS_COMPARED = (3, 6, 12)  # how many first waits are compared between robots
_RESOLUTION = 1e-5  # waits that differ by less cannot be told apart


class LastReport:
    """A robot that dies late, or in a short run, misses too few wakes for their rate to show it."""

    name, share = "last report", 0.0  # it involves no chance

    def __init__(self, robots: int) -> None:
        self._silences, self._replicates = np.zeros(robots), 0

    def add(self, history: History) -> None:
        self._replicates += 1
        self._silences[history.timeline.outages.silent] += 1

    def p_values(self) -> Floats:
        return np.where(self._silences, 0.0, 1.0)

    def explain(self, robot: int) -> str:
        text = "it had fallen silent by the end"
        if self._replicates > 1:
            text += f" of {self._silences[robot]:,.0f} of {self._replicates:,} replicates"
        return text


class WakeRate:
    """A robot should wake about as often as its declared rate says."""

    name, share = "wake rate", 0.4

    def __init__(self, speeds: Floats) -> None:
        self._speeds = speeds
        self.wakes, self.expected = np.zeros((2, len(speeds)))

    def add(self, history: History) -> None:
        self.wakes += history.wakes
        self.expected += history.end * self._speeds

    def p_values(self) -> Floats:
        too_few = poisson.cdf(self.wakes, self.expected * (1 - _TOLERANCE))
        too_many = poisson.sf(self.wakes - 1, self.expected * (1 + _TOLERANCE))
        return two_sided(too_few, too_many)

    def explain(self, robot: int) -> str:
        wakes, expected = self.wakes[robot], max(self.expected[robot], 1e-9)
        speed = wakes / expected
        return f"it woke {wakes:,.0f} times where {expected:,.0f} were due ({speed:.2f}x)"

    def least_noticed(self, level: float) -> float:
        """The speed at which a fast clock is noticed half of the time."""
        usual = float(np.median(self.expected[self.expected > 0]))
        return float((poisson.isf(level / 2, usual * (1 + _TOLERANCE)) + 1) / usual)


class MeasuredWakeRate(WakeRate):
    """For a rule whose mean wait after each turn is the quality that it measured."""

    def add(self, history: History) -> None:
        woke = np.minimum(history.time - history.duration, history.end)
        has_next = np.roll(history.follows_on, -1)
        is_known = (history.event == TURN) & (history.reward > 0)
        is_known &= ~(has_next & (np.roll(history.event, -1) == LOST))
        next_woke = np.where(has_next, np.roll(woke, -1), history.end)
        wakes_again = has_next & np.roll(history.is_wake, -1) & (next_woke < history.end)
        waited = (next_woke - woke) / np.where(is_known, history.reward, 1)
        self.wakes += history.count(is_known & wakes_again)
        self.expected += history.count(is_known, waited) * self._speeds


class PoissonSpacing:
    """A Poisson clock is as likely to ring soon after a turn as long after, whatever its rate."""

    name, share = "wake spacing", 0.1

    def __init__(self, robots: int) -> None:
        self._wakes, self._soon_wakes, self._time, self._soon_time = np.zeros((4, robots))

    def add(self, history: History) -> None:
        # A turn can take several rows, and only its first follows a wait.
        is_first_part = history.follows_on & (np.roll(history.event, 1) != STEP)
        is_first_part &= history.event != LOST
        woke = history.time - history.duration
        is_wake = is_first_part & (history.is_wake | (history.event == STEP))
        is_wake &= woke <= history.end
        idle = np.minimum(woke, history.end, out=woke)
        idle -= np.roll(history.time, 1)
        idle.clip(0, out=idle)
        self._wakes += history.count(is_wake)
        self._soon_wakes += history.count(is_wake & (idle < _SOON))
        self._time += history.count(is_first_part, idle)
        self._soon_time += history.count(is_first_part, idle.clip(0, _SOON, out=idle))

    def p_values(self) -> Floats:
        return binomial_p(self._soon_wakes, self._wakes, self._due_share(), _TOLERANCE)

    def explain(self, robot: int) -> str:
        return (
            f"{self._soon_wakes[robot] / self._wakes[robot]:.0%} of its wakes came within half a "
            "mean wait of its last turn, "
            f"where a Poisson clock gives {self._due_share()[robot]:.0%}"
        )

    def _due_share(self) -> Floats:
        """The share of each robot's idle time that came soon after a turn."""
        due = np.ones(len(self._time))
        return np.divide(self._soon_time, self._time, out=due, where=self._time > 0)


class EvenSpacing:
    """A periodic clock waits a whole number of periods between wakes."""

    name, share = "wake spacing", 0.1

    def __init__(self, robots: int) -> None:
        self._waits, self._uneven = np.zeros((2, robots))

    def add(self, history: History) -> None:
        woke, is_wake = history.time - history.duration, history.is_wake
        waits = woke - np.roll(woke, 1)
        counted = history.follows_on & is_wake & np.roll(is_wake, 1)
        self._waits += history.count(counted)
        self._uneven += history.count(counted & (abs(waits - waits.round().clip(1)) > 0.2))

    def p_values(self) -> Floats:
        return binomial_p(self._uneven, self._waits, 0, tolerance=0.05)

    def explain(self, robot: int) -> str:
        return f"{self._uneven[robot]:.0f} of its {self._waits[robot]:.0f} waits were uneven"


class SharedStream:
    """Robots that share a random stream wait alike, from the first wake on."""

    name, share = "shared stream", 0.1

    def __init__(self, graph: Graph) -> None:
        self._graph, self._replicates = graph, 0
        # For each robot, the least p-value so far, and the other robot that gave it.
        self._least, self._twins = np.ones(graph.robots), np.zeros(graph.robots, int)

    def add(self, history: History) -> None:
        self._replicates += 1
        rows = np.flatnonzero(history.is_wake)
        firsts = np.searchsorted(history.robot[rows], np.arange(len(self._twins) + 1))
        for size in _WAITS_COMPARED:
            robots = np.flatnonzero(np.diff(firsts) >= size)
            if len(robots) < 2:
                return
            chosen = rows[firsts[robots, None] + np.arange(size)]
            waits = np.diff(history.time[chosen] - history.duration[chosen], prepend=0)
            distances, nearest = map(np.asarray, KDTree(waits).query(waits, 2, p=np.inf))
            # The chance that two independent waits lie within d of each other is below d. Only
            # robots that woke `size` times are compared, and in a short run their waits are shorter
            # than usual. That raises the chance by at most the second factor.
            width = np.maximum(distances[:, 1], _RESOLUTION) * max(1, 2 * size / history.end)
            p_values = np.minimum(width, 1) ** size * (len(robots) - 1)
            others = np.where(nearest[:, 0] == np.arange(len(robots)), nearest[:, 1], nearest[:, 0])
            is_closer = p_values < self._least[robots]
            self._least[robots[is_closer]] = p_values[is_closer]
            self._twins[robots[is_closer]] = robots[others[is_closer]]

    def p_values(self) -> Floats:
        return np.minimum(1, self._least * self._replicates * len(_WAITS_COMPARED))

    def explain(self, robot: int) -> str:
        return f"it wakes in step with robot {self._graph.name(int(self._twins[robot]))}"
