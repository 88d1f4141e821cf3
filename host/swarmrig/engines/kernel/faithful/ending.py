"""What must hold when a turn ends. Each check names the line that last set the field."""

from typing import Any

from swarmrig.engines.kernel.faithful.dispatch import compiled
from swarmrig.engines.kernel.faithful.lines import blame
from swarmrig.engines.kernel.faithful.lists import refill
from swarmrig.engines.kernel.faithful.memory import fits, load

_SHARED = "two fields of `me` would be one list. Store a copy, made with list(...)"


@compiled
def check_opinion(opinion: int, options: int, line: int) -> None:
    if not 0 <= opinion <= options:
        blame(line)
        raise ValueError("me.opinion must be a whole number from 0 to p.options")


@compiled
def checked_wait(wait: float, line: int) -> Any:
    """Gives `me.wait` as a plain float, since the clock cannot read a packed whole number."""
    mean = load(wait).real
    if not 0 < mean < 1e9:
        blame(line)
        raise ValueError("me.wait must be above 0 and below 1e9")
    return mean


@compiled
def put_back(array: Any, lists: Any, which: int, line: int) -> None:
    """Copies one of `Me.lists` to its place in the record."""
    values = lists[which]
    for other in range(len(lists)):
        if other != which and lists[other] is values:
            blame(line)
            raise ValueError(_SHARED)
    will_fit = len(values) == len(array)
    for value in values:
        will_fit &= fits(array[0], value)
    if not will_fit:
        blame(line)  # for the error that `refill` raises
    refill(array, values)
