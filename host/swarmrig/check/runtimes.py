"""The trial on each runtime: the robot's snapshots, turn by turn, for each starting opinion."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from numba import int64, njit
from numba.experimental import jitclass

from swarmrig.check import trial
from swarmrig.engines.kernel.compiling import blaming_compiled, memory_records, parameter_record
from swarmrig.engines.kernel.translate import compile_tick
from swarmrig.errors import InputError
from swarmrig.fleet.bundle import build_bundle, compile_module
from swarmrig.fleet.interpreter import micropython_command
from swarmrig.rules.rule import Rule, blaming

Snapshot = dict[str, Any]

_MICROPYTHON_SECONDS = 120


def opinions_to_try(rule: Rule) -> list[int]:
    return sorted({0 if rule.has_undecided else 1, 1, rule.options})


def on_cpython(rule: Rule) -> Iterator[Snapshot]:
    for opinion in opinions_to_try(rule):
        with blaming(rule.path):
            yield from trial.snapshots(rule.module, rule.p, opinion, rule.uses("measure"))


def on_micropython(rule: Rule, program: str) -> list[Snapshot]:
    code = (
        "import trial; from swarmrig_robot.rules import load_rule; "
        f"trial.print_snapshots(load_rule({rule.robot_name!r}), {rule.options}, "
        f"{rule.parameters!r}, {opinions_to_try(rule)}, {rule.uses('measure')})"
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
    if done.returncode:
        printed = done.stdout + done.stderr
        lines = re.findall(re.escape(rule.path.name) + r'", line (\d+)', printed)
        place = f"{rule.path}, line {lines[-1]}" if lines else str(rule.path)
        raise InputError(f"{place}: on MicroPython, {printed.splitlines()[-1]}")
    # MicroPython writes inf and nan as Python does, which is not JSON.
    printed = re.sub(r'\bnan\b(?!")', "NaN", re.sub(r'\binf\b(?!")', "Infinity", done.stdout))
    return [json.loads(line) for line in re.findall("\0(.*)", printed)]


def on_kernel(rule: Rule) -> Iterator[Snapshot]:
    fields = dict.fromkeys(vars(trial.Script(0, 1)), int64)
    script_class = jitclass(type("Script", (trial.Script,), {}), fields)
    tick = compile_tick(rule, "swarmrig_trial")

    @njit
    def take_turn(memory: Any, parameters: Any, script: Any) -> None:
        tick(memory[0], parameters[0], script)

    parameters = parameter_record(rule)
    for opinion in opinions_to_try(rule):
        memory = memory_records(rule)[[opinion if rule.fields else 0]]
        memory["opinion"] = opinion
        script = script_class(opinion, rule.options)
        for _ in range(trial.TURNS):
            script.draws = 0
            with blaming_compiled(rule):
                take_turn(memory, parameters, script)
            names = memory.dtype.names or ()
            yield {"calls": script.calls, "me": {name: memory[name][0].tolist() for name in names}}
