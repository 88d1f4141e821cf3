"""Replicates, added up. Every engine's result takes this form."""

import io
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from swarmrig.record.folder import reading
from swarmrig.record.manifest import Manifest
from swarmrig.support.arrays import Floats, Ints, Opinions
from swarmrig.support.python_source import PARSING


@dataclass(frozen=True)
class Series:
    """Replicates side by side, at the first so many of the run's sample times."""

    counts: Ints  # [replicate, time, opinion]
    regret: Floats  # [replicate, time], summed over robots, and level once the replicate stops
    winners: Opinions  # 0 where there was no consensus
    consensus_times: Floats
    turns: int
    asks: int  # negative where they were not counted
    turns_taken: Ints | None = None  # by replicate, without skipped wakes; only on the kernel


@dataclass(frozen=True)
class Tally:
    counts: Floats  # [power, time, opinion]: the sum over replicates, then the sum of squares
    regret: Floats  # [power, time]
    winners: Opinions
    consensus_times: Floats
    turns: int
    asks: int  # negative where they were not counted

    @classmethod
    def of(cls, series: Series, manifest: Manifest) -> "Tally":
        regret, at_consensus = series.regret, manifest.at_consensus
        rates = np.nan_to_num(np.array(at_consensus.regret_rate, float)) * at_consensus.stops
        if rates[series.winners].any():
            # Robots that agree on a worse arm would have gone on pulling it.
            times = np.array(manifest.times[: regret.shape[1]])
            since = np.fmax(times - series.consensus_times[:, None], 0)
            regret = regret + since * rates[series.winners, None]
        sums = _moments(series.counts.astype(float)), _moments(regret)
        return cls(*sums, series.winners, series.consensus_times, series.turns, series.asks)

    @classmethod
    def join(cls, parts: "list[Tally]") -> "Tally":
        return cls(
            np.sum([part.counts for part in parts], axis=0),
            np.sum([part.regret for part in parts], axis=0),
            np.concatenate([part.winners for part in parts]),
            np.concatenate([part.consensus_times for part in parts]),
            sum(part.turns for part in parts),
            sum(part.asks for part in parts),
        )

    @classmethod
    def load(cls, path: Path, manifest: Manifest) -> "Tally":
        with reading(path), PARSING, np.load(path) as saved:
            arrays = [saved[field.name] for field in fields(cls)]
            tally = cls(arrays[0], arrays[1], arrays[2], arrays[3], int(arrays[4]), int(arrays[5]))
            if (
                tally.counts.shape != (2, tally.samples, manifest.options + 1)
                or tally.samples > len(manifest.times)
                or tally.winners.shape != tally.consensus_times.shape
                or tally.winners.max() > manifest.options
            ):
                raise ValueError("it does not fit the run")
        return tally

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, **vars(self))
        return buffer.getvalue()

    def known_samples(self, manifest: Manifest) -> tuple[int, int]:
        """Of the shares, and of the regret. After a stop, only some things can be filled in."""
        at_consensus = manifest.at_consensus
        last_fault = max((fault.at for fault in manifest.faults), default=0)

        def known(can_fill: list[bool]) -> int:
            is_cut_short = np.logical_and(at_consensus.stops, np.logical_not(can_fill))
            stop = self.consensus_times[is_cut_short[self.winners]].min(initial=np.inf)
            return int(
                np.searchsorted(manifest.times[: self.samples], max(stop, last_fault), "right")
            )

        return known(at_consensus.lasts), known([r is not None for r in at_consensus.regret_rate])

    def mean_shares(self) -> Floats:
        shares: Floats = self.counts[0] / self.counts[0, 0].sum()
        return shares

    @property
    def replicates(self) -> int:
        return len(self.winners)

    @property
    def samples(self) -> int:
        return int(self.regret.shape[1])


class Tallies:
    """Adds tallies in the order given, so that rounding does not depend on the workers."""

    def __init__(self) -> None:
        self._parts: list[Tally] = []

    def add(self, tally: Tally) -> None:
        self._parts.append(tally)
        if len(self._parts) * tally.counts.size > 1 << 22:
            self._parts = [Tally.join(self._parts)]

    def total(self) -> Tally | None:
        return Tally.join(self._parts) if self._parts else None


def _moments(values: Floats) -> Floats:
    return np.stack([values.sum(axis=0), np.einsum("r...,r...->...", values, values)])
