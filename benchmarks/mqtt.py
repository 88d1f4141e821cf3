"""Saturated turns a second on Mosquitto, beside the obvious design: an aiomqtt client a robot."""

import asyncio
import random
import resource
import socket
from contextlib import AsyncExitStack

import aiomqtt

from benchmarks.measure import MU, NEARLY_TIED, heading, row, run, side_by_side
from swarmrig.lab.broker.address import Address
from swarmrig.lab.broker.local import open_broker

ROBOTS, SECONDS = 1000, 6
PACE = 50  # 50,000 wakes a second: more than either can take


class AiomqttSwarm:
    """Four messages a turn, and no record."""

    def __init__(self) -> None:
        self.turns = 0
        self.opinions = [0] * ROBOTS
        self.replies: list[asyncio.Queue[int]] = [asyncio.Queue() for _ in range(ROBOTS)]

    async def serve(self, client: aiomqtt.Client, robot: int) -> None:
        async for message in client.messages:
            kind, *numbers = message.payload.split()
            if kind == b"ask":
                await client.publish(f"r/{int(numbers[0])}", f"reply {self.opinions[robot]}")
            elif kind == b"pull":
                reward = random.random() < NEARLY_TIED[int(numbers[1]) - 1]
                await client.publish(f"r/{int(numbers[0])}", f"reply {reward:d}")
            else:
                self.replies[robot].put_nowait(int(numbers[0]))

    async def wake(self, client: aiomqtt.Client, robot: int) -> None:
        while True:
            await asyncio.sleep(random.expovariate(PACE))
            if not self.opinions[robot] and random.random() < MU:
                arm = random.randint(1, 2)
            else:
                neighbour = (robot + random.randrange(1, ROBOTS)) % ROBOTS
                await client.publish(f"r/{neighbour}", f"ask {robot}")
                arm = await self.replies[robot].get()
            if arm:
                await client.publish(f"r/{ROBOTS}", f"pull {robot} {arm}")
                if await self.replies[robot].get():
                    self.opinions[robot] = arm
            self.turns += 1

    async def measure(self, address: Address) -> float:
        no_delay = [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]
        async with AsyncExitStack() as stack:
            clients = []
            for robot in range(ROBOTS + 1):  # the last is the host
                client = aiomqtt.Client(address.host, address.port, socket_options=no_delay)
                client.pending_calls_threshold = 10**6
                clients.append(await stack.enter_async_context(client))
                await client.subscribe(f"r/{robot}")
            work = [*map(self.serve, clients, range(ROBOTS + 1))]
            work += map(self.wake, clients, range(ROBOTS))
            tasks = [asyncio.create_task(coroutine) for coroutine in work]
            await asyncio.sleep(SECONDS)
            speed = self.turns / SECONDS
            while pending := [task for task in tasks if task.cancel()]:
                await asyncio.wait(pending, timeout=0.1)
        return speed


def main() -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    def peer() -> float:
        with open_broker("mosquitto") as broker:
            return asyncio.run(AiomqttSwarm().measure(broker.address))

    def speed() -> float:
        summary = run(
            broker="mosquitto",
            topology={"n": ROBOTS},
            arms={"p": NEARLY_TIED},
            stop_at_consensus=False,
            pace=PACE,
            horizon=PACE * SECONDS,
        )
        assert summary["log_gaps"] == 0
        return summary["turns"] / summary["run_seconds"]

    theirs, ours = side_by_side(peer, speed)
    heading("Work", "aiomqtt", "swarmrig", "Ratio")
    speeds = [f"{turns:,.0f} turns/s" for turns in (theirs, ours)]
    row("1,000 robots on Mosquitto, saturated", *speeds, f"{ours / theirs:.1f}x")
