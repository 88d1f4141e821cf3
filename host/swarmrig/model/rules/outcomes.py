"""Every way that one turn can go, with its exact chance, found by running the rule itself.

The turn is replayed once for each path through its choices. `world.random()` gives a stand-in that
splits the path whenever the rule compares it with a number.
"""

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from types import FrameType
from typing import Any

from swarmrig.model.rules.operations import OPERATIONS
from swarmrig.model.rules.rule import Rule, blaming
from swarmrig.support.budget import PYTHON_CALL, STEPS, Budget, OverBudget
from swarmrig.support.files import cache_folder, short_digest
from swarmrig_robot.world import Memory, check_arm, check_bound, check_opinion

_STEPS = STEPS / 4  # a run waits for this before it starts
_STEPS_A_LINE = 15
_TRACE_EVERY = 32  # counting lines is slow, so one turn stands for so many
_NEGLIGIBLE = 1e-15  # ends loops that repeat until a draw succeeds
_MOST_CHOICES = 200

Chances = Sequence[float | None]  # of each arm's reward. None for a sensor, which pays any number


class Intractable(BaseException):
    """The rule's chances cannot be worked out exactly.

    This is no mistake in the rule. It is not an Exception, so that `blaming` lets it through.
    """


@dataclass(frozen=True)
class TurnOutcome:
    chance: float  # given the answers
    answers: tuple[int, ...]
    arms: tuple[int, ...]
    opinion: int | None  # None if the turn fails because it meets an undecided robot


@contextmanager
def deriving(part: str, rule: Rule, p: Chances) -> Iterator[Budget]:
    """Gives the budget for one derivation. One that ran out before is not tried again."""
    attempt = f"{version('swarmrig')}{_STEPS}{part}{rule.source}{rule.options}{rule.parameters}{p}"
    failure = cache_folder() / f"over-budget-{short_digest(attempt)}"
    too_long = Intractable("it would take too long")
    if failure.exists():
        raise too_long
    try:
        yield Budget(part, _STEPS)
    except OverBudget:
        with suppress(OSError):
            failure.parent.mkdir(parents=True, exist_ok=True)
            failure.touch()
        raise too_long from None


def outcomes(
    rule: Rule, p: Chances, opinion: int, heard: Sequence[int], budget: Budget | None = None
) -> Iterator[TurnOutcome]:
    """For a robot that holds `opinion` and whose asks are answered with any of `heard`."""
    budget = budget or Budget("one turn", _STEPS)
    scripts: list[list[int]] = [[]]
    turns = lines = 0
    with blaming(rule.path):
        while scripts:
            me, world = Memory(opinion), BranchingWorld(rule, p, heard, scripts, budget)
            try:
                if turns % _TRACE_EVERY == 0:
                    lines = _take_counting_lines(rule.module.tick(me, rule.p, world), budget)
                else:
                    budget.spend(lines * _STEPS_A_LINE)
                    _take(rule.module.tick(me, rule.p, world))
                check_opinion(me.opinion, rule.options)
                new_opinion = me.opinion
            except Exception:
                # A swarm that starts decided need never come to this. If it does, the run fails.
                if rule.traits.starts_undecided or 0 not in (opinion, *world.answers):
                    raise
                new_opinion = None
            turns += 1
            yield TurnOutcome(world.chance, tuple(world.answers), tuple(world.arms), new_opinion)


def _take(turn: Any) -> None:
    with suppress(StopIteration):
        turn.send(None)


def _take_counting_lines(turn: Any, budget: Budget) -> int:
    """Takes the turn and charges the budget for each line, since its loops may be long."""
    lines = 0

    def on_line(*_: object) -> Any:
        nonlocal lines
        lines += 1
        budget.spend(_STEPS_A_LINE)
        return on_line

    def on_call(frame: FrameType, *_: object) -> Any:
        return None if frame.f_globals is globals() else on_line

    earlier = sys.gettrace()
    sys.settrace(on_call)
    try:
        _take(turn)
    finally:
        sys.settrace(earlier)
    return lines


class BranchingWorld:
    """A world that follows one script of choices, and notes the choices not taken."""

    def __init__(
        self, rule: Rule, p: Chances, heard: Sequence[int], scripts: list[list[int]], budget: Budget
    ) -> None:
        self.chance = 1.0
        self.answers: list[int] = []
        self.arms: list[int] = []
        self._scripts, self._script, self._step = scripts, scripts.pop(), 0
        self._p, self._heard, self._options, self._budget = p, heard, rule.options, budget
        budget.spend(10 * PYTHON_CALL)

    def choose(self, chances: Sequence[float]) -> int:
        self._budget.spend(3 * PYTHON_CALL + len(chances) // 4)
        if self._step == len(self._script):
            if self._step > _MOST_CHOICES or len(chances) > 10_000:
                raise Intractable("one turn can go too many ways")
            likely = [n for n, chance in enumerate(chances) if self.chance * chance > _NEGLIGIBLE]
            first, *others = likely or [max(range(len(chances)), key=chances.__getitem__)]
            self._budget.spend(len(others) * (PYTHON_CALL + self._step))
            self._scripts += [[*self._script, other] for other in others]
            self._script.append(first)
        choice = self._script[self._step]
        self._step += 1
        self.chance *= chances[choice]
        return choice

    def random(self) -> "_Draw":
        return _Draw(self, [0.0, 1.0], 1.0, 0.0)

    def below(self, bound: int) -> int:
        check_bound(bound)
        return self.choose([1 / bound] * min(bound, 10_001))

    async def ask(self) -> int:
        self.answers.append(self._heard[self.choose([1.0] * len(self._heard))])
        return self.answers[-1]

    def __getattr__(self, name: str) -> Any:
        """Stands for each operation that is not well mixed."""
        if name not in OPERATIONS or OPERATIONS[name].is_well_mixed:
            raise AttributeError(name)
        raise Intractable(f"it calls world.{name}, which is not the same for every robot and turn")

    async def pull(self, arm: int) -> Any:
        check_arm(arm, self._options)
        self.arms.append(arm)
        if (chance := self._p[arm - 1]) is not None:
            return float(self.choose([1 - chance, chance]))
        return (0.0, 1.0, _Sensed(self, [], 1.0, 0.0))[self.choose([1 / 3] * 3)]


class _Draw:
    """scale * u + shift, where u is uniform on a `span` that each comparison narrows."""

    def __init__(
        self, world: BranchingWorld, span: list[float], scale: float, shift: float
    ) -> None:
        self._world, self._span, self._scale, self._shift = world, span, scale, shift

    def __lt__(self, other: float) -> bool:
        low, high = self._span
        cut = min(max((float(other) - self._shift) / self._scale, low), high)
        below = (cut - low) / (high - low)
        is_above = self._world.choose([below, 1 - below])
        self._span[:] = (cut, high) if is_above else (low, cut)
        return bool(is_above) == (self._scale < 0)

    def __gt__(self, other: float) -> bool:
        return bool(-self < -float(other))

    def __le__(self, other: float) -> bool:
        return not self > other

    def __ge__(self, other: float) -> bool:
        return not self < other

    def __floor__(self) -> int:
        whole = math.floor(min(self._scale * end + self._shift for end in self._span))
        while self >= whole + 1:
            whole += 1
        return whole

    def __int__(self) -> int:
        return math.floor(self) if self >= 0 else -math.floor(-self)

    def _moved(self, scale: float, shift: float) -> Any:
        """A plain float if the draw no longer matters, since a draw equals no number."""
        if scale == 0 or not math.isfinite(scale + shift):
            return scale + shift
        return _Draw(self._world, self._span, scale, shift)

    def __mul__(self, other: float) -> Any:
        factor = float(other)
        if not math.isfinite(factor):
            self._give_up()
        return self._moved(self._scale * factor, self._shift * factor)

    def __add__(self, other: float) -> Any:
        return self._moved(self._scale, self._shift + float(other))

    def __neg__(self) -> Any:
        return self * -1

    def __sub__(self, other: float) -> Any:
        return self + -float(other)

    def __rsub__(self, other: float) -> Any:
        return -self + other

    def __truediv__(self, other: float) -> Any:
        return self * (1 / float(other))

    def _give_up(self, *_: object) -> float:
        raise Intractable("it does more with world.random() than scale it and compare it")

    __rmul__, __radd__ = __mul__, __add__
    __float__ = __pow__ = __rpow__ = __rtruediv__ = __abs__ = __round__ = _give_up
    __mod__ = __floordiv__ = __ceil__ = __trunc__ = __divmod__ = __pos__ = _give_up
    __rmod__ = __rfloordiv__ = __rdivmod__ = _give_up


class _Sensed(_Draw):
    """Any other reward from a sensor. Each comparison with it may go either way."""

    def __lt__(self, other: object) -> bool:
        return bool(self._world.choose([0.5, 0.5]))

    __gt__ = __le__ = __ge__ = __eq__ = __ne__ = __lt__
    __floor__ = __int__ = _moved = _Draw._give_up  # type: ignore[assignment]
