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
    HOLD,
    LATE,
    MALFORMED,
    MAX_COUNT,
    NEIGHBOURS,
    OVER,
    REBOOT,
    REPEATED,
    RESEND,
    REWARD,
    RUN,
    SETUP,
    STATUS,
    is_kind,
)
from swarmrig_robot.player import NEVER, Player, fault_message
from swarmrig_robot.port import Port
from swarmrig_robot.rules import load_rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Looked up once, because every turn needs them
_unpack_ask, _unpack_answer, _unpack_reward = ASK.unpack, ANSWER.unpack, REWARD.unpack
_pack_answer = ANSWER.pack_tagged


class Robot:
    """`boot` must differ from one start to the next; `facts` describe the robot in its HELLO."""

    def __init__(
        self,
        boot: int,
        port: Port,
        facts: "Callable[[], dict[str, Any]]" = dict,
        rules: "Callable[[str], Any]" = load_rule,
    ) -> None:
        self.player: Player | None = None
        self.online = False
        self.dropped = [0, 0, 0, 0]
        self._boot = boot
        self._port = port
        self._facts = facts
        self._rules = rules
        self._finished_run = 0
        self._phase = HOLD
        self._beat = 0
        self._heard = 0
        self._last_ask = b""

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
        """Takes one wake if it is due, and returns the time of the next."""
        player = self.player
        if player is None:
            return NEVER
        if player.due <= now:
            player.wake(now, self.online and now - self._heard <= player.patience)
        return player.due

    def is_running(self, now: int) -> bool:
        return self._phase == RUN and self._is_busy(now)

    def abandon_turn(self, now: int) -> None:
        """Its action was cut short. The STATUS is for a host that is waiting to end the run."""
        player = self.player
        if player is not None and player.turn is not None:
            player.deadline = now - 1
            player.expire(now)
            self._send_status(player, now)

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
                opinion = player.lie(player.lies) if player.lies else player.opinion
                answer = _pack_answer(ANSWER.tag, run, life, request, player.index, opinion)
                self._port.to_peer(asker, answer)
        elif size == ANSWER.size and payload[0] == ANSWER.tag:
            _, run, life, request, answerer, opinion = _unpack_answer(payload)
            if player is None or not player.awaits(run, life, request, now):
                self._drop_reply(run, life, request, now)
            elif player.pulling or answerer != player.asked or opinion > player.options:
                self.dropped[MALFORMED] += 1
            else:
                player.answer = opinion
                player.step(opinion, now)
        else:
            self.dropped[MALFORMED] += 1

    def on_host(self, payload: bytes, now: int) -> None:
        """A message from the host, to this robot or to all."""
        player = self.player
        if len(payload) == REWARD.size and payload[0] == REWARD.tag:
            _, run, life, request, reward = _unpack_reward(payload)
            if player is None or not player.awaits(run, life, request, now):
                self._drop_reply(run, life, request, now)
            elif not player.pulling or not isfinite(reward):
                self.dropped[MALFORMED] += 1
            else:
                player.reward = reward
                player.step(reward, now)
        elif BEAT.matches(payload):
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
        player.expire(now)
        is_late = life != player.life or request == player.abandoned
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
            self._send_status(player, now)
        elif player is not None and run != player.run and self._is_busy(now):
            self.dropped[FOREIGN] += 1
        else:
            self._leave()
            self.dropped = [0, 0, 0, 0]
            try:
                self.player = player = Player(payload, self._port, self._rules)
            except Exception as error:
                self._port.to_host(fault_message(run, life, error))
                return
            self._heard = now
            self._port.follow(run, index)
            self._send_status(player, now)

    def _on_request(self, payload: bytes, now: int) -> None:
        _, run, life, position = NEIGHBOURS.unpack(payload)
        player = self.player
        if player is None or run != player.run:
            self.dropped[FOREIGN] += 1
        elif life != player.life:
            self.dropped[LATE] += 1
        elif payload[0] == RESEND.tag:
            player.resend(position, RESEND.unpack(payload)[4], now)
        else:
            self._add_neighbours(player, position, payload[NEIGHBOURS.size :], now)

    def _add_neighbours(self, player: Player, position: int, ranges: bytes, now: int) -> None:
        try:
            added = player.neighbours.extend(position, ranges)
        except MemoryError:
            self._leave()
            error = MemoryError("too many neighbours for this robot's heap")
            self._port.to_host(fault_message(player.run, player.life, error))
            return
        if added:
            self._send_status(player, now)
        else:
            self.dropped[REPEATED] += 1

    def _on_beat(self, payload: bytes, now: int) -> None:
        _, run, number, phase, period, delay, timeout = BEAT.unpack(payload)
        player = self.player
        if phase > OVER or period < 1 or not isfinite(period):
            self.dropped[MALFORMED] += 1
        elif player is None or run != player.run:
            self.dropped[FOREIGN] += 1
        elif number <= self._beat:
            self.dropped[REPEATED if number == self._beat else LATE] += 1
        elif phase == OVER:
            self._leave()
        else:
            self._beat, self._heard = number, now
            if player.neighbours.missing:
                return
            player.timeout = timeout
            player.expire(now)
            was_running, self._phase = self._phase == RUN, phase
            if phase == RUN:
                player.set_period(period, now if was_running else now + delay)
            else:
                player.set_period(0, now)
            # Reports are heartbeat enough for a robot that wakes often.
            if now - player.spoke > player.patience // 4 or (was_running and phase == HOLD):
                self._send_status(player, now)

    def _leave(self) -> None:
        if self.player is not None:
            self._finished_run = self.player.run
        self.player = None
        self._phase = HOLD
        self._beat = 0

    def _is_busy(self, now: int) -> bool:
        return self.player is not None and now - self._heard <= self.player.patience

    def _say_hello(self, now: int) -> None:
        player = self.player
        run, life = (player.run, player.life) if player is not None else (0, 0)
        hello = HELLO.pack(run, self._boot, life, self._is_busy(now))
        self._port.to_host(hello + json.dumps(self._facts()).encode())
        if player is not None:
            player.expire(now)
            self._send_status(player, now)

    def _send_status(self, player: Player, now: int) -> None:
        """A first STATUS tells the host that this robot is ready, so none goes out before."""
        if player.neighbours.missing:
            return
        player.spoke = now
        settled = self._beat if player.turn is None else 0
        counts = [min(count, MAX_COUNT) for count in [player.missed] + self.dropped]
        self._port.to_host(
            STATUS.pack(
                player.run,
                player.life,
                player.reports & MAX_COUNT,
                settled,
                player.opinion,
                *counts,
            )
        )
