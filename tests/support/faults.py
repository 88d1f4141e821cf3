"""Faults planted in the firmware of one robot, for the virtual engine in this process."""

from swarmrig.coordinator import roster
from swarmrig_protocol import messages as m
from swarmrig_robot.player import Player
from swarmrig_robot.robot import Robot
from swarmrig_robot.world import Parameters

CULPRIT, TWIN = 17, 101


def _on_the_culprit(patch, change):
    build = Player.__init__

    def build_with_a_fault(player, *arguments):
        build(player, *arguments)
        if player.index == CULPRIT:
            change(player)

    patch.setattr(Player, "__init__", build_with_a_fault)


def fast_clock(patch):
    set_period = Player.set_period

    def halved(player, period, now):
        set_period(player, period / (2 if player.index == CULPRIT else 1), now)

    patch.setattr(Player, "set_period", halved)


def even_clock(patch):
    _on_the_culprit(patch, lambda player: setattr(player, "_periodic", 1))


def same_neighbour(patch):
    _on_the_culprit(patch, lambda player: setattr(player.neighbours, "choose", lambda stream: 3))


def explores_too_much(patch):
    _on_the_culprit(patch, lambda player: setattr(player, "_parameters", Parameters(2, {"mu": 1})))


def adopts_on_no_reward(patch):
    async def tick(me, p, world):
        explores = me.opinion == 0 and world.random() < p.mu
        arm = 1 + world.below(p.options) if explores else await world.ask()
        if arm:
            await world.pull(arm)
            me.opinion = arm

    _on_the_culprit(patch, lambda player: setattr(player, "_tick", tick))


def lies(patch):
    on_peer = Robot.on_peer

    def answer_falsely(robot, payload, now):
        player = robot.player
        if player is None or player.index != CULPRIT or not m.ASK.matches(payload):
            return on_peer(robot, payload, now)
        truth, player.opinion = player.opinion, 1 if player.opinion == 2 else 2
        on_peer(robot, payload, now)
        player.opinion = truth

    patch.setattr(Robot, "on_peer", answer_falsely)


def shares_a_seed(patch):
    key = roster.seeds.key

    def shared(seed, purpose, *numbers):
        if purpose == "robot" and numbers[1] == CULPRIT:
            numbers = (numbers[0], TWIN, *numbers[2:])
        return key(seed, purpose, *numbers)

    patch.setattr(roster.seeds, "key", shared)
