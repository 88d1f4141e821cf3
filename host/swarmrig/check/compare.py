"""Compares each runtime with CPython, and traces a difference to the rule's lines."""

import copy
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, pairwise
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from swarmrig import limits
from swarmrig.check import trial
from swarmrig.check.runtimes import Snapshot, on_cpython, on_kernel, on_micropython
from swarmrig.engines.kernel.ideal import Ideal
from swarmrig.errors import InputError, RunError, some_of
from swarmrig.experiment.loading import load_experiment
from swarmrig.experiment.plan import Plan, make_plan
from swarmrig.fleet.interpreter import find_micropython
from swarmrig.rules.rule import Rule, find_rule
from swarmrig.theory.mean_field import mean_field

_CAUSES = {
    "MicroPython": "Its built-in functions and math differ from CPython's in places.",
    "the kernel": "Its whole numbers have 64 bits, and a list stored in `me` is copied.",
}


def check_rule(path: Path, options: int, parameters: Mapping[str, Any]) -> Iterator[str]:
    """Yields a line for each thing that is in order, and raises at the first that is not."""
    if not 1 <= options <= limits.OPTIONS:
        raise InputError(f"--options {options}: it should be 1 to {limits.OPTIONS}.")
    rule = find_rule(None, str(path), parameters, options)
    expected = list(on_cpython(rule))
    yield f"ok       CPython: {len(expected):,} turns with {options} options"
    try:
        program, _ = find_micropython()
    except RunError as error:
        yield f"skipped  MicroPython: {error}"
    else:
        _compare(rule, expected, on_micropython(rule, program), "MicroPython")
        yield "ok       MicroPython: the same memory after every turn"
    _compare(rule, expected, on_kernel(rule), "the kernel")
    plan = _small_plan(rule)
    list(Ideal(plan, plan.times, "check").replicates(1, 1, lambda series: None))
    yield "ok       kernel: the same memory after every turn, and every index in bounds"
    why_no_ode = mean_field(plan)[1]
    yield f"none     ODE: {why_no_ode}" if why_no_ode else "ok       ODE: derived from the rule"


def _small_plan(rule: Rule) -> Plan:
    arms: dict[str, object] = {"count": rule.options}
    if rule.uses("pull") or rule.uses("measure"):
        arms = {"p" if rule.uses("pull") else "quality": [0.5] * rule.options}
    table = {"file": str(rule.path), **rule.parameters}
    return make_plan(load_experiment({"engine": "kernel", "rule": table, "arms": arms}))


def _compare(rule: Rule, expected: list[Snapshot], got: Iterable[Snapshot], runtime: str) -> None:
    for turn, (ours, theirs) in enumerate(zip(expected, got, strict=True)):
        differing = [k for k, value in ours["me"].items() if not _same(value, theirs["me"][k])]
        if not differing and ours["calls"] == theirs["calls"]:
            continue
        # The opinion usually follows from the rest of the memory, so it is blamed last.
        field = min(differing, key=lambda name: name == "opinion", default=None)
        lines = _lines_of_turn(rule, turn, field)
        what = "it draws, asks or pulls otherwise than on CPython"
        if field:
            what = f"me.{field} becomes {theirs['me'][field]}, and on CPython {ours['me'][field]}"
        raise RunError(
            f"{rule.path}, line{'s' * (len(lines) > 1)} {some_of(lines, 12)}: in turn "
            f"{turn % trial.TURNS + 1} on {runtime}, {what}. {_CAUSES[runtime]}"
        )


def _same(ours: Any, theirs: Any) -> bool:
    if np.shape(ours) != np.shape(theirs):
        return False
    both = np.array([ours, theirs], object)
    if not any(isinstance(value, float) for value in both.flat):
        return bool(ours == theirs)
    return bool(np.allclose(ours, theirs, rtol=1e-9, atol=1e-12, equal_nan=True))


def _lines_of_turn(rule: Rule, turn: int, field: str | None) -> list[int]:
    """The lines that changed the field in that turn on CPython, or else all that ran."""
    steps: list[tuple[int, Any]] = []

    def trace(frame: FrameType, event: str, argument: object) -> Any:
        if frame.f_code.co_filename != str(rule.path):
            return None
        if "me" in frame.f_locals and frame.f_code.co_name != "start" and event != "call":
            value = getattr(frame.f_locals["me"], field or "opinion")
            steps.append((frame.f_lineno, copy.copy(value)))
        return trace

    turns, earlier = on_cpython(rule), sys.gettrace()
    for _ in islice(turns, turn):
        pass
    sys.settrace(trace)
    try:
        next(turns)
    finally:
        sys.settrace(earlier)
    changing = {line for (line, old), (_, new) in pairwise(steps) if field and old != new}
    return sorted(changing or {line for line, _ in steps})
