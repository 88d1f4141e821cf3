"""Starts a run's robots and says which of them takes which place in the graph."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property

from swarmrig.engines.mqtt.emulator import Emulator
from swarmrig.engines.mqtt.host import HostLink, Member
from swarmrig.engines.mqtt.processes import start_processes
from swarmrig.engines.mqtt.remote import find_remote_robots
from swarmrig.experiment.plan import Plan
from swarmrig.lab.broker.connection import Connection
from swarmrig.lab.broker.local import Broker
from swarmrig.support.processes import ProcessGroup
from swarmrig_protocol.topics import BOARDS


@dataclass(frozen=True)
class MqttSwarm:
    broker: Broker
    host: HostLink
    emulator: Emulator | None
    processes: ProcessGroup | None

    @cached_property
    def connections(self) -> list[Connection]:
        return [part.connection for part in (self.host, self.emulator) if part]


@contextmanager
def start_swarm(plan: Plan, broker: Broker) -> Iterator[MqttSwarm]:
    robots, address = plan.experiment.robots, broker.address
    # The token keeps these ids apart from those of any other run on this broker.
    token = secrets.token_hex(4)
    boards = [Member("board", f"{BOARDS}/{board}") for board in robots.boards]
    processes = [Member("process", f"m-{token}/{n}") for n in range(robots.micropython)]
    remote_ids = find_remote_robots(address, robots.remote) if robots.remote else []
    remote = [Member("remote", robot_id) for robot_id in remote_ids]
    emulator, emulated = None, []
    if rest := plan.graph.robots - len(boards + processes + remote):
        emulator = Emulator(address, f"e-{token}", rest, lambda _: plan.rule.module)
        emulated = [Member("emulated", robot_id) for robot_id in emulator.ids]
    placed = dict(zip(plan.graph.indices(robots.places), boards, strict=False))
    # Each kind is spread evenly over the places that are still free.
    for group in [] if placed else boards, processes, remote, emulated:
        free = [robot for robot in range(plan.graph.robots) if robot not in placed]
        placed |= {free[n * len(free) // len(group)]: member for n, member in enumerate(group)}

    with ExitStack() as stack:
        host = HostLink(address, plan, [placed[robot] for robot in range(plan.graph.robots)])
        swarm = MqttSwarm(
            broker, host, emulator, stack.enter_context(ProcessGroup()) if processes else None
        )
        for connection in swarm.connections:
            stack.enter_context(closing(connection)).establish()
        if swarm.processes:
            start_processes(
                swarm.processes, address, [member.id for member in processes], plan.rule
            )
        yield swarm
