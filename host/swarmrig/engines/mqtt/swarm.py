"""Starts a run's robots and says which of them takes which place in the graph."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from swarmrig.broker.connection import Connection
from swarmrig.broker.local import Broker
from swarmrig.engines.mqtt.emulator import Emulator
from swarmrig.engines.mqtt.host import HostLink
from swarmrig.engines.mqtt.processes import start_processes
from swarmrig.experiment.plan import Plan
from swarmrig.tether import Tether


@dataclass(frozen=True)
class Swarm:
    broker: Broker
    host: HostLink
    emulator: Emulator | None
    processes: Tether | None

    @property
    def connections(self) -> list[Connection]:
        return [part.connection for part in (self.host, self.emulator) if part]


@contextmanager
def start_swarm(plan: Plan, broker: Broker) -> Iterator[Swarm]:
    robots, real = plan.graph.robots, plan.experiment.robots.micropython
    # Names that no other run on this broker has
    emulated_fleet, process_fleet = (f"{kind}-{secrets.token_hex(4)}" for kind in "em")
    process_ids = {n * robots // real: f"{process_fleet}/{n}" for n in range(real)}
    emulator = None
    if real < robots:
        emulator = Emulator(
            broker.address, emulated_fleet, robots - real, lambda _: plan.rule.module
        )
    emulated_ids = iter(emulator.ids if emulator else [])
    ids = [process_ids.get(robot) or next(emulated_ids) for robot in range(robots)]

    def label(robot: int) -> str:
        return f"robot {plan.graph.name(robot)}" + " (MicroPython)" * (robot in process_ids)

    with ExitStack() as stack:
        host = HostLink(broker.address, ids, label)
        swarm = Swarm(broker, host, emulator, stack.enter_context(Tether()) if real else None)
        for connection in swarm.connections:
            stack.enter_context(closing(connection)).establish()
        if swarm.processes:
            start_processes(swarm.processes, broker.address, [*process_ids.values()], plan.rule)
        yield swarm
