"""The virtual engine beside a SimPy model that passes the same four messages, one core each."""

import random
from collections.abc import Iterator
from typing import Any

import simpy

from benchmarks.measure import MU, NEARLY_TIED, heading, row, run, seconds, side_by_side

ROBOTS, HORIZON, LATENCY_MS = 1000, 100, 5


class SimpySwarm:
    """Each robot has an inbox and a process that serves it. Turns are logged in a list."""

    def __init__(self) -> None:
        self.env, self.random = simpy.Environment(), random.Random(1)
        self.opinions = [0] * ROBOTS
        self.inboxes = [simpy.Store(self.env) for _ in range(ROBOTS + 1)]
        self.replies = [simpy.Store(self.env) for _ in range(ROBOTS)]
        self.log: list[tuple[float, int, int, int]] = []
        self.env.process(self.host())
        for robot in range(ROBOTS):
            self.env.process(self.wake(robot))
            self.env.process(self.answer(robot))

    def send(self, store: simpy.Store, message: object) -> None:
        self.env.timeout(LATENCY_MS / 1000).callbacks.append(lambda _: store.put(message))

    def host(self) -> Iterator[Any]:
        while True:
            robot, arm = yield self.inboxes[ROBOTS].get()
            self.send(self.replies[robot], self.random.random() < NEARLY_TIED[arm - 1])

    def answer(self, robot: int) -> Iterator[Any]:
        while True:
            asker = yield self.inboxes[robot].get()
            self.send(self.replies[asker], self.opinions[robot])

    def wake(self, robot: int) -> Iterator[Any]:
        while True:
            yield self.env.timeout(self.random.expovariate(1))
            if not self.opinions[robot] and self.random.random() < MU:
                arm = self.random.randint(1, 2)
            else:
                self.send(self.inboxes[(robot + self.random.randrange(1, ROBOTS)) % ROBOTS], robot)
                arm = yield self.replies[robot].get()
            if arm:
                self.send(self.inboxes[ROBOTS], (robot, arm))
                if (yield self.replies[robot].get()):
                    self.opinions[robot] = arm
            self.log.append((self.env.now, robot, arm, self.opinions[robot]))


def main() -> None:
    settings = {
        "engine": "virtual",
        "seed": 3,
        "horizon": HORIZON,
        "arms": {"p": NEARLY_TIED},
        "topology": {"n": ROBOTS},
        "network": {"latency_ms": LATENCY_MS},
    }

    def peer() -> float:
        swarm = SimpySwarm()
        time = seconds(lambda: swarm.env.run(HORIZON))
        return len(swarm.log) / time

    def speed(**changes: Any) -> float:
        summary = run(**settings, **changes)
        return summary["turns"] / summary["run_seconds"]

    theirs, ours = side_by_side(peer, speed, rounds=5)
    heading("Work", "SimPy", "swarmrig", "Ratio")
    speeds = [f"{turns:,.0f} turns/s" for turns in (theirs, ours)]
    row("1,000 robots, 5 ms latency, recording on", *speeds, f"{ours / theirs:.1f}x")
    one, two = side_by_side(*(lambda w=w: speed(replicates=24, workers=w) for w in (1, 2)))
    print(f"\nTwo workers are {two / one:.2f} times as fast as one.")
