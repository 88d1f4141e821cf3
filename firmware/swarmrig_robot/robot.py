"""The robot's side of the protocol. It does no I/O and reads no clock: bytes and time go in."""

import json
from math import isfinite

from swarmrig_protocol.messages import (
    ANSWER,
    ASK,
    BEAT,
    CALL,
    COMMAND,
    CRASH,
    FOREIGN,
    HELLO,
    LATE,
    MALFORMED,
    MAX_COUNT,
    MODEL_TIME,
    NEIGHBOURS,
    OVER,
    REBOOT,
    REPEATED,
    RESEND,
    REWARD,
    SETUP,
    is_kind,
)
from swarmrig_robot.clock import NEVER
from swarmrig_robot.player import Player
from swarmrig_robot.reports import error_message
from swarmrig_robot.rules import load_rule
from swarmrig_robot.turn import Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from swarmrig_robot.port import Port
    from swarmrig_robot.turn import RewardSource

# Looked up once, because every turn needs them
_unpack_ask, _unpack_answer, _unpack_reward = ASK.unpack, ANSWER.unpack, REWARD.unpack
_pack_answer = ANSWER.pack_tagged


class Robot:
    """`boot` must differ from one start to the next; `facts` describe the robot in its HELLO.

    Requests and reports are numbered on from `first_count`, which a test sets near their wrap.
    """

    def __init__(
        self,
        boot: int,
        port: "Port",
        facts: "Callable[[], dict[str, Any]]" = dict,
        rules: "Callable[[str], Any]" = load_rule,
        first_count: int = 0,
    ) -> None:
        self.player: Player | None = None
        self.online = False
        self.dropped = [0, 0, 0, 0]
        self._boot = boot
        self._port = port
        self._facts = facts
        self._rules = rules
        self._rewards: RewardSource = Turn.pull_from_host
        self._first_count = first_count
        self._finished_run = 0
        self._last_ask = b""

    def take_rewards_from(self, source: "RewardSource") -> None:
        """In place of the host, from the next run on."""
        self._rewards = source

    def connected(self, now: int) -> None:
        self.online = True
        self._say_hello(now)

    def disconnected(self) -> None:
        self.online = False

    def restart(self, now: int) -> None:
        """Forgets what a power cycle would."""
        self._leave()
        self._boot, self._finished_run = (self._boot + 1) & MAX_COUNT, 0
        self._say_hello(now)

    def wake(self, now: int) -> int:
        """Takes one wake if it is due, and returns the time of the next.

        The wake is missed if the last turn is still under way, or the host is out of reach.
        """
        player = self.player
        if player is None:
            return NEVER
        clock, turn = player.clock, player.turn
        due = clock.due
        if due <= now:
            clock.advance()
            if turn.coroutine is not None:
                turn.expire(now)
            if turn.coroutine is None and self.online and now <= player.host_lost_at:
                turn.begin(due, now)
            else:
                player.reports.miss(1 + clock.skip_overdue(now))
        return clock.due

    def abandon_turn(self, now: int) -> None:
        """Its action was cut short. The STATUS is for a host that is waiting to end the run."""
        player = self.player
        if player is not None and player.turn.coroutine is not None:
            player.turn.abandon(now, now)
            player.send_status(self.dropped, now)

    def on_peer(self, payload: bytes, now: int) -> None:
        """A message from another robot. These can never grant a reward or give a command."""
        player = self.player
        size = len(payload)
        if size == ASK.size and payload[0] == ASK.tag:
            _, run, life, request, asker = _unpack_ask(payload)
            if player is None or run != player.run:
                self.dropped[FOREIGN] += 1
            elif payload == self._last_ask:
                self.dropped[REPEATED] += 1
            else:
                self._last_ask = payload
                opinion = player.lie() if player.lies else player.turn.opinion
                answer = _pack_answer(ANSWER.tag, run, life, request, player.index, opinion)
                self._port.to_peer(asker, answer)
        elif size == ANSWER.size and payload[0] == ANSWER.tag:
            _, run, life, request, answerer, opinion = _unpack_answer(payload)
            if player is None or not (turn := player.turn).awaits(run, life, request, now):
                self._drop_reply(run, life, request, now)
            elif turn.is_pulling or answerer != turn.asked or opinion > player.options:
                self.dropped[MALFORMED] += 1
            else:
                turn.resume(opinion, now)
        else:
            self.dropped[MALFORMED] += 1

    def on_host(self, payload: bytes, now: int) -> None:
        """A message from the host, to this robot or to all."""
        if len(payload) == REWARD.size and payload[0] == REWARD.tag:
            _, run, life, request, reward = _unpack_reward(payload)
            player = self.player
            if player is None or not (turn := player.turn).awaits(run, life, request, now):
                self._drop_reply(run, life, request, now)
            elif not turn.is_pulling or not isfinite(reward):
                self.dropped[MALFORMED] += 1
            else:
                turn.resume(reward, now)
        elif BEAT.begins(payload):
            self._on_beat(payload, now)
        elif SETUP.begins(payload):
            self._on_setup(payload, now)
        elif NEIGHBOURS.begins(payload) or RESEND.matches(payload):
            self._on_request(payload, now)
        elif COMMAND.matches(payload):
            if payload[-1] == REBOOT:
                self.restart(now)
            elif payload[-1] == CRASH:  # silent for the rest of this run, and ready for the next
                self._leave()
        elif is_kind(payload, CALL):
            self._say_hello(now)
        else:
            self.dropped[MALFORMED] += 1

    def _drop_reply(self, run: int, life: int, request: int, now: int) -> None:
        player = self.player
        if player is None or run != player.run:
            self.dropped[FOREIGN] += 1
            return
        player.turn.expire(now)
        is_late = life != player.life or request == player.turn.abandoned
        self.dropped[LATE if is_late else REPEATED] += 1

    def _on_setup(self, payload: bytes, now: int) -> None:
        _, run, life, boot, index, options, opinion = SETUP.unpack(payload)[:7]
        player = self.player
        if opinion > options:
            self.dropped[MALFORMED] += 1
        elif boot != self._boot or (player is None and run == self._finished_run):
            self.dropped[LATE] += 1
        elif player is not None and run == player.run and life <= player.life:
            self.dropped[REPEATED] += 1
            player.send_status(self.dropped, now)
        elif player is not None and run != player.run and self._is_busy(now):
            self.dropped[FOREIGN] += 1
        else:
            self._leave()
            self.dropped = [0, 0, 0, 0]
            try:
                self.player = player = Player(
                    payload, now, self._port, self._rules, self._rewards, self._first_count
                )
            except Exception as error:
                self._port.to_host(error_message(run, life, error))
                return
            self._port.follow(run, index)
            player.send_status(self.dropped, now)

    def _on_request(self, payload: bytes, now: int) -> None:
        _, run, life, position = NEIGHBOURS.unpack(payload)
        player = self.player
        if player is None or run != player.run:
            self.dropped[FOREIGN] += 1
        elif life != player.life:
            self.dropped[LATE] += 1
        elif payload[0] == RESEND.tag:
            player.reports.resend(position, RESEND.unpack(payload)[4], now)
        else:
            self._add_neighbours(player, position, payload[NEIGHBOURS.size :], now)

    def _add_neighbours(self, player: Player, position: int, ranges: bytes, now: int) -> None:
        try:
            added = player.neighbours.extend(position, ranges)
        except MemoryError:
            self._leave()
            error = MemoryError("too many neighbours for this robot's heap")
            self._port.to_host(error_message(player.run, player.life, error))
            return
        if added:
            player.send_status(self.dropped, now)
        else:
            self.dropped[REPEATED] += 1

    def _on_beat(self, payload: bytes, now: int) -> None:
        _, run, number, phase, period, _, _ = beat = BEAT.unpack(payload)
        player, is_sound = self.player, phase <= OVER and period >= 1 and isfinite(period)
        if tail := payload[BEAT.size :]:
            beat += MODEL_TIME.unpack(tail)[2:] if MODEL_TIME.matches(tail) else (0, 0)
            drift, speed = beat[-2:]
            is_sound = is_sound and speed > 0 and 0 <= drift < 1 and isfinite(sum(beat))
        if not is_sound:
            self.dropped[MALFORMED] += 1
        elif player is None or run != player.run:
            self.dropped[FOREIGN] += 1
        elif number <= player.beat:
            self.dropped[REPEATED if number == player.beat else LATE] += 1
        elif phase == OVER:
            self._leave()
        else:
            player.on_beat(beat, self.dropped, now)

    def _leave(self) -> None:
        if self.player is not None:
            self._finished_run = self.player.run
        self.player = None

    def _is_busy(self, now: int) -> bool:
        return self.player is not None and now <= self.player.host_lost_at

    def _say_hello(self, now: int) -> None:
        player = self.player
        run, life = (player.run, player.life) if player is not None else (0, 0)
        hello = HELLO.pack(run, self._boot, life, self._is_busy(now))
        self._port.to_host(hello + json.dumps(self._facts()).encode())
        if player is not None:
            player.turn.expire(now)
            player.send_status(self.dropped, now)
