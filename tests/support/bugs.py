"""Bugs planted in the firmware of one robot, for the virtual engine in this process."""

import json
from types import SimpleNamespace

from support.bench import fields
from swarmrig.coordinator import roster
from swarmrig_protocol import messages as m
from swarmrig_robot import robot as firmware
from swarmrig_robot.player import Player
from swarmrig_robot.robot import Robot

CULPRIT, TWIN = 17, 101


def _on_the_culprit(patch, *, rule=None, choose=None, periodic=None, **described):
    """It plays another rule, chooses neighbours otherwise, or misreads its SETUP."""

    def build(setup, now, port, load_rule, *rest):
        head = fields(m.SETUP, setup)
        if head["index"] != CULPRIT:
            return Player(setup, now, port, load_rule, *rest)
        head["periodic"] = periodic or head["periodic"]
        tail = json.dumps(json.loads(setup[m.SETUP.size :]) | described).encode()
        setup = m.SETUP.pack(m.SETUP.unpack(setup)[1], *head.values()) + tail
        player = Player(setup, now, port, lambda name: rule or load_rule(name), *rest)
        if choose:
            player.neighbours.choose = choose
        return player

    patch.setattr(firmware, "Player", build)


def fast_clock(patch):
    _on_the_culprit(patch, speed=2)


def even_clock(patch):
    _on_the_culprit(patch, periodic=1)


def same_neighbour(patch):
    _on_the_culprit(patch, choose=lambda stream: 3)


def explores_too_much(patch):
    _on_the_culprit(patch, parameters={"mu": 1})


def adopts_on_no_reward(patch):
    async def tick(me, p, world):
        explores = me.opinion == 0 and world.random() < p.mu
        arm = 1 + world.below(p.options) if explores else await world.ask()
        if arm:
            await world.pull(arm)
            me.opinion = arm

    _on_the_culprit(patch, rule=SimpleNamespace(tick=tick))


def lies(patch):
    on_peer = Robot.on_peer

    def answer_falsely(robot, payload, now):
        player = robot.player
        if player is None or player.index != CULPRIT or not m.ASK.matches(payload):
            return on_peer(robot, payload, now)
        turn = player.turn
        truth, turn.opinion = turn.opinion, 1 if turn.opinion == 2 else 2
        on_peer(robot, payload, now)
        turn.opinion = truth

    patch.setattr(Robot, "on_peer", answer_falsely)


def shares_a_seed(patch):
    key = roster.seeds.key

    def shared(seed, purpose, *numbers):
        if purpose == "robot" and numbers[1] == CULPRIT:
            numbers = (numbers[0], TWIN, *numbers[2:])
        return key(seed, purpose, *numbers)

    patch.setattr(roster.seeds, "key", shared)
