"""Runs a robot's rule, one turn at a time. The rule pauses at each ask and pull for the reply."""

from swarmrig_protocol.messages import ASK, MAX_COUNT, NOBODY, PULL, STEP, TIMEOUT, TURN
from swarmrig_robot.clock import NEVER
from swarmrig_robot.reports import error_message
from swarmrig_robot.world import ASKING, ENDLESS, MOST_STEPS, World, check_opinion

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from swarmrig_robot.player import Player
    from swarmrig_robot.world import Memory, Parameters

    # Is told of each pull, and sees to it that `Turn.resume` later gets the reward
    RewardSource = Callable[["Turn", int], None]

# Looked up once, because every turn needs them
_pack_ask, _pack_pull = ASK.pack_tagged, PULL.pack_tagged


class Turn:
    """The turn that is under way, if any. One object serves all of a player's turns."""

    def __init__(
        self, player: "Player", rule: "Any", me: "Memory", parameters: "Parameters"
    ) -> None:
        self._player, self._tick, self.me, self._parameters = player, rule.tick, me, parameters
        self._world = World(player.stream, player.options, player)
        self.opinion = self.me.opinion  # what neighbours hear: that of the last finished turn
        self._fields = [name for name in self.me.__dict__ if name != "opinion"]
        self._sets_waits = "wait" in self._fields
        self._saved: list[Any] = []  # their values at the wake, in case the turn is abandoned

        self.coroutine: Any = None  # None between turns
        self.began = self._steps = self._deadline = 0
        self.request = player.reports.count  # of the latest ask or pull; both counts start alike
        self.is_pulling = False
        self.abandoned = 0  # the number of the latest request that was given up
        self.errors = 0

        # What the next report will tell
        self.asked = self.answer = NOBODY
        self.arm = 0
        self.reward = 0.0

    def begin(self, due: int, now: int) -> None:
        if self._fields:
            self._saved = [_copy(getattr(self.me, name)) for name in self._fields]
        self.began, self._steps = due, 0
        self.asked = self.answer = NOBODY
        self.arm, self.reward = 0, 0.0
        self.coroutine = self._tick(self.me, self._parameters, self._world)
        self.resume(None, now)

    def awaits(self, run: int, life: int, request: int, now: int) -> bool:
        return (
            request == self.request
            and run == self._player.run
            and life == self._player.life
            and self.coroutine is not None
            and now <= self._deadline
        )

    def resume(self, reply: "Any", now: int) -> None:
        """Runs the rule on from an answer or a reward, until it needs another or has ended."""
        player = self._player
        if reply is not None:
            if self.is_pulling:
                self.reward = reply
            else:
                self.answer = reply
        try:
            wanted = self.coroutine.send(reply)
            while wanted == ASKING and not player.neighbours.degree:
                self._count_step()
                wanted = self.coroutine.send(0)
            # A report holds one ask and then one pull; anything further starts another report.
            if self.arm or (wanted <= ASKING and self.asked != NOBODY):
                self._count_step()
                player.reports.add(STEP, self, now, 0)
                self.asked = self.answer = NOBODY
                self.arm, self.reward = 0, 0.0
        except StopIteration:
            self._finish(now)
            return
        except Exception as error:
            self.fail(error, now)
            return
        self.request = request = (self.request + 1) & MAX_COUNT
        self._deadline = now + player.timeout
        if wanted <= ASKING:
            self.is_pulling = False
            neighbours = player.neighbours
            self.asked = neighbours.nth(-1 - wanted) if wanted else neighbours.choose(player.stream)
            ask = _pack_ask(ASK.tag, player.run, player.life, request, player.index)
            player.port.to_peer(self.asked, ask)
        else:
            self.is_pulling, self.arm = True, wanted
            player.rewards(self, now)

    def pull_from_host(self, now: int) -> None:
        """The usual source of rewards."""
        player = self._player
        self._deadline = now + player.timeout
        player.port.to_host(_pack_pull(PULL.tag, player.run, player.life, self.request, self.arm))

    def lift_deadline(self) -> None:
        """A body's action may take as long as it needs."""
        self._deadline = NEVER

    def expire(self, now: int) -> None:
        """Abandons a turn whose reply is overdue."""
        if self.coroutine is not None and now > self._deadline:
            self.abandon(self._deadline, now)

    def abandon(self, ended: int, now: int) -> None:
        self.abandoned = self.request
        self._undo(ended, now)

    def fail(self, error: Exception, now: int) -> None:
        """Tells the host of an error in the rule or the body."""
        self.errors += 1
        if self.coroutine is not None:
            self._undo(now, now)
        self._player.port.to_host(error_message(self._player.run, self._player.life, error))

    def _count_step(self) -> None:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise ValueError(ENDLESS)

    def _finish(self, now: int) -> None:
        opinion = self.me.opinion
        try:
            if self._sets_waits:
                self._player.clock.wait(self.me.wait, self.began)
            if opinion is not self.opinion:
                check_opinion(opinion, self._player.options)
        except Exception as error:
            self.fail(error, now)
            return
        self.opinion, self.coroutine = opinion, None
        self._player.reports.add(TURN, self, now, 0)

    def _undo(self, ended: int, now: int) -> None:
        self.coroutine = None
        self.me.opinion = self.opinion
        for name, value in zip(self._fields, self._saved):
            setattr(self.me, name, value)
        self._player.reports.add(TIMEOUT, self, ended, now - ended)


def _copy(value: "Any") -> "Any":
    return value[:] if isinstance(value, list) else value
