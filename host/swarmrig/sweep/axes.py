"""What varies in a sweep, from the command line or from Python."""

import json
import math
import os
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

from swarmrig.errors import Argument, InputError
from swarmrig.experiment.loading import combine, flatten, key_name, parse_setting
from swarmrig.views.words import label

MOST_CELLS = 100_000

_NUMBER = r"\s*(-?\d*\.?\d+(?:[eE]-?\d{1,2})?)\s*"
_RANGE = re.compile(":".join([_NUMBER] * 3))


@dataclass(frozen=True)
class Axis:
    """Usually one key. Several keys change together, and each step has a value for each."""

    keys: tuple[str, ...]
    steps: list[list[Any]]  # as the table shows them
    changes: list[dict[str, Any]]  # what each step overrides in the experiment

    @property
    def name(self) -> str:
        return ", ".join(self.keys)

    @property
    def labels(self) -> list[str]:
        return [", ".join(dict.fromkeys(map(label, step))) for step in self.steps]

    @property
    def changed_keys(self) -> set[str]:
        """With the keys inside its tables: rule={mu=0.1} changes rule.mu."""
        return {key for changes in self.changes for key in flatten(changes)}


def parse_vary(texts: Iterable[str]) -> dict[str, list[Any]]:
    """Each text is KEY=A,B,C. Values are as for --set, or START:STOP:STEP."""
    vary: dict[str, list[Any]] = {}
    for text in texts:
        key, equals, values = text.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--vary {text}: write KEY=A,B,C, such as rule.mu=0.1,0.2,0.5.")
        if key in vary:
            raise InputError(f"--vary {key} is given twice. Put all its values in one list.")
        vary[key] = _parse_values(text, values)
    return vary


def make_axes(
    vary: Mapping[str, Iterable[Any]], fixed: Mapping[str, Any], stored: Sequence[Axis] = ()
) -> list[Axis]:
    """`vary` adds to the axes of a stored sweep, and replaces those that have the same keys."""
    given = [_axis(name, values) for name, values in vary.items()]
    columns = [key for axis in given for key in axis.keys]
    axes = list({axis.keys: axis for axis in [*stored, *given]}.values())
    if not axes:
        example = " a key, such as rule.mu, and a list of its values."
        raise InputError("nothing varies. Give ", Argument("vary"), example)
    changed = [key for axis in axes for key in sorted(axis.changed_keys)]
    for keys in columns, [*changed, *flatten(combine(fixed.items()))]:
        key = next((key for key, count in Counter(keys).items() if count > 1), None)
        if key is not None:
            raise InputError(f"{key} is varied, and also set or varied again. Give it only once.")
    if math.prod(len(axis.steps) for axis in axes) > MOST_CELLS:
        raise InputError(f"the grid is past the limit of {MOST_CELLS:,} cells. Use fewer values.")
    return axes


def _axis(name: str, given: Iterable[Any]) -> Axis:
    keys = tuple(map(key_name, name.split(",")))
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"{name} = {given!r:.60}: to vary it, give a list of values.")
    is_named = isinstance(given, Mapping)
    items = given.values() if isinstance(given, Mapping) else map(_plain, given)
    values = [item if len(keys) > 1 else [item] for item in islice(items, MOST_CELLS + 1)]
    if not values:
        raise InputError(f"{name} has no values to vary over. Give one or more.")
    if any(not isinstance(step, list | tuple) or len(step) != len(keys) for step in values):
        raise InputError(f"{name}: give lists of {len(keys)} values, one for each of these keys.")
    steps = [[_plain(title)] * len(keys) for title in given] if is_named else values
    axis = Axis(keys, steps, [combine(zip(keys, step, strict=True)) for step in values])
    if len(set(axis.labels)) < len(steps):
        raise InputError(f"{name} lists a value twice. Give each once, and add replicates.")
    return axis


def _plain(value: Any) -> Any:
    """Turns arrays, paths and tuples into JSON's types, so that a folder can store them."""

    def convert(item: Any) -> Any:
        if hasattr(item, "tolist"):
            return item.tolist()
        if isinstance(item, os.PathLike):
            return os.fspath(item)
        raise InputError(f"a table cannot show {item!r:.60}. Name each value: {{'big': ...}}.")

    return json.loads(json.dumps(value, default=convert))


def _parse_values(text: str, values: str) -> list[Any]:
    if not _RANGE.search(values) or re.search("[\"']", values):
        try:
            return list(tomllib.loads(f"values = [{values}]")["values"])
        except tomllib.TOMLDecodeError:
            pass  # Most likely the values are bare words, which TOML does not allow.
    pieces = values.split(",")
    if re.search(r"[\[{\"]", values) or not all(map(str.strip, pieces)):
        raise InputError(
            f"--vary {text}: put one comma between values, close each bracket, and quote any "
            'text that is inside brackets, as in {kind="ring"}.'
        )
    return [value for piece in pieces for value in _expand(text, piece)]


def _expand(text: str, piece: str) -> Sequence[Any]:
    if not (match := _RANGE.fullmatch(piece)):
        return [parse_setting(f"value={piece}")[1]]
    # In decimal, so that three steps of 0.1 are 0.3.
    start, stop, step = map(Decimal, match.groups())
    if not step or not 0 <= (stop - start) / step < MOST_CELLS:
        raise InputError(
            f"--vary {text}: START:STOP:STEP must reach STOP in under {MOST_CELLS:,} steps."
        )
    kind = int if start == int(start) and step == int(step) else float
    return [kind(start + step * count) for count in range(int((stop - start) / step) + 1)]
