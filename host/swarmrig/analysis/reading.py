"""Reads a record from end to end, in bounded memory, into a tally and the transport's health."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from swarmrig.analysis.health import Health
from swarmrig.engines.descriptor import ENGINES
from swarmrig.errors import InputError
from swarmrig.record.folder import TALLY, RunFolder
from swarmrig.record.rows import is_change
from swarmrig.record.tally import Series, Tallies, Tally
from swarmrig.record.timeline import Detail, Timeline, read_replicates
from swarmrig.support.arrays import Rows


class NothingRecorded(InputError):
    pass


@dataclass(frozen=True)
class Reading:
    tally: Tally
    health: Health | None  # the kernel has no transport
    is_complete: bool


def read_run(folder: RunFolder) -> Reading:
    manifest = folder.manifest
    health = None
    if not ENGINES[manifest.engine].keeps_turns:
        tally = Tally.load(folder / TALLY, manifest) if (folder / TALLY).exists() else None
        is_whole = tally is not None and tally.samples == len(manifest.times)
    else:
        health = Health(manifest)
        tally, is_whole = _tally_record(folder, health)
    if tally is None:
        raise NothingRecorded(f"{folder.path} holds no results: the run stopped before it began.")
    return Reading(tally, health, is_whole and tally.replicates == manifest.replicates)


def _tally_record(folder: RunFolder, health: Health) -> tuple[Tally | None, bool]:
    """The whole replicates if there are any, and otherwise as much as there is of the first."""
    manifest = folder.manifest
    keeps: Detail = "spells" if manifest.at_consensus.counts_first else "counts"
    wholes, part = Tallies(), None
    for timeline, pieces in read_replicates(folder, keeps=keeps):
        tally = Tally.of(_read_series(timeline, pieces, health), manifest)
        if timeline.is_whole:
            wholes.add(tally)
        else:
            part = part or tally
    total = wholes.total()
    return total or part, total is not None


def _read_series(timeline: Timeline, pieces: Iterator[Rows], health: Health) -> Series:
    manifest = timeline.manifest
    regret = np.zeros(len(timeline.times))
    turns_before, asks_before, last_wall = health.turns, health.asks.sent, 0.0
    for rows in pieces:
        timeline.add(rows)
        health.add(rows, timeline)
        last_wall = float(rows["wall"].max(initial=last_wall))
        is_honest = ~np.isin(rows["robot"], manifest.roles.liars)
        is_paid = ~np.isnan(rows["reward"]) & timeline.is_in_time(rows) & is_honest
        gaps = np.take(manifest.rewards.gaps, rows["arm"][is_paid])
        np.add.at(regret, timeline.first_samples(rows)[is_paid], gaps)
    health.end_replicate(timeline, last_wall)
    samples = len(timeline.times)
    if not timeline.is_whole:
        samples = int(np.searchsorted(timeline.times, timeline.duration, "right"))
    winner, time = _consensus(timeline)
    counts, regret = timeline.counts()[None, :samples], regret.cumsum()[None, :samples]
    turns, asks = health.turns - turns_before, health.asks.sent - asks_before
    return Series(counts, regret, np.array([winner], np.uint8), np.array([time]), turns, asks)


def _consensus(timeline: Timeline) -> tuple[int, float]:
    """The option and the time, or 0 and NaN."""
    if timeline.manifest.at_consensus.counts_first:
        return _first_consensus(timeline)
    counts = timeline.final_counts()
    winner = int(counts.argmax()) if counts.max() == timeline.graph.robots else 0
    return winner, timeline.last_change if winner else np.nan


def _first_consensus(timeline: Timeline) -> tuple[int, float]:
    """For a run whose consensus can break. One that outlasts the faults counts from their end."""
    changes = timeline.spells("time")
    changes = changes.compress(is_change(changes) & timeline.is_in_time(changes))
    after, before = changes["opinion"].astype(np.int64), changes["before"].astype(np.int64)
    # All robots agree exactly when their opinions have no variance.
    total, squares = np.cumsum(after - before), np.cumsum(after**2 - before**2)
    agreed = np.where(squares * timeline.graph.robots == total**2, after, 0)
    faults_over = timeline.outages.faults_over(timeline.end)
    # The search begins at the change that was the latest when the faults were over.
    first = max(int(np.searchsorted(changes["time"], faults_over, "right")) - 1, 0)
    places = first + np.flatnonzero(agreed[first:])
    if not len(places) or faults_over > timeline.duration:
        return 0, np.nan
    replaces_earlier = np.array(timeline.manifest.at_consensus.replaces_earlier)
    replacing = places[replaces_earlier[agreed[places]]]
    place = replacing[-1] if len(replacing) else places[0]
    return int(agreed[place]), max(float(changes["time"][place]), faults_over)
