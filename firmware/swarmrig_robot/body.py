"""Runs the user's hooks beside the gossip: `show(opinion)`, `act(arm)` and `reward(arm)`."""

from swarmrig_protocol.messages import PULL, REWARD
from swarmrig_robot.player import NEVER, Player
from swarmrig_robot.robot import Robot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

HOOKS = ("show", "act", "reward", "stop")

_BLINKS = 24
_BLINK_US = 200_000


class Body:
    """`send` carries a message to the host."""

    def __init__(self, module: "Any", robot: Robot, send: "Callable[[bytes], None]") -> None:
        self.hooks = [name for name in HOOKS if hasattr(module, name)]
        self._module, self._robot, self._send = module, robot, send
        self._has_work = "act" in self.hooks or "reward" in self.hooks
        self._shown = -1
        self._blinks = 0
        self._blink_due = self._action_due = NEVER
        self._action: Any = None

    def takes_over(self, payload: bytes) -> bool:
        """A pull waits for the action, and never reaches the host if there is a sensor."""
        player = self._robot.player
        if player is None or not PULL.matches(payload) or not self._has_work:
            return False
        if self._action is not None:  # left over from a run that has ended
            self._action.close()
        player.deadline = NEVER
        self._action, self._action_due = self._carry_out(player, payload), 0
        return True

    def blink(self, now: int) -> None:
        self._blinks, self._blink_due = _BLINKS, now

    def step(self, now: int) -> int:
        """Returns when it next has something to do."""
        player = self._robot.player
        try:
            if now >= self._action_due:
                self._advance(now)
            if now >= self._blink_due:
                self._blinks -= 1
                self._blink_due = now + _BLINK_US if self._blinks else NEVER
            self._show(self._blinks % 2 if self._blinks else player.opinion if player else 0)
        except Exception as error:
            print("swarmrig: the body failed:", repr(error))
            if player is not None:
                player.fail(error, now)
        return min(self._action_due, self._blink_due)

    def _show(self, opinion: int) -> None:
        if opinion != self._shown and "show" in self.hooks:
            self._shown = opinion
            self._module.show(opinion)

    def _advance(self, now: int) -> None:
        action, self._action, self._action_due = self._action, None, NEVER
        try:
            wait_ms = next(action)
        except StopIteration as stop:
            self._finish(now, *stop.value)
        else:
            self._action, self._action_due = action, now + int(1000 * (wait_ms or 0))

    def _carry_out(self, player: Player, pull: bytes) -> "Any":
        arm = PULL.unpack(pull)[4]
        steps: Any = self._module.act(arm) if "act" in self.hooks else None
        if hasattr(steps, "send"):  # it yields
            yield from steps
        return player, pull, float(self._module.reward(arm)) if "reward" in self.hooks else None

    def _finish(self, now: int, player: Player, pull: bytes, reward: "float | None") -> None:
        if player is not self._robot.player or player.turn is None:
            return
        player.deadline = now + player.timeout
        if reward is None:
            self._send(pull)
        else:
            _, run, life, request, _ = PULL.unpack(pull)
            self._robot.on_host(REWARD.pack(run, life, request, reward), now)
