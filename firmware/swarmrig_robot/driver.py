"""Moves the body for each pull, beside the gossip, and stops it whenever the run has lost it."""

from math import isfinite

from swarmrig_protocol.messages import BLINK, COMMAND, HALT, MAX_SIZE, PERMIT, STOP
from swarmrig_robot.body import Body
from swarmrig_robot.clock import NEVER
from swarmrig_robot.permit import RENEW_US, Permit
from swarmrig_robot.player import Player
from swarmrig_robot.robot import Robot
from swarmrig_robot.turn import Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_BLINKS = 24
_BLINK_US = 200_000


class Driver:
    """`send` carries a message to the host, and `now` reads the robot's clock."""

    def __init__(
        self, body: Body, robot: Robot, send: "Callable[[bytes], None]", now: "Callable[[], int]"
    ) -> None:
        self._body, self._robot, self._send, self._now = body, robot, send, now
        if "act" in body.hooks or "reward" in body.hooks:
            robot.take_rewards_from(self._on_pull)
        self._can_move = "act" in body.hooks or "stop" in body.hooks
        self._permit = Permit()
        self._player: Player | None = None
        # The turn's `abandoned` and `errors` when the body last stopped. A change calls for a stop.
        self._abandoned = self._errors = 0
        self._halted_run = 0
        self._request: int | None = None  # the pull whose action awaits a permit, or is under way
        self._step_due = NEVER  # of the action under way
        self._excused_until = 0  # a permit does not lapse before this
        self._blinks, self._blink_due = 0, NEVER

    def on_order(self, payload: bytes) -> bool:
        """Sees what the host sends to this robot. Returns whether it was for the body."""
        if PERMIT.matches(payload):
            _, run, life, stamp = PERMIT.unpack(payload)
            if self._player and run == self._player.run and life == self._player.life:
                self._permit.grant(stamp, self._now())
        elif payload == COMMAND.pack(0, STOP):
            self.stop()
        elif payload == COMMAND.pack(0, BLINK):
            self._blinks, self._blink_due = _BLINKS, self._now()
        else:
            return False
        return True

    def stop(self) -> str:
        """Stops the body until the host permits it again. Returns what went wrong, if anything."""
        trouble = ""
        try:
            self._body.stop()
        except Exception as error:
            trouble = self._report(error)
        self._permit.revoke(self._now())
        if self._step_due != NEVER and self._player is self._robot.player:
            self._robot.abandon_turn(self._now())
        self._request, self._step_due = None, NEVER
        if self._player:
            self._abandoned, self._errors = self._player.turn.abandoned, self._player.turn.errors
        return trouble

    def halt(self) -> None:
        """Stops the body for the rest of this run, and confirms it."""
        trouble = self.stop()
        self._halted_run = self._robot.player.run if self._robot.player else 0
        if self._body.has_acted and "stop" not in self._body.hooks:
            self._body.needs_reset = True
        self._confirm_halt(trouble)

    def step(self) -> int:
        """Returns when it next has something to do."""
        due = NEVER
        try:
            self._stop_if_due()
            if self._can_move:
                due = self._renew_permit()
            if self._request is not None and self._player:
                due = min(due, self._act(self._player, self._request))
            self._show()
        except Exception as error:
            self._report(error)
            self.stop()
        return min(due, self._blink_due)

    def _on_pull(self, turn: Turn, now: int) -> None:
        """The turn's source of rewards. The action begins in `step`, once there is a permit."""
        self._request = turn.request
        if not self._permit.until:
            self._permit.ask_at_once()

    def _stop_if_due(self) -> None:
        player, until = self._robot.player, self._permit.until
        if player is not self._player:
            if self._player is not None:
                self.stop()
            self._player, self._abandoned, self._errors = player, 0, 0
        has_lapsed = until and self._now() >= max(until, self._excused_until)
        if has_lapsed or (player is not None and player.turn.errors != self._errors):
            self.stop()
        elif player is not None and player.turn.abandoned != self._abandoned:
            self._abandoned = player.turn.abandoned
            self._body.stop()  # the host is still there, and the next turn may have begun

    def _renew_permit(self) -> int:
        permit, player, now = self._permit, self._player, self._now()
        lapses = max(permit.until, self._excused_until) if permit.until else NEVER
        if player is None or not player.is_running or now > player.host_lost_at:
            return lapses
        if now >= permit.ask_due:
            request = permit.request(player.run, player.life, now)
            if player.run == self._halted_run:  # the run's host has not heard yet
                self._confirm_halt("")
            else:
                self._send(request)
        return min(lapses, permit.ask_due)

    def _act(self, player: Player, request: int) -> int:
        turn, began = player.turn, self._now()
        if not turn.awaits(player.run, player.life, request, began):
            self._request = None  # it has waited in vain for a permit
            return NEVER
        if "act" in self._body.hooks and began >= self._permit.until:
            return NEVER
        if began < self._step_due < NEVER:
            return self._step_due
        turn.lift_deadline()
        self._step_due = began
        wait = self._body.advance(turn.arm)
        reward = self._body.finish(turn.arm) if wait is None else None
        now = self._now()
        # No permit can come in while a hook blocks, so the host gets time to catch up.
        self._excused_until = now + min(now - began, RENEW_US)
        if wait is not None:
            self._step_due = min(now + wait, NEVER - 1)
            return self._step_due
        self._request, self._step_due = None, NEVER
        if reward is None:
            turn.pull_from_host(now)
        elif isfinite(reward):
            turn.resume(reward, now)
        else:  # a sensor that gives no number costs the turn, and not the run
            self._robot.abandon_turn(now)
        return now  # the turn may have gone on to another pull

    def _show(self) -> None:
        now = self._now()
        if now >= self._blink_due:
            self._blinks -= 1
            self._blink_due = now + _BLINK_US if self._blinks else NEVER
        if self._blinks:
            self._body.show(self._blinks % 2)
        else:
            self._body.show(self._player.turn.opinion if self._player else 0)

    def _report(self, error: Exception) -> str:
        print("swarmrig: the body failed:", repr(error))
        if self._robot.player is not None:
            self._robot.player.turn.fail(error, self._now())
        return repr(error)

    def _confirm_halt(self, trouble: str) -> None:
        self._send((COMMAND.pack(self._halted_run, HALT) + trouble.encode())[:MAX_SIZE])
