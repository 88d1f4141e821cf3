"""A `sorted` that does what CPython's does. MicroPython's reorders ties, and calls `key` often."""

import builtins

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_sorted = sorted


def make_sorted_stable() -> None:
    builtins.sorted = _stable_sorted


def _stable_sorted(values: "Any", *, key: "Any" = None, reverse: bool = False) -> "list[Any]":
    if key is None:  # equal values cannot be told apart
        return _sorted(values, reverse=reverse)
    values, sign = list(values), -1 if reverse else 1
    ranks = [(key(value), sign * place) for place, value in enumerate(values)]
    return [values[sign * place] for _, place in _sorted(ranks, reverse=reverse)]
