"""The user's hooks: `show(opinion)`, `act(arm)`, `reward(arm)` and `stop()`."""

from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HOOKS = ("show", "act", "reward", "stop")


class Body:
    """Calls the hooks of `module`, and keeps track of whether they may have left a motor on."""

    def __init__(self, module: "Any") -> None:
        self.hooks = [name for name in HOOKS if _is_hook(getattr(module, name, None))]
        self.has_acted = False
        self.needs_reset = False  # its motors may be on, and no hook can turn them off
        self._module = module
        self._shown = -1
        self._is_acting = False
        self._steps: Any = None

    def show(self, opinion: int) -> None:
        if opinion != self._shown and "show" in self.hooks:
            self._shown = opinion
            self._module.show(opinion)

    def advance(self, arm: int) -> int | None:
        """Begins or continues the action. Returns microseconds to wait, or None at its end."""
        if not self._is_acting and "act" in self.hooks:
            self._is_acting = self.has_acted = True
            steps = self._module.act(arm)
            self._steps = steps if hasattr(steps, "send") else None
        if self._steps is not None:
            for wait_ms in self._steps:
                return int(1000 * float(wait_ms or 0))
        return None

    def finish(self, arm: int) -> float | None:
        """After the action. Returns the sensor's reward, if there is a sensor."""
        reward = float(self._module.reward(arm)) if "reward" in self.hooks else None
        self._is_acting, self._steps = False, None
        # The rule must see what the record holds, which is single precision.
        return None if reward is None else array("f", [reward])[0]

    def stop(self) -> None:
        """Ends the action, so that its `finally` runs, and calls `stop` even if that fails."""
        steps, self._steps = self._steps, None
        if self._is_acting:
            self._is_acting, self.needs_reset = False, True
        try:
            if steps is not None:
                steps.close()
        finally:
            if "stop" in self.hooks:
                self.needs_reset = True  # unless the hook returns
                if hasattr(self._module.stop(), "send"):
                    raise TypeError("stop() must not yield")
                self.needs_reset = False


def _is_hook(thing: object) -> bool:
    """A Pin or a Signal can be called too, but a switch that is named `stop` stops nothing."""
    return callable(thing) and not hasattr(thing, "value")
