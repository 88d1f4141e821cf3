"""The messages that are on their way, with the seeded draws for what the channel does to each."""

import random
from collections.abc import Callable
from heapq import heappush
from typing import Any

from swarmrig.model.channel import Channel, delay, link_spell

# A plain function, which is given its robot. A bound method for each robot would be one more object
# to fetch from memory for every message, and that is measurably slower.
Handler = Callable[[Any, bytes, int], None]
Delivery = tuple[int, int, Handler, Any, bytes]  # the time, and a serial number for ties, go first


class Wire:
    def __init__(self, channel: Channel, key: bytes) -> None:
        self.channel = channel
        self.flying: list[Delivery] = []  # a heap
        self._chances = channel.loss, channel.burst_loss, channel.duplicate, channel.reorder
        self._draw = random.Random(key).random
        self._links: dict[int, tuple[bool, float]] = {}  # whether each is down, and until when
        self._serial = 0

    def send(self, handler: Handler, receiver: Any, payload: bytes, now: int, *robots: int) -> None:
        """`robots` are those whose links the message crosses."""
        channel, draw = self.channel, self._draw
        loss, burst_loss, duplicate, reorder = self._chances
        if loss and draw() < loss:
            return
        if burst_loss and any(self._is_down(robot, now) for robot in robots):
            return
        for _ in (1, 2) if duplicate and draw() < duplicate else (1,):
            jitter_draw = draw()
            is_reordered = reorder and draw() < reorder
            arrival = now + int(delay(channel, jitter_draw, draw() if is_reordered else 0.0))
            self._serial += 1
            heappush(self.flying, (arrival, self._serial, handler, receiver, payload))

    def _is_down(self, robot: int, now: int) -> bool:
        channel = self.channel
        is_down, until = self._links.get(robot) or (self._draw() >= channel.burst_loss, now)
        if now - until > 40 * channel.burst:  # long enough for the link to have forgotten its state
            is_down, until = self._draw() >= channel.burst_loss, now
        while until <= now:
            is_down = not is_down
            until += link_spell(channel, is_down, self._draw())
        self._links[robot] = is_down, until
        return is_down
