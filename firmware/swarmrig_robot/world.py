"""All that a rule can see and do: `tick(me, p, world)`."""

from swarmrig_robot.stream import Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator
    from typing import Any

try:
    from types import coroutine
except ImportError:  # MicroPython awaits any generator

    def coroutine(function: "Any") -> "Any":  # type: ignore[no-redef]
        return function


# What a turn yields to ask any neighbour; -1 - n asks its nth, and an arm's number pulls that arm.
ASKING = 0

MOST_STEPS = 10_000  # asks and pulls in one turn
ENDLESS = "this turn never ends"

_WHOLE = (int, bool)  # on MicroPython, a bool is no int


class Memory:
    """What a robot remembers. `start` adds any further fields; neighbours see only `opinion`."""

    def __init__(self, opinion: int) -> None:
        self.opinion = opinion

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: Any) -> None: ...


class Parameters:
    """The rule's parameters by name, and `options`, which is K."""

    def __init__(self, options: int, values: "dict[str, Any]") -> None:
        self.options = options
        for name, value in values.items():
            setattr(self, name, value)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class World:
    def __init__(self, stream: Stream, options: int, place: "Any") -> None:
        """`place` has the robot's `index`, the swarm's size as `robots`, `degree` and `time()`."""
        self._place = place
        self.random: Callable[[], float] = stream.random
        self._below = stream.below
        self._options = options

    def below(self, bound: int) -> int:
        """A uniform integer in 0..bound-1."""
        check_bound(bound)
        return self._below(bound)

    def number(self) -> int:
        """This robot's own, from 0."""
        return int(self._place.index)

    def swarm_size(self) -> int:
        return int(self._place.robots)

    def degree(self) -> int:
        """How many neighbours this robot has."""
        return int(self._place.degree)

    def time(self) -> float:
        """The model time at this turn's wake, as the host keeps it."""
        return float(self._place.time())

    @coroutine
    def ask_neighbour(self, which: int) -> "Generator[int, int, int]":
        """The present opinion of one neighbour, numbered from 0 to degree - 1."""
        if not isinstance(which, _WHOLE) or not 0 <= which < self._place.degree:
            raise ValueError(f"world.ask_neighbour needs 0 to world.degree() - 1, not {which}")
        return (yield -1 - which)

    @coroutine
    def ask(self) -> "Generator[int, int, int]":
        """The present opinion of a uniform neighbour; 0 for a robot that has none."""
        return (yield ASKING)

    @coroutine
    def pull(self, arm: int) -> "Generator[int, float, float]":
        """The reward for one pull of an arm in 1..K."""
        if type(arm) is not int or not 0 < arm <= self._options:  # spares most turns a call
            check_arm(arm, self._options)
        return (yield arm)

    measure = pull  # of an option's quality; the host knows which the experiment gives


def first_memory(rule: "Any", opinion: int, parameters: Parameters) -> Memory:
    me = Memory(opinion)
    if hasattr(rule, "start"):
        rule.start(me, parameters)
        # A list may be one of the module's, which other robots and later runs would then share.
        for name, value in list(me.__dict__.items()):
            if isinstance(value, list):
                setattr(me, name, value[:])
    return me


def check_bound(bound: object) -> None:
    if not isinstance(bound, _WHOLE) or not 0 < bound < 1 << 30:
        raise ValueError(f"world.below needs a whole number from 1 to 2**30 - 1, not {bound}")


def check_arm(arm: object, options: int) -> None:
    if not isinstance(arm, _WHOLE) or not 0 < arm <= options:
        raise ValueError(f"world.pull needs an arm from 1 to {options}, not {arm}")


def check_opinion(opinion: object, options: int) -> None:
    if not isinstance(opinion, _WHOLE) or not 0 <= opinion <= options:
        raise ValueError(f"me.opinion must be a whole number from 0 to {options}, not {opinion}")
