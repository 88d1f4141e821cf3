"""What the network does to a message.

The plain functions take their random draws as arguments, so that any engine can call or compile
them with its own generator.
"""

from math import log
from typing import NamedTuple


class Channel(NamedTuple):
    """[network], with its times in the unit of the engine that uses it."""

    latency: int
    jitter: float
    holdback: float  # the longest that a reordered message is held back
    burst: float  # the mean time for which a robot's link stays down
    loss: float
    burst_loss: float  # the share of the time that a link is down
    duplicate: float
    reorder: float

    @property
    def is_steady(self) -> bool:
        """Whether each message arrives once, after the same delay."""
        return not (self.jitter or self.loss or self.burst_loss or self.duplicate or self.reorder)

    @property
    def longest_delay(self) -> float:
        return self.latency + self.jitter + self.holdback * (self.reorder > 0)

    @property
    def delivery_chance(self) -> float:
        """Of a message that crosses one robot's link."""
        return (1 - self.loss) * (1 - self.burst_loss)


def delay(channel: Channel, jitter_draw: float, holdback_draw: float) -> float:
    """Both draws are uniform, but the second is 0 for a message that is not reordered."""
    return channel.latency + channel.jitter * jitter_draw + channel.holdback * holdback_draw


def link_spell(channel: Channel, is_down: bool, uniform: float) -> float:
    """How long a robot's link stays down, or up. It is each by turns, for exponential times."""
    share = channel.burst_loss
    return -log(1 - uniform) * (channel.burst if is_down else channel.burst * (1 - share) / share)
