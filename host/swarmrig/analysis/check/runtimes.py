"""The trial on CPython and on MicroPython."""

import io
import json
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from swarmrig.analysis.check import trial
from swarmrig.errors import InputError
from swarmrig.lab.bundle import build_bundle, compile_module
from swarmrig.lab.interpreter import micropython_command
from swarmrig.model.rules.rule import Rule, blaming

Snapshot = dict[str, Any]

_TURNS, _FEWEST_TURNS = 600, 10
_VALUES = 200_000  # in all the snapshots of one trial
_MICROPYTHON_SECONDS = 120


class Trial(NamedTuple):
    """How one trial is played. The fields are the last arguments of `trial.snapshots`."""

    opinion: int
    turns: int
    measures: bool
    is_batched: bool


class TrialResult(NamedTuple):
    snapshots: list[Snapshot]
    error: str | None  # why the turn after the last snapshot failed, with the rule's line
    line: int | None = None


def settings_to_try(rule: Rule, is_batched: bool) -> list[Trial]:
    turns = min(max(_VALUES // rule.traits.memory_size, _FEWEST_TURNS), _TURNS)
    opinions = sorted({0 if rule.traits.starts_undecided else 1, 1, rule.options})
    return [Trial(opinion, turns, rule.traits.measures, is_batched) for opinion in opinions]


def turns_on_cpython(rule: Rule, setting: Trial) -> Iterator[Snapshot]:
    return trial.snapshots(rule.module, rule.p, *setting)


def on_cpython(rule: Rule, setting: Trial) -> TrialResult:
    snapshots: list[Snapshot] = []
    try:
        with blaming(rule.path), redirect_stdout(io.StringIO()):
            snapshots.extend(turns_on_cpython(rule, setting))
    except InputError as error:
        return TrialResult(snapshots, str(error), error.line)
    return TrialResult(snapshots, None)


def on_micropython(rule: Rule, setting: Trial, program: str) -> TrialResult:
    code = (
        "import trial; from swarmrig_robot.rules import load_rule; from math import inf, nan; "
        f"trial.print_snapshots(load_rule({rule.robot_name!r}), {rule.options}, "
        f"{rule.parameters!r}, *{tuple(setting)})"
    )
    with TemporaryDirectory() as name:
        folder = Path(name)
        build_bundle(folder, rule)
        source = Path(trial.__file__).read_text("utf-8")
        (folder / "trial.mpy").write_bytes(compile_module("trial.py", source))
        arguments, environment = micropython_command(program, folder, code)
        done = subprocess.run(
            arguments,
            env={**os.environ, **environment},
            capture_output=True,
            text=True,
            timeout=_MICROPYTHON_SECONDS,
        )
    # MicroPython writes inf and nan as Python does, which is not JSON.
    printed = re.sub(r'\bnan\b(?!")', "NaN", re.sub(r'\binf\b(?!")', "Infinity", done.stdout))
    snapshots = [json.loads(line) for line in re.findall("\0(.*)", printed)]
    if not done.returncode:
        return TrialResult(snapshots, None)
    printed = done.stdout + done.stderr
    lines = re.findall(re.escape(rule.path.name) + r'", line (\d+)', printed)
    place = rule.place(int(lines[-1]) if lines else None)
    return TrialResult(snapshots, f"{place}: on MicroPython, {printed.splitlines()[-1]}")
