"""Many of the firmware's robots in this process, sharing one connection to the broker.

Nothing passes from one to another here: each message goes out to the broker and comes back.
"""

import secrets
from collections.abc import Callable
from heapq import heappop, heappush, heapreplace
from typing import Any

from swarmrig.lab.broker.address import Address
from swarmrig.lab.broker.connection import Connection, microseconds
from swarmrig_protocol import topics
from swarmrig_robot.clock import NEVER
from swarmrig_robot.robot import Robot

_WAKES_AT_A_TIME = 100  # any more would keep the turns under way waiting for their messages


class Emulator:
    def __init__(
        self,
        address: Address,
        fleet: str,
        count: int,
        rules: Callable[[str], Any],
        facts: dict[str, Any] | None = None,
    ) -> None:
        """Only an emulator with `facts` to tell answers a roll call."""
        self.facts = facts or {}
        self.connection = Connection(address, self._on_message, self._on_change)
        self.wakes: list[tuple[int, int]] = []
        self._standing = [topics.down(f"{fleet}/+")]
        if facts:
            self._standing.append(topics.ROLL_CALL)
        self._ports = [_RobotPort(self, f"{fleet}/{place}", place, rules) for place in range(count)]
        self._handlers = {topics.down(port.id): port.robot.on_host for port in self._ports}
        self._followers: dict[int, dict[_RobotPort, None]] = {}
        self._handlers[topics.ROLL_CALL] = self._ports[0].robot.on_host
        self.connection.follow(self._standing)

    @property
    def ids(self) -> list[str]:
        return [port.id for port in self._ports]

    def wake_due(self, now: int) -> int:
        """Wakes the robots whose time has come, and returns the time of the next wake."""
        wakes = self.wakes
        for _ in range(_WAKES_AT_A_TIME):
            if not wakes or wakes[0][0] > now:
                break
            due, place = wakes[0]
            port = self._ports[place]
            if due == port.due:
                port.due = port.robot.wake(now)
                heapreplace(wakes, (port.due, place))
            else:
                heappop(wakes)
        return wakes[0][0] if wakes else NEVER

    def subscribe(self, port: "_RobotPort", run: int, inbox: str) -> None:
        """Moves a robot from its last run's topics to this one's."""
        if port.run:
            self._handlers.pop(port.inbox, None)
            del self._followers[port.run][port]
            if not self._followers[port.run]:
                del self._followers[port.run], self._handlers[topics.beat(port.run)]
        port.run, port.inbox = run, inbox
        followers = self._followers.setdefault(run, {})
        followers[port] = None
        self._handlers[inbox] = port.robot.on_peer

        def on_beat(payload: bytes, now: int) -> None:
            for follower in followers:
                follower.robot.on_host(payload, now)

        self._handlers[topics.beat(run)] = on_beat
        wanted = [t for run in self._followers for t in (topics.beat(run), topics.peers(run) + "+")]
        self.connection.follow(self._standing + wanted)

    def _on_message(self, topic: str, payload: bytes) -> None:
        if handler := self._handlers.get(topic):
            handler(payload, microseconds())

    def _on_change(self, online: bool) -> None:
        # No greeting from thousands at once: the host calls each robot that it misses.
        for port in self._ports:
            port.robot.online = online


class _RobotPort:
    def __init__(
        self, emulator: Emulator, robot_id: str, place: int, rules: Callable[[str], Any]
    ) -> None:
        self.id, self.run, self.inbox, self.due = robot_id, 0, "", NEVER
        self.robot = Robot(secrets.randbits(32), self, emulator.facts.copy, rules)
        self._emulator, self._place = emulator, place
        self._publish = emulator.connection.publish
        self._up, self._peers = topics.up(robot_id), ""

    def to_host(self, payload: bytes) -> None:
        self._publish(self._up, payload)

    def to_peer(self, index: int, payload: bytes) -> None:
        self._publish(f"{self._peers}{index}", payload)

    def follow(self, run: int, index: int) -> None:
        self._peers = topics.peers(run)
        self._emulator.subscribe(self, run, f"{self._peers}{index}")

    def alarm(self, due: int) -> None:
        self.due = due
        if due != NEVER:
            heappush(self._emulator.wakes, (due, self._place))
