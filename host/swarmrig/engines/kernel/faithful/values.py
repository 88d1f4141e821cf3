"""The operations that take more than numbers: truth, comparison, `+` and `*`, and sequences.

A list is numba's own list of Numbers, or an array: in a robot's record, or a constant of the file.
"""

import math
from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic

from swarmrig.engines.kernel.faithful import dispatch, numbers
from swarmrig.engines.kernel.faithful.dispatch import by_type, compiled, refusal, unless_none
from swarmrig.engines.kernel.faithful.memory import load
from swarmrig.engines.kernel.faithful.numbers import EQUAL, GREATER, LESS, UNORDERED, is_number

MOST_ITEMS = 10_000_000
TOO_LONG = f"a list can hold {MOST_ITEMS:,} values"


def is_list(kind: Any) -> bool:
    return isinstance(unless_none(kind), types.List | types.Array)


def is_tuple(kind: Any) -> bool:
    return isinstance(unless_none(kind), types.BaseAnonymousTuple)


def _are_alike(left: Any, right: Any) -> bool:
    return (is_list(left) and is_list(right)) or (is_tuple(left) and is_tuple(right))


@by_type
def is_none(kind: Any) -> Any:
    """A function, because numba's own test prunes branches by an argument's first type."""
    return lambda value: value is None


def _narrowing(accepts: Callable[[Any], bool], reason: str) -> Any:
    """Makes a function that refuses other types, and raises TypeError for a value of None."""

    @intrinsic
    def narrow(_: Any, kind: Any) -> Any:
        inner = unless_none(kind)
        if not accepts(inner):
            raise refusal(reason)
        return inner(inner), dispatch.unchanged

    return narrow


_SEQUENCES = types.List | types.Array | types.BaseAnonymousTuple | types.RangeType
_ITERABLES = _SEQUENCES | types.IteratorType
_CANNOT_CHANGE = "a rule can change only its own lists and those of `me`. Copy this with list(...)"
_NOT_AN_ITEM = "a list can hold numbers, lists or tuples"

_narrow = _narrowing(lambda kind: True, "")
as_item = _narrowing(lambda kind: is_number(kind) or isinstance(kind, _SEQUENCES), _NOT_AN_ITEM)
as_number = _narrowing(is_number, "this needs a number")
sequence = _narrowing(lambda kind: isinstance(kind, _SEQUENCES), "this needs a list or a tuple")
iterable = _narrowing(lambda kind: isinstance(kind, _ITERABLES), "this needs a list or a range")
writable = _narrowing(lambda kind: is_list(kind) and kind.mutable, _CANNOT_CHANGE)
resizable = _narrowing(lambda kind: isinstance(kind, types.List), _CANNOT_CHANGE)


@by_type
def truth(kind: Any) -> Any:
    if kind == types.none:
        return lambda value: False
    if isinstance(kind, types.Optional):
        return lambda value: value is not None and truth(_narrow(value))
    if is_number(kind):
        return lambda value: value.whole != 0 if value.is_whole else value.real != 0
    return lambda value: len(sequence(value)) > 0


@by_type
def compare(left: Any, right: Any, is_ordering: Any) -> Any:
    """LESS, EQUAL, GREATER or UNORDERED. `is_ordering` is false for == and !=."""

    def with_none(left: Any, right: Any, is_ordering: bool) -> int:
        if is_ordering:
            raise TypeError("None cannot be ordered")
        return EQUAL if is_none(left) and is_none(right) else UNORDERED

    def with_optional(left: Any, right: Any, is_ordering: bool) -> Any:
        if is_none(left) or is_none(right):
            if is_ordering:
                raise TypeError("None cannot be ordered")
            return EQUAL if is_none(left) and is_none(right) else UNORDERED
        return compare(_narrow(left), _narrow(right), is_ordering)

    def of_sequences(left: Any, right: Any, is_ordering: bool) -> Any:
        for place in range(min(len(left), len(right))):
            order = compare_items(load(left[place]), load(right[place]), is_ordering)
            if order != EQUAL:
                return order
        return LESS if len(left) < len(right) else GREATER if len(left) > len(right) else EQUAL

    if types.none in (left, right):
        return with_none
    if isinstance(left, types.Optional) or isinstance(right, types.Optional):
        return with_optional
    if is_number(left) and is_number(right):
        return numbers.compare
    if _are_alike(left, right):
        return of_sequences
    raise refusal("only two numbers, two lists or two tuples can be compared")


@by_type
def compare_items(left: Any, right: Any, is_ordering: Any) -> Any:
    """In a list, a NaN equals itself but no other NaN, and the kernel cannot tell them apart."""

    def of_numbers(left: Any, right: Any, is_ordering: bool) -> Any:
        order = compare(left, right, is_ordering)
        if order == UNORDERED and math.isnan(left.real) and math.isnan(right.real):
            raise ValueError("the kernel cannot look for a NaN in a list")
        return order

    if left == right == numbers.NUMBER:
        return of_numbers
    return lambda left, right, is_ordering: compare(left, right, is_ordering)


@by_type
def add(left: Any, right: Any) -> Any:
    def of_lists(left: Any, right: Any) -> Any:
        joined = to_list(left)
        extend(joined, right)
        return joined

    if is_number(left) and is_number(right):
        return numbers.add
    if not _are_alike(left, right):
        raise refusal("`+` takes two numbers, two lists or two tuples")
    return of_lists if is_list(left) else lambda left, right: sequence(left) + sequence(right)


@by_type
def add_in_place(left: Any, right: Any) -> Any:
    def of_lists(left: Any, right: Any) -> Any:
        extend(left, right)
        return left

    if is_number(left) and is_number(right):
        return numbers.add
    return of_lists if is_list(left) else lambda left, right: add(left, right)


@by_type
def _as_list(kind: Any) -> Any:
    """Unlike `to_list`, it makes no copy of one that is a list already."""
    return (lambda values: values) if isinstance(kind, types.List) else lambda v: to_list(v)


@by_type
def multiply(left: Any, right: Any) -> Any:
    def repeat(values: Any, times: Any) -> Any:
        if len(sequence(values)) * times.real > MOST_ITEMS:
            raise ValueError(TOO_LONG)
        return _as_list(values) * max(min(numbers.as_whole(times), MOST_ITEMS), 0)

    if is_number(left) and is_number(right):
        return numbers.multiply
    if is_list(left) and is_number(right):
        return repeat
    if is_number(left) and is_list(right):
        return lambda times, values: multiply(values, times)
    raise refusal("`*` takes two numbers, or a list and a number")


@by_type
def multiply_in_place(left: Any, right: Any) -> Any:
    def of_list(values: Any, times: Any) -> Any:
        replace_all(values, multiply(values, times))
        return values

    if is_number(left) and is_number(right):
        return numbers.multiply
    return of_list if is_list(left) else lambda left, right: multiply(left, right)


@compiled
def to_list(values: Any) -> Any:
    return [load(value) for value in iterable(values)]


@compiled
def extend(values: Any, more: Any) -> None:
    for value in to_list(more):  # a copy, since the two may be one
        resizable(values).append(value)
    if len(sequence(values)) > MOST_ITEMS:
        raise ValueError(TOO_LONG)


@compiled
def replace_all(values: Any, new: Any) -> None:
    while len(resizable(values)):
        resizable(values).pop()
    extend(values, new)


@compiled
def empty_list() -> Any:
    return [numbers.number(0) for _ in range(0)]
