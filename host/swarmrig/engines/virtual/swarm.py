"""One replicate: the coordinator and every robot, joined by queues of messages and of wakes."""

from collections import deque
from collections.abc import Callable
from heapq import heappop, heapreplace
from typing import Any

from swarmrig.coordinator.coordinator import Coordinator
from swarmrig.coordinator.phases import Phase
from swarmrig.coordinator.port import Timing
from swarmrig.engines.virtual.network import Handler, Wire
from swarmrig.engines.virtual.ports import ROBOT_BITS, FallibleRobotPort, RobotPort
from swarmrig.errors import InputError
from swarmrig.experiment.plan import Plan, partition_groups
from swarmrig.experiment.schema import Fault
from swarmrig.record.turns import Sink
from swarmrig.support import seeds
from swarmrig.support.arrays import Floats
from swarmrig.support.garbage import not_collecting
from swarmrig_protocol.messages import MAX_COUNT
from swarmrig_robot.clock import NEVER

PERIOD = 1_000_000  # ticks between a robot's wakes, whatever the rate
_SHORTEST_WAIT = 1000  # ticks; waits are rounded to a tick, so shorter ones would be biased

_RUN = 1
_ROBOT_MASK = (1 << ROBOT_BITS) - 1
_ROWS_A_FLUSH = 10_000
_MOST_DELAY = 50 * PERIOD

ShouldStop = Callable[[int, float], bool]  # given the replicate and its model time


def play(plan: Plan, replicate: int, sink: Sink, should_stop: ShouldStop) -> None:
    swarm = VirtualSwarm(plan, replicate, sink)
    coordinator = swarm.coordinator

    def between() -> None:
        if should_stop(replicate, coordinator.beats.clock.time(swarm.now)):
            coordinator.stop("interrupted", swarm.now)

    with not_collecting():
        swarm.run(between)
    if coordinator.failure:
        raise coordinator.failure


class VirtualSwarm:
    """Also the coordinator's port. `first_count` is as for `Robot`."""

    def __init__(self, plan: Plan, replicate: int, sink: Sink, first_count: int = 0) -> None:
        self.first_count = first_count
        experiment = plan.experiment
        speeds = _top_speeds(plan)
        period = max(PERIOD, int(_SHORTEST_WAIT * speeds.max()))
        ticks_a_ms = period * experiment.rate / 1000
        self.wire = Wire(
            experiment.network.channel(ticks_a_ms), seeds.key(plan.seed, "wire", replicate)
        )
        timing = _timing(plan, self.wire, period, float(speeds.sum()))
        self.coordinator = Coordinator(
            plan, replicate, _RUN, self, timing, sink, first_count=first_count
        )
        self.now, self.latency = 0, self.wire.channel.latency
        # Messages with one latency stay in order, so they need no heap.
        self.is_steady = True
        self.limit = 0  # until when messages can be delivered before anything else is due
        self.queue: deque[tuple[int, Handler, Any, bytes]] = deque()
        self.wakes = [NEVER << ROBOT_BITS]
        self.groups: dict[int, int] = {}
        self._plan, self._rule, self._due = plan, plan.rule.module, 0
        self.ports = _ports(self, plan, replicate)
        self.receivers: list[Any] = [
            port if isinstance(port, FallibleRobotPort) else port.robot for port in self.ports
        ]
        kind = type(self.receivers[0])
        self.on_peer, self._on_host, self._wake = kind.on_peer, kind.on_host, kind.wake
        self.on_message = self.coordinator.on_message

    def run(self, between: Callable[[], None] = lambda: None) -> None:
        """`between` is called each time that the coordinator's alarm has rung."""
        coordinator = self.coordinator
        coordinator.start(self.now)
        while True:
            self._run_until_alarm()
            if coordinator.phase is Phase.DONE:
                return
            # The network misbehaves from time 0, once the robots have joined and started.
            self.is_steady = self.wire.channel.is_steady or coordinator.phase is Phase.JOINING
            self.now = max(self.now, self._due)
            coordinator.on_alarm(self.now)
            between()

    def _run_until_alarm(self) -> None:
        queue, flying, wakes, ports = self.queue, self.wire.flying, self.wakes, self.ports
        receivers, take_wake = self.receivers, self._wake
        while True:
            wake = wakes[0] >> ROBOT_BITS
            self.limit = wake if wake < self._due else self._due
            while queue and queue[0][0] <= self.limit:
                self.now, handler, receiver, payload = queue.popleft()
                handler(receiver, payload, self.now)
            if flying and flying[0][0] <= self.limit:
                self.now, _, handler, receiver, payload = heappop(flying)
                handler(receiver, payload, self.now)
            elif self.limit != wake:  # the coordinator's alarm, or an earlier wake, comes first
                if self._due < wakes[0] >> ROBOT_BITS and self.limit == self._due:
                    return
            else:
                robot = wakes[0] & _ROBOT_MASK
                port = ports[robot]
                if port.due != wake:
                    heappop(wakes)
                    continue
                if wake > self.now:
                    self.now = wake
                port.due = due = take_wake(receivers[robot], self.now)
                heapreplace(wakes, due << ROBOT_BITS | robot)

    def load_rule(self, name: str) -> Any:
        return self._rule

    def to_robot(self, robot: int, payload: bytes) -> None:
        receiver = self.receivers[robot]
        if self.is_steady:
            self.queue.append((self.now + self.latency, self._on_host, receiver, payload))
        else:
            self.wire.send(self._on_host, receiver, payload, self.now, robot)

    def to_all(self, payload: bytes) -> None:
        for robot in range(len(self.ports)):
            self.to_robot(robot, payload)

    def alarm(self, due: int) -> None:
        self._due = due
        self.limit = min(self.limit, due)

    def vet(self, robot: int, hello: bytes) -> None:
        """These robots all run this very code."""

    def label(self, robot: int) -> str:
        return f"robot {self._plan.graph.name(robot)}"

    def inflict(self, fault: Fault) -> None:
        indices = self._plan.graph.indices
        for robot in indices(fault.crash):
            self._fallible(robot).crash()
        for robot in indices(fault.reboot):
            self._fallible(robot).reboot()
        if fault.heal or fault.partition:
            groups = enumerate(partition_groups(fault))
            self.groups = {robot: group for group, names in groups for robot in indices(names)}

    def _fallible(self, robot: int) -> FallibleRobotPort:
        port = self.ports[robot]
        assert isinstance(port, FallibleRobotPort)
        return port


def _ports(swarm: VirtualSwarm, plan: Plan, replicate: int) -> list[RobotPort]:
    network, robots = plan.experiment.network, plan.graph.robots
    if not plan.experiment.faults and network.clock_speed == 1 and not network.clock_drift:
        return [RobotPort(swarm, robot) for robot in range(robots)]
    drifts = seeds.generator(plan.seed, "clocks", replicate).uniform(-1, 1, robots)
    speeds = network.clock_speed * (1 + network.clock_drift * drifts)
    return [FallibleRobotPort(swarm, robot, speed) for robot, speed in enumerate(speeds.tolist())]


def _top_speeds(plan: Plan) -> Floats:
    """How many times faster than `rate` each robot may wake, by its weights and its waits."""
    speeds = plan.speeds
    if not plan.rule.traits.sets_waits:
        return speeds
    waits = [plan.rule.memory(0).wait or 1.0, *map(min, plan.rewards.qualities)]
    return speeds / max(min(waits), 1e-6)


def _timing(plan: Plan, wire: Wire, period: int, total_speed: float) -> Timing:
    network, ticks_a_ms = plan.experiment.network, period * plan.experiment.rate / 1000
    if wire.channel.longest_delay > _MOST_DELAY:
        raise InputError(
            f"network.latency_ms: a message would take more than {_MOST_DELAY // PERIOD} times "
            "the time between a robot's wakes. Lower the latency, the jitter or the rate."
        )
    fastest_clock = network.clock_speed * (1 + network.clock_drift)
    round_trip = 2 * wire.channel.longest_delay + PERIOD / 1000
    timeout = network.timeout_ms * ticks_a_ms if network.timeout_ms else 1.25 * round_trip
    if timeout > 4 * _MOST_DELAY:
        raise InputError(
            f"network.timeout_ms is more than {4 * _MOST_DELAY // PERIOD} times the time between "
            "a robot's wakes. Lower it."
        )
    retry = int(2 * round_trip + timeout / 8)
    beat = max(5 * PERIOD, retry)
    getting_through = wire.channel.delivery_chance**2
    bursts = 30 * network.burst_ms * ticks_a_ms * (network.burst_loss > 0)
    return Timing(
        period=period,
        adapts=False,
        timeout=min(int(timeout * fastest_clock) + 1, MAX_COUNT),
        lead=0,
        beat=beat,
        patience=int(12 * beat * fastest_clock),
        retry=retry,
        join_limit=100 * beat,
        drain_limit=int(2 * timeout + bursts + min(40 / getting_through**2, 1000) * beat),
        flush=max(int(period * _ROWS_A_FLUSH / max(plan.graph.robots, total_speed)), 1),
        tick_seconds=1 / (period * plan.experiment.rate),
        clock_speed=network.clock_speed,
        clock_drift=network.clock_drift,
    )
