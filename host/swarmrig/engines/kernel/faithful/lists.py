"""Indices, slices, the methods of lists, and the built-in functions that take sequences."""

from functools import cache
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from swarmrig.engines.kernel.faithful import numbers
from swarmrig.engines.kernel.faithful.dispatch import by_type, compiled, refusal
from swarmrig.engines.kernel.faithful.memory import load, stored
from swarmrig.engines.kernel.faithful.numbers import EQUAL, UNORDERED, Number, as_whole, number
from swarmrig.engines.kernel.faithful.values import (
    MOST_ITEMS,
    add,
    compare,
    compare_items,
    extend,
    is_list,
    is_tuple,
    iterable,
    replace_all,
    resizable,
    sequence,
    to_list,
    truth,
    writable,
)

RESIZED = "a list in `me` must end each turn as long as `start` made it"
_LONGEST_RANGE = 2**62 - 1


@compiled
def _place(length: int, index: Number) -> Any:
    place = as_whole(index)
    if not -length <= place < length:
        raise IndexError("list index out of range")
    return place + length if place < 0 else place


@compiled
def item(values: Any, index: Number) -> Any:
    return load(sequence(values)[_place(len(sequence(values)), index)])


@intrinsic(prefer_literal=True)
def alike_at(_: Any, values: Any, place: Any) -> Any:
    """`item` cannot index a tuple of mixed types. This fills one with the item at `place`."""
    index = place.literal_value
    is_mixed = isinstance(values, types.Tuple) and -len(values) <= index < len(values)
    result = types.UniTuple(values[index], len(values)) if is_mixed else values

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        made = arguments[0]
        if is_mixed:
            wanted = builder.extract_value(made, index % len(values))
            made = context.make_tuple(builder, result, [wanted] * len(values))
        context.nrt.incref(builder, result, made)
        return made

    return result(values, place), generate


@by_type
def _put(values: Any, place: Any, value: Any) -> Any:
    def in_array(values: Any, place: int, value: Any) -> None:
        values[place] = stored(values[place], value)

    def in_list(values: Any, place: int, value: Any) -> None:
        values[place] = value

    return in_array if isinstance(values, types.Array) else in_list


@compiled
def set_item(values: Any, index: Number, value: Any) -> None:
    _put(writable(values), _place(len(writable(values)), index), value)


@compiled
def refill(array: Any, values: Any) -> None:
    if len(values) != len(array):
        raise ValueError(RESIZED)
    for place in range(len(array)):
        array[place] = stored(array[place], values[place])


@by_type
def part(values: Any, cut: Any) -> Any:
    def copy_of_part(values: Any, cut: slice) -> Any:
        start, stop, step = cut.indices(len(sequence(values)))
        return [load(sequence(values)[place]) for place in range(start, stop, step)]

    if not is_list(values):
        raise refusal("a slice needs a list, or a tuple and bounds that are written out")
    return copy_of_part


@cache
def fixed_part(start: int | None, stop: int | None, step: int | None) -> Any:
    """A slice with constant bounds. It suits a tuple too, whose length numba must know ahead."""

    def choose(kind: Any) -> Any:
        if is_tuple(kind) and step != 0:
            return lambda values: sequence(values)[start:stop:step]
        return lambda values: part(values, slice(start, stop, step))

    return by_type(choose)


@compiled
def set_part(values: Any, cut: slice, new: Any) -> None:
    own, given = writable(values), to_list(new)
    start, stop, step = cut.indices(len(own))
    if len(given) == len(range(start, stop, step)):
        for rank in range(len(given)):
            _put(own, start + rank * step, given[rank])
    elif step == 1:
        _splice(own, start, max(start, stop), given)
    else:
        raise ValueError("a slice with a step needs a list of its own length")


@by_type
def _splice(values: Any, start: Any, stop: Any, new: Any) -> Any:
    def in_array(values: Any, start: int, stop: int, new: Any) -> None:
        raise ValueError(RESIZED)

    def in_list(values: Any, start: int, stop: int, new: Any) -> None:
        before, after = part(values, slice(0, start)), part(values, slice(stop, None))
        replace_all(values, add(add(before, new), after))

    return in_array if isinstance(values, types.Array) else in_list


@compiled
def delete_part(values: Any, cut: slice) -> None:
    start, stop, step = cut.indices(len(resizable(values)))
    old, gone = to_list(values), range(start, stop, step)
    replace_all(values, [old[place] for place in range(len(old)) if place not in gone])


@compiled
def unpacked(values: Any, count: int) -> Any:
    """For `a, b = values`, after which each is taken by a constant index."""
    if len(sequence(values)) != count:
        raise ValueError("the number of values differs from the number of names")
    return sequence(values)


@compiled
def make_range(start: Number, stop: Number, step: Number) -> Any:
    first, end, stride = as_whole(start), as_whole(stop), as_whole(step)
    if max(first, end, stride) > _LONGEST_RANGE or min(first, end, stride) < -_LONGEST_RANGE:
        raise OverflowError(numbers.TOO_LARGE)
    return range(first, end, stride)


@compiled
def find(values: Any, wanted: Any) -> Any:
    """The first place that holds it, or -1."""
    for place, value in enumerate(iterable(values)):
        if compare_items(load(value), wanted, False) == EQUAL:
            return place
    return -1


@compiled
def is_in(wanted: Any, values: Any) -> Any:
    return find(values, wanted) >= 0


@compiled
def index(values: Any, wanted: Any) -> Any:
    place = find(values, wanted)
    if place < 0:
        raise ValueError("the value is not in the list")
    return number(place)


@compiled
def index_between(values: Any, wanted: Any, start: Number, stop: Number) -> Any:
    first, end, _ = slice(as_whole(start), as_whole(stop)).indices(len(sequence(values)))
    return number(first + as_whole(index(part(values, slice(first, end)), wanted)))


@compiled
def count(values: Any, wanted: Any) -> Any:
    found = 0
    for value in sequence(values):
        found += compare_items(load(value), wanted, False) == EQUAL
    return number(found)


@compiled
def count_distinct(values: Any) -> Any:
    """The length of a set, whose order differs between runtimes and so has no other use."""
    found = 0
    for place in range(len(values)):
        found += find(values, load(values[place])) == place
    return number(found)


@compiled
def pop(values: Any, index: Number) -> Any:
    own = resizable(values)
    place = _place(len(own), index)
    taken = own[place]
    for later in range(place + 1, len(own)):
        own[later - 1] = own[later]
    own.pop()
    return taken


@compiled
def insert(values: Any, index: Number, value: Any) -> None:
    place = as_whole(index)
    set_part(values, slice(place, place), [value])


@compiled
def remove(values: Any, wanted: Any) -> None:
    pop(values, index(values, wanted))


@compiled
def backwards(values: Any) -> Any:
    return part(to_list(sequence(values)), slice(None, None, -1))


@compiled
def places_backwards(values: Any) -> Any:
    return range(len(values) - 1, -1, -1)


@compiled
def total(values: Any, start: Any) -> Any:
    for value in iterable(values):
        start = add(start, load(value))
    return start


@compiled
def holds(values: Any, wanted: bool) -> bool:
    """For `any` and `all`: whether the truth of some value is `wanted`."""
    for value in iterable(values):  # noqa: SIM110 (numba compiles no generator here)
        if truth(load(value)) == wanted:
            return True
    return False


@compiled
def better(best: Any, other: Any, order: int) -> Any:
    """For min and max, which keep the first of equal values."""
    return other if compare(other, best, True) == order else best


@compiled
def best_of(values: Any, keys: Any, order: int) -> Any:
    if len(values) == 0:
        raise ValueError("min and max need at least one value")
    best = 0
    for place in range(1, len(keys)):
        if compare(load(keys[place]), load(keys[best]), True) == order:
            best = place
    return load(values[best])


@by_type
def indexable(values: Any) -> Any:
    if is_list(values):
        return lambda values: sequence(values)
    return lambda values: to_list(values)


@compiled
def in_order(values: Any, keys: Any, order: int) -> Any:
    """A stable sort, which merges runs that double in length."""
    size, width = len(values), 1
    places, merged = np.arange(size), np.arange(size)
    while width < size:
        for first in range(0, size, 2 * width):
            middle, end = min(first + width, size), min(first + 2 * width, size)
            left, right = first, middle
            for rank in range(first, end):
                takes_right = left == middle
                if left < middle and right < end:
                    found = compare(load(keys[places[right]]), load(keys[places[left]]), True)
                    if found == UNORDERED:
                        raise ValueError("a list with a NaN has no order")
                    takes_right = found == order
                merged[rank] = places[right if takes_right else left]
                left, right = left + (not takes_right), right + takes_right
        places, merged, width = merged, places, 2 * width
    return [load(values[place]) for place in places]


# By the method's name and the number of its arguments. `append` and `sort` are rewritten apart.
METHODS = {
    ("index", 1): index,
    ("index", 2): compiled(
        lambda values, wanted, start: index_between(values, wanted, start, number(MOST_ITEMS))
    ),
    ("index", 3): index_between,
    ("count", 1): count,
    ("copy", 0): compiled(lambda values: part(values, slice(None, None))),
    ("extend", 1): extend,
    ("insert", 2): insert,
    ("remove", 1): remove,
    ("pop", 0): compiled(lambda values: pop(values, number(-1))),
    ("pop", 1): pop,
    ("clear", 0): compiled(lambda values: delete_part(values, slice(None, None))),
    ("reverse", 0): compiled(lambda values: set_part(values, slice(None, None), backwards(values))),
}
