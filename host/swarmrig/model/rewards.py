"""What the options are worth, and what one pull or measurement gives.

The plain functions take their random draws as arguments. The coordinator calls them as they are,
and the kernel compiles them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmrig.support.arrays import Flags, Floats, Ints


class Payouts(NamedTuple):
    """`Rewards` as arrays that compiled code can read. Those by option leave index 0 unused."""

    thresholds: NDArray[np.uint64]  # by arm, for `pays`
    gaps: Floats
    qualities: Floats  # the values of each option lie between two of `quality_offsets`
    quality_offsets: Ints
    starts_in_equilibrium: Flags


@dataclass(frozen=True)
class Rewards:
    """Options have chances, or qualities, or no worth at all."""

    options: int
    chances: list[float] | None  # of each arm's reward, as the experiment declares them
    actual_chances: list[float] | None  # what the arms pay instead, to test the verdict
    qualities: list[list[float]]  # each option's equally likely measurements, in rising order
    has_equilibrium: bool  # see `starts_in_equilibrium`

    @property
    def means(self) -> list[float]:
        return self.chances or [sum(values) / len(values) for values in self.qualities]

    @property
    def best(self) -> int:
        """The first of the best options, or 0 where they have no worth."""
        return 1 + self.means.index(max(self.means)) if self.means else 0

    @property
    def gaps(self) -> Floats:
        """The pseudo-regret of one pull of each arm. Index 0 stands for no pull."""
        if self.chances is None:
            return np.zeros(self.options + 1)
        return np.array([0.0, *(max(self.chances) - np.array(self.chances))])

    def payouts(self) -> Payouts:
        """As declared."""
        chances = [0, *(self.chances or [0] * self.options)]
        return Payouts(
            thresholds=np.array([*map(threshold, chances)], np.uint64),
            gaps=self.gaps,
            qualities=np.array([value for values in self.qualities for value in values], float),
            quality_offsets=np.cumsum([0, *map(len, self.qualities)]),
            starts_in_equilibrium=self.starts_in_equilibrium(),
        )

    def starts_in_equilibrium(self) -> Flags:
        """By option: whether a robot's first measurement is drawn in proportion to its size.

        A robot keeps a measurement for as long as it is large, so that is what one would find in a
        swarm that had long held the option.
        """
        is_worse: Flags = np.arange(self.options + 1) != self.best
        return is_worse & self.has_equilibrium


def threshold(chance: float) -> int:
    return int(chance * 2**63)


def pays(arms_threshold: int, word: int) -> bool:
    """Whether a pull is rewarded, given 64 random bits."""
    return word >> 1 < arms_threshold
