"""A robot's place on the virtual network: its port, its clock, and whether it is alive."""

from heapq import heappush
from math import ceil
from typing import TYPE_CHECKING

from swarmrig_robot.clock import NEVER
from swarmrig_robot.robot import Robot

if TYPE_CHECKING:
    from swarmrig.engines.virtual.swarm import VirtualSwarm

# A wake is one integer, time then robot, which a heap compares much faster than a pair.
ROBOT_BITS = 20


class RobotPort:
    """A robot with a true clock that never fails, so that the network can call it directly."""

    __slots__ = ("_index", "_swarm", "due", "robot")

    def __init__(self, swarm: "VirtualSwarm", index: int) -> None:
        self.due = NEVER
        self._swarm, self._index = swarm, index
        self.robot = Robot(0, self, rules=swarm.load_rule, first_count=swarm.first_count)
        self.robot.online = True

    def to_host(self, payload: bytes) -> None:
        swarm = self._swarm
        if swarm.is_steady:
            swarm.queue.append((swarm.now + swarm.latency, swarm.on_message, self._index, payload))
        else:
            swarm.wire.send(swarm.on_message, self._index, payload, swarm.now, self._index)

    def to_peer(self, index: int, payload: bytes) -> None:
        swarm = self._swarm
        receiver = swarm.receivers[index]
        if swarm.is_steady:
            swarm.queue.append((swarm.now + swarm.latency, swarm.on_peer, receiver, payload))
        else:
            swarm.wire.send(swarm.on_peer, receiver, payload, swarm.now, self._index, index)

    def follow(self, run: int, index: int) -> None:
        """A robot's index never changes here."""

    def alarm(self, due: int) -> None:
        self.due = due
        if due != NEVER:
            heappush(self._swarm.wakes, due << ROBOT_BITS | self._index)
            self._swarm.limit = min(self._swarm.limit, due)


class FallibleRobotPort(RobotPort):
    """A robot whose clock runs at its own speed, and that may crash, reboot or be cut off."""

    def __init__(self, swarm: "VirtualSwarm", index: int, speed: float) -> None:
        super().__init__(swarm, index)
        self.is_alive = True
        self._speed = speed
        self._boots = 0

    def crash(self) -> None:
        self.is_alive, self.due = False, NEVER

    def reboot(self) -> None:
        self.is_alive, self.due = True, NEVER
        self._boots += 1
        swarm = self._swarm
        self.robot = Robot(self._boots, self, rules=swarm.load_rule, first_count=swarm.first_count)
        self.robot.connected(int(swarm.now * self._speed))

    def to_peer(self, index: int, payload: bytes) -> None:
        groups = self._swarm.groups
        if groups.get(index) == groups.get(self._index):
            super().to_peer(index, payload)

    def alarm(self, due: int) -> None:
        super().alarm(self._true_time(due))

    def on_peer(self, payload: bytes, now: int) -> None:
        if self.is_alive:
            self.robot.on_peer(payload, int(now * self._speed))

    def on_host(self, payload: bytes, now: int) -> None:
        if self.is_alive:
            self.robot.on_host(payload, int(now * self._speed))

    def wake(self, now: int) -> int:
        return self._true_time(self.robot.wake(int(now * self._speed)))

    def _true_time(self, due: int) -> int:
        # The half tick keeps rounding from waking the robot just before its time.
        return NEVER if due == NEVER else max(ceil((due + 0.5) / self._speed), self._swarm.now)
