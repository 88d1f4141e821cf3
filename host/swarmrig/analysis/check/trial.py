"""One robot among scripted neighbours. This file runs on CPython and on MicroPython.

The kernel plays the same trial in its own `world`, so the draws here are made as they are there.
"""

import json

from swarmrig_robot.world import (
    ASKING,
    ENDLESS,
    MOST_STEPS,
    Parameters,
    World,
    check_opinion,
    first_memory,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

ROBOT, ROBOTS = 2, 7  # on a complete graph
QUALITIES = (0.5, 1.5)  # times the option's number
RATE = 4.0  # turns in a model second. The first comes after one wait, so no rule meets t = 0

# No neighbour is undecided before this turn, so a rule that cannot handle one is still compared.
_ZEROS_FROM = 300
_ENOUGH_DRAWS = 50_000
_WORD, _HALF = (1 << 64) - 1, (1 << 32) - 1


def chance_of(arm: int, options: int) -> float:
    return 1 - arm / (options + 1)


def neighbourhoods(rule: "Any", seed: int, options: int, turns: int) -> "Iterator[list[int]]":
    """For each turn, the first neighbour to ask, and then each robot's opinion."""
    state = 1 + 7919 * seed
    zeros_from = _ZEROS_FROM if getattr(rule, "UNDECIDED", True) else turns
    for turn in range(turns):
        draws = []
        for _ in range(1 + ROBOTS):
            state = state * 48271 % 2147483647
            draws.append(state >> 7)
        lowest = 1 if turn < zeros_from else 0
        opinions = [lowest + draw % (options + 1 - lowest) for draw in draws[1:]]
        yield [_neighbour(draws[0] % (ROBOTS - 1))] + opinions  # noqa: RUF005 (for MicroPython)


def _neighbour(rank: int) -> int:
    return rank + 1 if rank >= ROBOT else rank


class Place:
    """What the robot's `World` knows of its place in the swarm."""

    index, robots, degree = ROBOT, ROBOTS, ROBOTS - 1

    def __init__(self) -> None:
        self.turn = 1

    def time(self) -> float:
        return self.turn / RATE


class Script:
    """The draws, answers and rewards. `counter`, `asks` and `arms` sum up what was asked for."""

    def __init__(self, seed: int, options: int, measures: bool) -> None:
        self.counter, self.asks, self.arms = seed, 0, 0
        self.draws = 0
        self._options, self._measures = options, measures
        self._first: int | None = None
        self._opinions: list[int] = []

    def begin_turn(self, neighbourhood: "list[int]", is_batched: bool) -> None:
        """Turns in a batch have their first neighbour drawn ahead."""
        self._first, self._opinions = neighbourhood[0] if is_batched else None, neighbourhood[1:]

    def _next_word(self) -> int:
        self.draws += 1
        self.counter = (self.counter + 0xA0761D6478BD642F) & _WORD
        product = self.counter * (self.counter ^ 0xE7037ED1A0B428DB)
        return (product ^ (product >> 64)) & _WORD

    def random(self) -> float:
        return (self._next_word() >> 11) / (1 << 53)

    def below(self, bound: int) -> int:
        while True:
            product = (self._next_word() >> 32) * bound
            if product & _HALF >= (1 << 32) % bound:
                return product >> 32

    def reply(self, wanted: int) -> float:
        """The reward, quality or opinion that a turn is waiting for when it yields `wanted`."""
        if wanted > ASKING and self._measures:
            return wanted * QUALITIES[self.below(len(QUALITIES))]
        if wanted > ASKING:
            self.arms += wanted
            threshold = int(chance_of(wanted, self._options) * (1 << 63))
            return 1.0 if self._next_word() >> 1 < threshold else 0.0
        self.asks += 1
        if wanted < ASKING:
            return self._opinions[_neighbour(-1 - wanted)]
        first, self._first = self._first, None
        return self._opinions[_neighbour(self.below(ROBOTS - 1)) if first is None else first]


def snapshots(
    rule: "Any", parameters: Parameters, opinion: int, turns: int, measures: bool, is_batched: bool
) -> "Iterator[dict[str, Any]]":
    """The robot's memory after each turn, with "calls" for what it has asked of the world."""
    script: Any = Script(opinion, parameters.options, measures)
    place = Place()
    world, me = World(script, parameters.options, place), first_memory(rule, opinion, parameters)
    for neighbourhood in neighbourhoods(rule, opinion, parameters.options, turns):
        if script.draws + script.asks > _ENOUGH_DRAWS:
            return
        script.begin_turn(neighbourhood, is_batched)
        _play(rule.tick(me, parameters, world), script)
        check_opinion(me.opinion, parameters.options)
        memory = {k: v[:] if isinstance(v, list) else v for k, v in me.__dict__.items()}
        yield {"calls": [script.counter, script.asks, script.arms], "me": memory}
        place.turn += 1


def _play(turn: "Any", script: Script) -> None:
    steps = 0
    try:
        wanted = turn.send(None)
        while True:
            last, wanted = wanted, turn.send(script.reply(wanted))
            # As on a robot, an ask and the pull that follows it are one step.
            if not last <= ASKING < wanted:
                steps += 1
            if steps > MOST_STEPS:
                turn.throw(ValueError(ENDLESS))
    except StopIteration:
        return


def print_snapshots(rule: "Any", options: int, values: "Any", *setting: "Any") -> None:
    """A NUL sets these lines apart from whatever the rule prints."""
    for snapshot in snapshots(rule, Parameters(options, values), *setting):
        print("\0" + json.dumps(snapshot))
