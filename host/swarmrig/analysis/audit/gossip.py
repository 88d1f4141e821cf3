"""Checks of whom robots ask and what they answer."""

import numpy as np
from scipy.stats import binom

from swarmrig.analysis.audit.checks import Subject
from swarmrig.analysis.audit.histories import History
from swarmrig.model.contacts import Contacts
from swarmrig.model.graph import pair_keys
from swarmrig.record.rows import LOST
from swarmrig.support.arrays import Floats, Ints

_STRAY_ANSWERS = 0.002  # the share that late reports may make look false
_PAIRS_AT_A_TIME = 1 << 20
_ROWS_AT_A_TIME = 1 << 18


class NeighbourChoice:
    name, share = "choice of neighbours", 0.2

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._asks, self._repeats, self._pairs_tried = (subject.zeros() for _ in range(3))
        self._pairs: Ints = np.zeros(0, np.int64)
        self._unmerged: list[Ints] = []

    def add(self, history: History) -> None:
        asks = history.asked >= 0
        robots, pairs = history.robot[asks], pair_keys(history.robot[asks], history.asked[asks])
        size = self._subject.graph.robots
        self._asks += np.bincount(robots, minlength=size)
        self._pairs_tried += np.bincount(robots[1:][robots[1:] == robots[:-1]], minlength=size)
        self._repeats += np.bincount(robots[1:][pairs[1:] == pairs[:-1]], minlength=size)
        self._unmerged.append(pairs)

    def p_values(self) -> Floats:
        graph = self._subject.graph
        pairs = self._unmerged[0] if len(self._unmerged) == 1 else np.concatenate(self._unmerged)
        pairs.sort()
        self._unmerged = [pairs]
        self._favourite_asks, self._strangers = np.zeros((2, graph.robots), int)
        self._pairs, contacts = pairs, Contacts.on(graph)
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
        p_values: Floats = np.minimum(1, 2 * np.minimum(self._favours, self._rotates))
        if self._subject.manifest.is_weighted or not self._subject.manifest.asks_at_random:
            p_values[:] = 1
        return np.where(self._strangers, 0, p_values)

    def explain(self, robot: int) -> str:
        graph, asks = self._subject.graph, f"{self._asks[robot]:,.0f} asks"
        if self._strangers[robot]:
            return (
                f"{self._strangers[robot]} of its {asks} went to robots that are not its neighbours"
            )
        if self._rotates[robot] < self._favours[robot]:
            return f"only {self._repeats[robot]:.0f} of its {asks} repeated the one before"
        own = self._pairs[slice(*np.searchsorted(self._pairs, [robot << 32, robot + 1 << 32]))]
        favourite = graph.name(int(np.bincount(own & 0xFFFFFFFF).argmax()))
        return (
            f"{self._favourite_asks[robot]} of its {asks} went to robot {favourite}, "
            f"one of {graph.degrees[robot]} neighbours"
        )


class Answers:
    """An answer must be an opinion that the robot reported holding at about that time."""

    name, share = "answers", 0.05

    def __init__(self, subject: Subject) -> None:
        self._subject, self._answers, self._false = subject, subject.zeros(), subject.zeros()

    def add(self, history: History) -> None:
        subject = self._subject
        # Reports are stamped on arrival, so each may be late by about a slow turn. The slack also
        # allows a little of the mean wait, which is measured because weights, or a rule's own
        # waits, can make robots wake far more often than `rate`.
        mean_wait = history.end * subject.graph.robots / max(int(history.is_wake.sum()), 1)
        slack = 0.02 * min(mean_wait or 1, 1) + 2 * float(np.quantile(history.duration, 0.999))
        span = float(history.time.max()) + 4 * slack + float(history.duration.max())
        opinions = subject.manifest.options + 1

        def on_one_line(robots: Ints, held: Ints, times: Floats) -> Floats:
            """Gives each robot and opinion its own stretch of one axis, to search all at once."""
            places: Floats = (robots.astype(float) * opinions + held) * span + times
            return places

        spells = history.timeline.spells("robot")
        robots, held, began = spells["robot"], spells["opinion"], spells["time"]
        began *= history.rate
        ended = np.full(len(began), span - 2 * slack)  # a robot's last spell outlasts every row
        np.copyto(ended[:-1], began[1:], where=robots[1:] == robots[:-1])
        starts, stops = (np.sort(on_one_line(robots, held, times)) for times in (began, ended))
        # A robot whose reports were lost may have held opinions that the record does not show.
        is_known = subject.count(history, history.event == LOST) == 0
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
        return (
            f"{self._false[robot]:,.0f} of its {self._answers[robot]:,.0f} answers were not the "
            "opinion that it held"
        )
