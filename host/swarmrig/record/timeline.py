"""One replicate, rebuilt from its rows: who held what and who was out, and which rows count."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal

import numpy as np

from swarmrig.model.graph import Graph
from swarmrig.record.checking import checked_rows
from swarmrig.record.ending import Ending, counted_until
from swarmrig.record.folder import RunFolder
from swarmrig.record.manifest import Manifest
from swarmrig.record.outages import Outages
from swarmrig.record.rows import END, START, is_change, split_by_replicate, visible_from
from swarmrig.support.arrays import Flags, Floats, Ints, Opinions, Rows
from swarmrig_protocol.messages import TIMEOUT

# Counts by sample time are always kept. "opinions" adds two bytes for each robot and sample time.
# "spells" adds 14 bytes for each change of opinion, so it alone grows with the record.
Detail = Literal["counts", "opinions", "spells"]

# A spell is a stretch of time in which a robot holds one opinion. This is how one begins.
_SPELL = np.dtype([("time", "f8"), ("robot", "u4"), ("before", "u1"), ("opinion", "u1")])
_SPELL_COLUMNS = list(_SPELL.names or ())


class Timeline:
    """Takes rows in the record's order, in pieces of any size, and answers for those so far.

    That order is the order of time for each robot, but not between robots.
    """

    def __init__(
        self,
        manifest: Manifest,
        graph: Graph,
        ending: Ending | None,
        times: Floats,
        keeps: Detail = "counts",
    ) -> None:
        self.manifest, self.graph, self.ending, self.times = manifest, graph, ending, times
        self.end = counted_until(ending, manifest.horizon)
        self.is_whole = ending is not None and ending.is_whole
        self.outages = Outages(manifest.faults, graph, ending)
        self.reached = 0.0  # the latest model time in the rows, but no later than `end`
        self.last_change = 0.0
        # Each array by sample time has a spare row, for what happens after the last of `times`.
        self._gains = np.zeros((len(times) + 1, manifest.options + 1), np.int64)
        self._gains[0, 0] = graph.robots  # all are undecided until their first rows
        self._gain_times = np.zeros(manifest.options + 1)
        self._adopted = None
        if keeps == "opinions":
            self._adopted = np.full((len(times) + 1, graph.robots), -1, np.int16)
            self._adopted[0] = 0
        self._spells = bytearray() if keeps == "spells" else None

    def add(self, rows: Rows) -> None:
        self.reached = min(float(rows["time"].max(initial=self.reached)), self.end)
        firsts = rows.compress(is_change(rows) | (rows["event"] == START))  # each begins a spell
        self.outages.add(firsts)
        if self._spells is not None:
            self._spells += firsts[_SPELL_COLUMNS].astype(_SPELL).tobytes()
        changes = firsts.compress(is_change(firsts) & self.is_in_time(firsts))
        self.last_change = float(changes["time"].max(initial=self.last_change))
        samples, size = self.first_samples(changes), len(self._gain_times)
        for opinions, sign in (changes["opinion"], 1), (changes["before"], -1):
            np.add.at(self._gains.reshape(-1), samples * size + opinions, sign)
            self._gain_times += sign * np.bincount(opinions, changes["time"], size)
        if self._adopted is not None:
            self._adopted[samples, changes["robot"]] = changes["opinion"]

    # Which rows count. A robot that misses the signal to stop goes on waking past the end.

    def is_in_time(self, rows: Rows) -> Flags:
        """Only these rows change a share or add regret."""
        return rows["time"] <= self.end

    def began_in_time(self, rows: Rows) -> Flags:
        """A wake counts if it came by the end, however long its turn then took."""
        flags: Flags = rows["time"] - rows["duration"] <= self.end
        return flags

    def is_timeout(self, rows: Rows) -> Flags:
        flags: Flags = (rows["event"] == TIMEOUT) & self.began_in_time(rows)
        return flags

    def missed_wakes(self, rows: Rows) -> Ints:
        """How many of the wakes that each row reports as missed were due by the end."""
        missed = rows["missed"].copy()
        if not missed.any():
            return missed
        # A row from after the end does not say when its wakes were missed. So we count no more
        # than could have come due between the start of its turn and the end.
        is_late = ~self.is_in_time(rows) & (rows["event"] != END)
        time_left = self.end - (rows["time"][is_late] - rows["duration"][is_late])
        due = np.ceil(time_left.clip(0) * self.manifest.wake_rate)
        missed[is_late] = np.minimum(missed[is_late], due)
        return missed

    def first_samples(self, rows: Rows) -> Ints:
        """For each row, the index of the first of `times` at which it shows."""
        return np.searchsorted(self.times, visible_from(rows))

    # Who held what.

    @property
    def duration(self) -> float:
        """How long the replicate ran, or has run so far, in model seconds."""
        return self.ending.time if self.ending else self.reached

    def counts(self) -> Ints:
        """[time, opinion]: how many robots held it at each of `times`."""
        return self._gains[:-1].cumsum(axis=0)

    def final_counts(self) -> Ints:
        counts: Ints = self._gains.sum(axis=0)
        return counts

    def time_held(self) -> Floats:
        """By opinion, in model seconds added over robots."""
        return self.final_counts() * self.duration - self._gain_times

    def opinions(self) -> Opinions:
        """[time, robot]: what it held at each of `times`."""
        assert self._adopted is not None, 'this needs keeps="opinions"'
        held = self._adopted[:-1].astype(np.uint8)
        for now in range(1, len(held)):
            np.copyto(held[now], held[now - 1], where=self._adopted[now] < 0)
        return held

    def spells(self, order: Literal["time", "robot"]) -> Rows:
        """Every start of a life and change of opinion, even past the end."""
        assert self._spells is not None, 'this needs keeps="spells"'
        spells = np.frombuffer(self._spells, _SPELL)
        return spells.take(np.argsort(spells[order], kind="stable"))


def read_replicates(
    folder: RunFolder, times: Floats | None = None, keeps: Detail = "counts"
) -> Iterator[tuple[Timeline, Iterator[Rows]]]:
    """Each replicate's empty timeline, and its rows in pieces of bounded size, to add to it."""
    manifest = folder.manifest
    times = np.array(manifest.times) if times is None else times
    graph = Graph(manifest.graph.robots, names=folder.names())  # the edges are not needed
    endings = {ending.replicate: ending for ending in folder.endings()}
    pieces = (piece for rows in checked_rows(folder) for piece in split_by_replicate(rows))
    for number, own in groupby(pieces, lambda rows: int(rows["replicate"][0])):
        yield Timeline(manifest, graph, endings.get(number), times, keeps), own
