"""Who is in the run: calls each robot, hands it its part, and notices when it has rebooted."""

import json
import struct
from collections import defaultdict

from swarmrig.coordinator.pending import PendingReplies
from swarmrig.coordinator.port import HostPort
from swarmrig.errors import InputError, some_of
from swarmrig.experiment.plan import Plan
from swarmrig.support import seeds
from swarmrig_protocol import messages
from swarmrig_protocol.messages import BEAT, CALL, HELLO, MAX_SIZE, NEIGHBOURS, SETUP

_RANGES_A_MESSAGE = (MAX_SIZE - NEIGHBOURS.size) // messages.RANGE_SIZE
_MESSAGES_IN_FLIGHT = 400  # a broker drops what it cannot queue
_LAST_LIFE = 0xFFFF


class Roster:
    def __init__(
        self, plan: Plan, replicate: int, run: int, port: HostPort, patience: int, earlier_run: int
    ) -> None:
        robots = plan.graph.robots
        self.lives = [0] * robots
        self.opinions: list[int] = plan.starts(1, replicate)[0].tolist()  # to start a life with
        self._plan, self._replicate, self._run, self._port = plan, replicate, run, port
        self._earlier_run = earlier_run
        self._patience_ms = min(patience // 1000, messages.MAX_COUNT)
        # A robot draws a new `boot` number at each start, which is how a reboot shows.
        self._boots: list[int | None] = [None] * robots
        self._earlier_boots: dict[int, int | None] = {}
        self._invited: set[int] = set()
        self._troubles: dict[int, str] = {}
        self._speeds = plan.speeds.tolist()
        self._liars, self._stubborn = set(plan.roles.liars), set(plan.roles.stubborn)
        pieces = 1 if plan.graph.complete else int(plan.graph.degrees.max()) // _RANGES_A_MESSAGE
        self.joining = PendingReplies(self._call, max(1, _MESSAGES_IN_FLIGHT // (3 + pieces)))

    def on_hello(self, robot: int, payload: bytes, now: int, has_started: bool) -> bool:
        """Whether the robot has begun a new life."""
        _, run, boot, _, busy = HELLO.unpack(payload)
        is_ready = robot not in self.joining.waiting
        if is_ready and boot in (self._boots[robot], self._earlier_boots.get(robot)):
            return False
        if busy and run == self._earlier_run:  # it has missed the end of the last replicate
            self._port.to_robot(robot, BEAT.pack(run, messages.MAX_COUNT, messages.OVER, 1, 0, 0))
        elif busy and run != self._run:
            self._troubles[robot] = "answered from another run, which must end first"
            return False
        is_reborn = self._boots[robot] not in (None, boot) and self.lives[robot] < _LAST_LIFE
        if is_reborn:
            self._earlier_boots[robot] = self._boots[robot]
            self.lives[robot] += 1
            if (
                has_started
                and self._plan.rule.traits.starts_undecided
                and robot not in self._stubborn
            ):
                self.opinions[robot] = 0
            self.joining.add([robot], now)
        if boot != self._boots[robot] or robot not in self._invited:
            self._boots[robot] = boot
            self._invite(robot, boot)
        return is_reborn

    def explain_absence(self) -> str:
        absent = defaultdict(list)
        for robot in sorted(self.joining.waiting):
            absent[self._troubles.get(robot, "never answered")].append(self._port.label(robot))
        causes = "; ".join(f"{some_of(labels)} {trouble}" for trouble, labels in absent.items())
        return f"{len(self.joining.waiting)} of {len(self.lives)} robots did not join: {causes}."

    def _call(self, robot: int, now: int) -> None:
        self._invited.discard(robot)
        self._port.to_robot(robot, CALL.pack(self._run))

    def _invite(self, robot: int, boot: int) -> None:
        plan, life = self._plan, self.lives[robot]
        self._invited.add(robot)
        self._troubles[robot] = "answered, but never confirmed the set-up"
        ranges = plan.contacts.ranges(robot)
        setup = SETUP.pack(
            self._run,
            life,
            boot,
            robot,
            plan.options,
            self.opinions[robot],
            plan.experiment.clock == "periodic",
            len(ranges),
            self._patience_ms,
            seeds.key(plan.seed, "robot", self._replicate, robot, life),
        )
        self._port.to_robot(robot, setup + self._describe(robot))
        for first in range(0, len(ranges), _RANGES_A_MESSAGE):
            piece = [
                struct.pack(messages.RANGE, *pair) for pair in ranges[first:][:_RANGES_A_MESSAGE]
            ]
            self._port.to_robot(robot, NEIGHBOURS.pack(self._run, life, first) + b"".join(piece))

    def _describe(self, robot: int) -> bytes:
        rule, graph = self._plan.rule, self._plan.graph
        described: dict[str, object] = {"rule": rule.robot_name, "parameters": rule.parameters}
        described["robots"] = graph.robots
        if self._speeds[robot] != 1:
            described["speed"] = self._speeds[robot]
        if graph.weights is not None:
            described["weighted"] = True
        if robot in self._liars:
            described["lies"] = self._plan.roles.lies
        text = json.dumps(described, separators=(",", ":")).encode()
        if SETUP.size + len(text) > MAX_SIZE:
            raise InputError(
                f"rule: its parameters take {len(text)} bytes, and a robot's set-up holds "
                f"{MAX_SIZE - SETUP.size}. Use fewer parameters or shorter names."
            )
        return text
