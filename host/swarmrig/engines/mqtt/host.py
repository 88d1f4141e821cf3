"""The coordinator's port onto the broker."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from swarmrig.experiment.plan import Plan
from swarmrig.experiment.schema import Fault
from swarmrig.lab.bodies import BodyCheck
from swarmrig.lab.broker.address import Address
from swarmrig.lab.broker.connection import Connection, microseconds
from swarmrig.lab.survey import DUPLICATE, Hello, Sighting
from swarmrig.record.boards import BoardRecord
from swarmrig_protocol import topics
from swarmrig_protocol.messages import CALL, COMMAND, CRASH, REBOOT, is_halt


class Member(NamedTuple):
    """One robot of a run. A process runs MicroPython here, and a remote one is elsewhere."""

    kind: Literal["emulated", "process", "remote", "board"]
    id: str

    @property
    def is_local(self) -> bool:
        return self.kind in ("emulated", "process")


class HostLink:
    def __init__(self, address: Address, plan: Plan, members: list[Member]) -> None:
        self.connection = Connection(address, self._on_message)
        self.due = 0
        self.members, self._plan = members, plan
        self.distant = tuple(robot for robot, member in enumerate(members) if not member.is_local)
        self.boards = {
            robot: BoardRecord(id=member.id.partition("/")[2], robot=plan.graph.name(robot))
            for robot, member in enumerate(members)
            if member.kind == "board"
        }
        ids = [member.id for member in members]
        self._sightings: dict[int, Sighting] = {}
        self._bodies = BodyCheck(plan.experiment.robots.mixed_bodies)
        self._robots = {topics.up(robot_id): robot for robot, robot_id in enumerate(ids)}
        self._down = [topics.down(robot_id) for robot_id in ids]
        self._beat = ""
        self._deliver: Callable[[int, bytes, int], None] = lambda robot, payload, now: None
        fleets = sorted({robot_id.rpartition("/")[0] for robot_id in ids})
        wanted = [topics.up(f"{fleet}/+") for fleet in fleets]
        if self.boards:  # a halt must end the run, even if no board is online to confirm it
            wanted.append(topics.ROLL_CALL)
        self.connection.follow(wanted)

    def serve(self, run: int, deliver: Callable[[int, bytes, int], None]) -> None:
        self._beat, self._deliver = topics.beat(run), deliver

    def to_robot(self, robot: int, payload: bytes) -> None:
        self.connection.publish(self._down[robot], payload)

    def to_all(self, payload: bytes) -> None:
        self.connection.publish(self._beat, payload)

    def alarm(self, due: int) -> None:
        self.due = due

    def inflict(self, fault: Fault) -> None:
        for action, names in (CRASH, fault.crash), (REBOOT, fault.reboot):
            for robot in self._plan.graph.indices(names):
                self.to_robot(robot, COMMAND.pack(0, action))

    def vet(self, robot: int, payload: bytes) -> str | None:
        if self.members[robot].is_local:
            return None
        hello = Hello.read(payload)
        sighting = self._sightings.setdefault(robot, Sighting(hello))
        boots = len(sighting.boots)
        sighting.note(hello)
        if sighting.is_duplicated:
            return DUPLICATE
        if len(sighting.boots) > boots and robot in self.boards:
            self.boards[robot].boots.append(hello.facts)
            # This is a reboot, or a second board with the same id. If so, a call gets two answers.
            if boots:
                self.to_robot(robot, CALL.pack(0))
        refusal = hello.refusal(self._plan.rule)
        if refusal is None and robot in self.boards:
            return self._bodies.refusal(self.boards[robot].id, hello)
        return refusal

    def label(self, robot: int) -> str:
        name, member = f"robot {self._plan.graph.name(robot)}", self.members[robot]
        if member.kind == "board":
            return f"board {self.boards[robot].id} ({name})"
        if member.kind == "emulated":
            return name
        return f"{name} ({'MicroPython' if member.kind == 'process' else member.id})"

    def _on_message(self, topic: str, payload: bytes) -> None:
        robot = self._robots.get(topic)
        if robot is not None:
            self._deliver(robot, payload, microseconds())
        elif topic == topics.ROLL_CALL and is_halt(payload):
            self._deliver(min(self.boards), payload, microseconds())
