"""Compares each runtime with CPython, and traces a difference to the rule's lines."""

import copy
import sys
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from swarmrig.analysis.check import runtimes
from swarmrig.analysis.check.kernel import on_kernel
from swarmrig.analysis.check.runtimes import Trial, TrialResult
from swarmrig.engines.kernel.faithful.numbers import TOO_LARGE
from swarmrig.engines.kernel.faithful.values import TOO_LONG
from swarmrig.errors import InputError, RunError, some_of
from swarmrig.experiment.loading import load_experiment
from swarmrig.experiment.plan import Plan, make_plan
from swarmrig.lab.interpreter import find_micropython
from swarmrig.model.rules.rule import Rule, find_rule
from swarmrig.support import limits
from swarmrig.theory.mean_field import mean_field

_CAUSES = {
    "MicroPython": "Its built-in functions and math differ from CPython's in places.",
    "the kernel": "The last digit of a float can differ there, so let no choice hang on it.",
}


def check_rule(path: Path, options: int, parameters: Mapping[str, Any]) -> Iterator[str]:
    """Yields a line for each thing that is in order, and raises at the first that is not."""
    if not 1 <= options <= limits.OPTIONS:
        raise InputError(f"--options {options}: it should be 1 to {limits.OPTIONS}.")
    plan = small_plan(find_rule(None, str(path), parameters, options))
    rule, settings = plan.rule, runtimes.settings_to_try(plan.rule, plan.is_uniform)
    try:
        compiled, refusal = [on_kernel(plan, setting) for setting in settings], None
    except InputError as error:  # what Python says of the rule is clearer, so it comes first
        compiled, refusal = [TrialResult([], None)] * len(settings), error
    expected = [_expect(rule, *each) for each in zip(settings, compiled, strict=True)]
    for ours, theirs in zip(expected, compiled, strict=True):
        if ours.error:
            # Python gives no line for what is wrong only when the turn ends.
            raise InputError(ours.error if ours.line else theirs.error or ours.error)
    turns = sum(len(ours.snapshots) for ours in expected)
    yield f"ok       CPython: {turns:,} turns with {options} options"
    try:
        program, _ = find_micropython()
    except RunError as error:
        yield f"skipped  MicroPython: {error}"
    else:
        for setting, ours in zip(settings, expected, strict=True):
            compare_micropython(rule, setting, ours, program)
        yield "ok       MicroPython: the same memory after every turn"
    if refusal:
        raise refusal
    for setting, ours, theirs in zip(settings, expected, compiled, strict=True):
        compare(rule, setting, ours, theirs, "the kernel")
    yield "ok       kernel: the same memory after every turn, and every index in bounds"
    why_no_ode = mean_field(plan)[1]
    yield f"none     ODE: {why_no_ode}" if why_no_ode else "ok       ODE: derived from the rule"


def check_for_a_run(plan: Plan, micropython: str | None) -> None:
    """Raises where runtimes differ. A failure that all share passes: the run may never meet it."""
    rule, first_errors = plan.rule, []
    for setting in runtimes.settings_to_try(rule, plan.is_uniform):
        theirs = on_kernel(plan, setting)
        ours = _expect(rule, setting, theirs)
        compare(rule, setting, ours, theirs, "the kernel")
        if micropython:
            compare_micropython(rule, setting, ours, micropython)
        first_errors.append(None if ours.snapshots else theirs.error)
    # Any swarm could have the trial's first turn, unless the robot's place matters. So a rule that
    # always fails in that turn would fail in the run too.
    if all(first_errors) and rule.traits.is_well_mixed:
        raise InputError(first_errors[0])


def small_plan(rule: Rule) -> Plan:
    arms: dict[str, object] = {"count": rule.options}
    if rule.traits.pulls or rule.traits.measures:
        arms = {"p" if rule.traits.pulls else "quality": [0.5] * rule.options}
    table = {"file": str(rule.path), **rule.parameters}
    return make_plan(load_experiment({"engine": "kernel", "rule": table, "arms": arms}))


def _expect(rule: Rule, setting: Trial, compiled: TrialResult) -> TrialResult:
    """The trial on CPython, as far as the turn in which the kernel failed.

    That turn is left out if a number or a list grew too large, since CPython could fill the memory.
    """
    if compiled.error:
        may_fill_memory = TOO_LARGE in compiled.error or TOO_LONG in compiled.error
        setting = setting._replace(turns=len(compiled.snapshots) + (not may_fill_memory))
    return runtimes.on_cpython(rule, setting)


def compare_micropython(rule: Rule, setting: Trial, expected: TrialResult, program: str) -> None:
    setting = setting._replace(turns=len(expected.snapshots))
    got = runtimes.on_micropython(rule, setting, program)
    compare(rule, setting, TrialResult(expected.snapshots, None), got, "MicroPython")


def compare(
    rule: Rule, setting: Trial, expected: TrialResult, got: TrialResult, runtime: str
) -> None:
    """Raises unless the two agree. They do if both fail in the same turn."""
    for turn, (ours, theirs) in enumerate(zip(expected.snapshots, got.snapshots, strict=False)):
        if ours == theirs:
            continue
        differing = [k for k, value in ours["me"].items() if not _same(value, theirs["me"][k])]
        if not differing and ours["calls"] == theirs["calls"]:
            continue
        # The opinion usually follows from the rest of the memory, so it is blamed last.
        field = min(differing, key=lambda name: name == "opinion", default=None)
        lines = _lines_of_turn(rule, setting, turn, field)
        what = "it draws, asks or pulls otherwise than on CPython"
        if field:
            what = f"me.{field} becomes {theirs['me'][field]}, and on CPython {ours['me'][field]}"
        place = f"{rule.path}, {'lines' if len(lines) > 1 else 'line'} {some_of(lines, 12)}"
        raise RunError(f"{place}: in turn {turn + 1} on {runtime}, {what}. {_CAUSES[runtime]}")
    ahead = len(expected.snapshots) - len(got.snapshots)
    if expected.error and ahead < 0:
        raise InputError(expected.error)
    if got.error and (ahead > 0 or (ahead == 0 and not expected.error)):
        turn = len(got.snapshots) + 1
        raise InputError(f"{got.error}\nThis is turn {turn} of a trial on {runtime}.")


def _same(ours: Any, theirs: Any) -> bool:
    if np.shape(ours) != np.shape(theirs):
        return False
    both = np.array([ours, theirs], object)
    if not any(isinstance(value, float) for value in both.flat):
        return bool(ours == theirs)
    return bool(np.allclose(ours, theirs, rtol=1e-9, atol=1e-12, equal_nan=True))


def _lines_of_turn(rule: Rule, setting: Trial, turn: int, field: str | None) -> list[int]:
    """The lines that changed the field in that turn on CPython, or else all that ran."""
    steps: list[tuple[int, Any]] = []

    def trace(frame: FrameType, event: str, argument: object) -> Any:
        if frame.f_code.co_filename != str(rule.path):
            return None
        if "me" in frame.f_locals and frame.f_code.co_name != "start" and event != "call":
            value = getattr(frame.f_locals["me"], field or "opinion")
            steps.append((frame.f_lineno, copy.copy(value)))
        return trace

    turns, earlier = runtimes.turns_on_cpython(rule, setting), sys.gettrace()
    for _ in range(turn):
        next(turns)
    sys.settrace(trace)
    try:
        next(turns)
    finally:
        sys.settrace(earlier)
    changing = {line for (line, old), (_, new) in pairwise(steps) if field and old != new}
    return sorted(changing or {line for line, _ in steps})
