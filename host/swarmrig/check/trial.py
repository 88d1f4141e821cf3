"""One robot in a scripted world. This file runs on CPython, on MicroPython and under numba."""

import json

from swarmrig_robot.world import ASKING, ENDLESS, Parameters, World, check_opinion, first_memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

TURNS = 600

_MOST_DRAWS = 100_000
_INDEX, _ROBOTS, _DEGREE = 2, 7, 4


class Place:
    index, robots, degree = _INDEX, _ROBOTS, _DEGREE


class Script:
    """Every runtime gets the same draws, answers and rewards. `calls` sums up what was asked."""

    def __init__(self, seed: int, options: int) -> None:
        self.state = 1 + 7919 * seed
        self.options = options
        self.draws = 0
        self.calls = 0

    def note(self, call: int) -> float:
        self.draws += 1
        if self.draws > _MOST_DRAWS:
            raise ValueError(ENDLESS)
        self.calls = (self.calls * 31 + call) % 1000003
        self.state = self.state * 48271 % 2147483647
        return (self.state >> 7) / 16777216

    def random(self) -> float:
        return self.note(1)

    def below(self, bound: int) -> int:
        return int(self.note(4 * bound) * bound)

    def ask(self) -> int:
        return int(self.note(2) * (self.options + 1))

    def number(self) -> int:
        return _INDEX

    def swarm_size(self) -> int:
        return _ROBOTS

    def degree(self) -> int:
        return _DEGREE

    def ask_neighbour(self, which: int) -> int:
        return int(self.note(4 * which + 6) * (self.options + 1))

    def measure(self, option: int) -> float:
        return option * (0.5 + self.note(4 * option + 3))

    def pull(self, arm: int) -> float:
        return 1.0 if self.note(4 * arm + 3) < 1 - arm / (self.options + 1) else 0.0


def snapshots(
    rule: "Any", parameters: Parameters, opinion: int, measures: bool
) -> "Iterator[dict[str, Any]]":
    """The robot's memory after each turn, with "calls" for what it has asked of the world."""
    script: Any = Script(opinion, parameters.options)
    world, me = World(script, parameters.options, Place), first_memory(rule, opinion, parameters)
    for _ in range(TURNS):
        script.draws = 0
        turn = rule.tick(me, parameters, world)
        try:
            wanted = turn.send(None)
            while True:
                if wanted <= ASKING:
                    wanted = turn.send(
                        script.ask_neighbour(-1 - wanted) if wanted else script.ask()
                    )
                else:
                    wanted = turn.send(script.measure(wanted) if measures else script.pull(wanted))
        except StopIteration:
            check_opinion(me.opinion, parameters.options)
        memory = {k: v[:] if isinstance(v, list) else v for k, v in me.__dict__.items()}
        yield {"calls": script.calls, "me": memory}


def print_snapshots(
    rule: "Any", options: int, values: "Any", opinions: "list[int]", measures: bool
) -> None:
    """A NUL sets these lines apart from whatever the rule prints."""
    for opinion in opinions:
        for snapshot in snapshots(rule, Parameters(options, values), opinion, measures):
            print("\0" + json.dumps(snapshot))
