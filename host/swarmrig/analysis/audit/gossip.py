"""Checks of whom robots ask and what they answer."""

import numpy as np
from scipy.stats import binom

from swarmrig.analysis.audit.checks import two_sided
from swarmrig.analysis.audit.histories import History
from swarmrig.model.contacts import Contacts
from swarmrig.model.graph import Graph, pair_keys
from swarmrig.record.rows import LOST
from swarmrig.support.arrays import Floats, Ints

_STRAY_ANSWERS = 0.002  # the share that late reports may make look false
_PAIRS_AT_A_TIME = 1 << 20
_ROWS_AT_A_TIME = 1 << 18


class NeighbourChoice:
    """A robot asks only neighbours. If it asks at random, it has no favourite and no rota."""

    name, share = "choice of neighbours", 0.2

    def __init__(self, graph: Graph, asks_evenly: bool) -> None:
        self._graph, self._asks_evenly = graph, asks_evenly
        self._asks, self._repeats, self._pairs_tried = np.zeros((3, graph.robots))
        self._pairs: list[Ints] = []  # who asked whom, as `pair_keys`

    def add(self, history: History) -> None:
        asks = history.asked >= 0
        robots, pairs = history.robot[asks], pair_keys(history.robot[asks], history.asked[asks])
        size = self._graph.robots
        self._asks += np.bincount(robots, minlength=size)
        self._pairs_tried += np.bincount(robots[1:][robots[1:] == robots[:-1]], minlength=size)
        self._repeats += np.bincount(robots[1:][pairs[1:] == pairs[:-1]], minlength=size)
        self._pairs.append(pairs)

    def p_values(self) -> Floats:
        graph, contacts = self._graph, Contacts.on(self._graph)
        pairs = self._pairs[0] if len(self._pairs) == 1 else np.concatenate(self._pairs)
        pairs.sort()
        self._pairs = [pairs]
        self._favourite_asks, self._strangers = np.zeros((2, graph.robots), int)
        # To bound the memory, the pairs are counted in parts, which are cut between robots.
        cuts = np.searchsorted(pairs, pairs[::_PAIRS_AT_A_TIME] >> 32 << 32)
        for part in np.split(pairs, cuts):
            distinct, counts = np.unique(part, return_counts=True)
            np.maximum.at(self._favourite_asks, distinct >> 32, counts)
            is_stranger = ~contacts.can_ask(distinct >> 32, distinct & 0xFFFFFFFF)
            np.add.at(self._strangers, distinct[is_stranger] >> 32, counts[is_stranger])
        degrees = np.maximum(graph.degrees, 1)
        self._favours = degrees * binom.sf(self._favourite_asks - 1, self._asks, 1 / degrees)
        self._rotates = np.asarray(binom.cdf(self._repeats, self._pairs_tried, 1 / degrees))
        p_values = two_sided(self._favours, self._rotates) if self._asks_evenly else 1.0
        return np.where(self._strangers, 0, p_values)

    def explain(self, robot: int) -> str:
        graph, asks = self._graph, f"{self._asks[robot]:,.0f} asks"
        if strangers := self._strangers[robot]:
            return f"{strangers} of its {asks} went to robots that are not its neighbours"
        if self._rotates[robot] < self._favours[robot]:
            return f"only {self._repeats[robot]:.0f} of its {asks} repeated the one before"
        [pairs] = self._pairs
        own = pairs[slice(*np.searchsorted(pairs, [robot << 32, robot + 1 << 32]))]
        favourite = graph.name(int(np.bincount(own & 0xFFFFFFFF).argmax()))
        return (
            f"{self._favourite_asks[robot]} of its {asks} went to robot {favourite}, "
            f"one of {graph.degrees[robot]} neighbours"
        )


class Answers:
    """An answer must be an opinion that the robot reported holding at about that time."""

    name, share = "answers", 0.05

    def __init__(self, robots: int) -> None:
        self._answers, self._false = np.zeros((2, robots))

    def add(self, history: History) -> None:
        # Reports are stamped on arrival, so each may be late by about a slow turn. The slack also
        # allows a little of the mean wait, which is measured because weights, or a rule's own
        # waits, can make robots wake far more often than `rate`.
        mean_wait = history.end * len(history.wakes) / max(int(history.is_wake.sum()), 1)
        slack = 0.02 * min(mean_wait or 1, 1) + 2 * float(np.quantile(history.duration, 0.999))
        span = float(history.time.max()) + 4 * slack + float(history.duration.max())
        opinions = history.timeline.manifest.options + 1

        def on_one_line(robots: Ints, held: Ints, times: Floats) -> Floats:
            """Gives each robot and opinion its own stretch of one axis, to search all at once."""
            return np.asarray((robots.astype(float) * opinions + held) * span + times)

        spells = history.timeline.spells("robot")
        robots, held, began = spells["robot"], spells["opinion"], spells["time"]
        began *= history.rate
        ended = np.full(len(began), span - 2 * slack)  # a robot's last spell outlasts every row
        np.copyto(ended[:-1], began[1:], where=robots[1:] == robots[:-1])
        starts, stops = (np.sort(on_one_line(robots, held, times)) for times in (began, ended))
        # A robot whose reports were lost may have held opinions that the record does not show.
        is_known = history.count(history.event == LOST) == 0
        for first in range(0, len(history.time), _ROWS_AT_A_TIME):
            rows = first + np.flatnonzero(history.answer[first:][:_ROWS_AT_A_TIME] >= 0)
            rows = rows[is_known[history.asked[rows]]]
            heard = on_one_line(history.asked[rows], history.answer[rows], history.time[rows])
            order = np.argsort(heard)  # searching for them in order is much quicker
            rows, heard = rows[order], heard[order]
            spell = np.searchsorted(starts, heard + slack) - 1
            is_false = (spell < 0) | (stops[spell] < heard - history.duration[rows] - slack)
            self._answers += np.bincount(history.asked[rows], minlength=len(is_known))
            self._false += np.bincount(history.asked[rows], is_false, len(is_known))

    def p_values(self) -> Floats:
        return np.asarray(binom.sf(self._false - 1, self._answers, _STRAY_ANSWERS))

    def explain(self, robot: int) -> str:
        false, answers = self._false[robot], self._answers[robot]
        return f"{false:,.0f} of its {answers:,.0f} answers were not the opinion that it held"
