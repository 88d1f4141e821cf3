"""The coordinator's port onto the broker."""

from collections.abc import Callable

from swarmrig.broker.address import Address
from swarmrig.broker.connection import Connection, microseconds
from swarmrig.experiment.schema import Fault
from swarmrig_protocol import topics


class HostLink:
    def __init__(self, address: Address, ids: list[str], label: Callable[[int], str]) -> None:
        self.connection = Connection(address, self._on_message)
        self.due = 0
        self.label = label
        self._robots = {topics.up(robot_id): robot for robot, robot_id in enumerate(ids)}
        self._down = [topics.down(robot_id) for robot_id in ids]
        self._beat = ""
        self._deliver: Callable[[int, bytes, int], None] = lambda robot, payload, now: None
        fleets = sorted({robot_id.partition("/")[0] for robot_id in ids})
        self.connection.follow([topics.up(f"{fleet}/+") for fleet in fleets])

    def serve(self, run: int, deliver: Callable[[int, bytes, int], None]) -> None:
        self._beat, self._deliver = topics.beat(run), deliver

    def to_robot(self, robot: int, payload: bytes) -> None:
        self.connection.publish(self._down[robot], payload)

    def to_all(self, payload: bytes) -> None:
        self.connection.publish(self._beat, payload)

    def alarm(self, due: int) -> None:
        self.due = due

    def inflict(self, fault: Fault) -> None:
        raise AssertionError("a plan for the mqtt engine has no faults")

    def _on_message(self, topic: str, payload: bytes) -> None:
        robot = self._robots.get(topic)
        if robot is not None:
            self._deliver(robot, payload, microseconds())
