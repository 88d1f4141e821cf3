"""Compiles the chain and a rule's loops apart, each only when needed, and keeps them on disk."""

import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from pickle import UnpicklingError
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

import numpy as np
from filelock import FileLock
from numba import njit, typeof, types
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from swarmrig.arrays import Rows
from swarmrig.engines.kernel import chain, turns
from swarmrig.engines.kernel.translate import LOSES_FRACTION, compile_tick
from swarmrig.engines.kernel.work import Work
from swarmrig.engines.kernel.world import Model
from swarmrig.errors import InputError, RunError
from swarmrig.files import cache_folder
from swarmrig.rules.rule import Rule
from swarmrig_robot import bandits

Simulator = Callable[[Model, Work, np.random.Generator], None]

_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False}
_loading = threading.Lock()
_compiled: dict[str, Any] = {}


def simulator(rule: Rule, model: Model, work: Work) -> Simulator:
    """For any model and work of the same types as these."""
    held = typeof(model), typeof(work)
    arguments = (*map(types.CPointer, held), types.int64, types.int64)
    has_own_clocks = len(model.uneven.speeds) > 0
    take_batch = take_one = None
    if not has_own_clocks:
        take_batch = _rule_loop(rule, turns.take_batch, types.UniTuple(types.int64, 2)(*arguments))
    if has_own_clocks or model.can_skip:
        take_one = _rule_loop(rule, turns.take_one, types.int64(*arguments))
    loops = [
        types.FunctionType(loop.nopython_signatures[0]) if loop else types.none
        for loop in (take_batch, take_one)
    ]
    constants = {"HAS_OWN_CLOCKS": has_own_clocks, "CAN_SKIP": model.can_skip}
    signature = types.none(*held, *loops, types.npy_rng)
    simulate = _compile(chain.simulate, signature, str(constants), lambda _: constants)
    return lambda model, work, rng: simulate(model, work, take_batch, take_one, rng)


def memory_records(rule: Rule) -> Rows:
    """What a robot remembers at first, for each opinion that it may start with."""
    opinions = range(rule.options + 1 if rule.fields else 1)
    return _records([vars(rule.memory(opinion)) for opinion in opinions])


def parameter_record(rule: Rule) -> Rows:
    return _records([vars(rule.p)])


def wait_word(rule: Rule) -> int:
    fields: Any = memory_records(rule).dtype.fields
    return int(fields["wait"][1]) // 8 if rule.sets_waits else -1


@contextmanager
def blaming_compiled(rule: Rule) -> Iterator[None]:
    """Turns numba's pages of errors, and the compiled rule's own, into a message."""
    try:
        yield
    except (NumbaError, UnsupportedBytecodeError) as error:
        raise InputError(_explain(rule, re.sub(r"\x1b\[[\d;]*m", "", str(error)))) from None
    except (UnpicklingError, EOFError):
        stored = cache_folder() / "__pycache__"
        raise RunError(f"the compiled code in {stored} is damaged. Delete that folder.") from None
    except (ArithmeticError, AssertionError, IndexError, ValueError) as error:
        raise InputError(
            f"{rule.path}: {type(error).__name__}: {error}. `swarmrig check` may name the line."
        ) from None


def _explain(rule: Rule, text: str) -> str:
    lines = re.findall(re.escape(rule.path.name) + r'(?:", line | \(|:)(\d+)', text)
    place = f"{rule.path}, line {lines[0]}" if lines else str(rule.path)
    if LOSES_FRACTION in text:
        return (
            f"{place}: {LOSES_FRACTION}, which the kernel would cut off. "
            "Start the value as 0.0 in `start`, or store int(...)."
        )
    said = [line.strip() for line in text.splitlines()]
    causes = [line for line in said if line and not line.startswith("Failed in")]
    detail = " ".join(causes[:2] if causes[0].endswith(":") else causes[:1])
    return f"{place}: the kernel cannot compile this. numba says: {detail:.200}"


def _rule_loop(rule: Rule, function: Any, signature: Any) -> Any:
    memory, parameters = memory_records(rule).dtype, parameter_record(rule).dtype
    identity = f"{rule.source}{rule.is_built_in}{memory.descr}{parameters.descr}"
    constants = {"MEMORY": memory, "PARAMETERS": parameters, "HAS_MEMORY": bool(rule.fields)}
    return _compile(
        function, signature, identity, lambda name: {"tick": compile_tick(rule, name), **constants}
    )


def _compile(
    function: Any, signature: Any, identity: str, constants: Callable[[str], dict[str, Any]]
) -> Any:
    """numba caches by file and links by name, so each variant gets its own copy of the module."""
    digest = sha256(f"{_kernel_source()}{signature}{identity}".encode()).hexdigest()
    name = f"swarmrig_{function.__name__}_{digest[:24]}"
    with _loading:
        if name not in _compiled:
            path = _writable_folder() / f"{name}.py"
            # Of two processes, one compiles and the other loads.
            with FileLock(path.with_suffix(".lock")):
                source = Path(function.__code__.co_filename).read_bytes()
                if not path.exists() or path.read_bytes() != source:
                    path.write_bytes(source)
                module = sys.modules[name] = ModuleType(name)
                exec(compile(source, path, "exec"), vars(module))
                vars(module).update(constants(name))
                _compiled[name] = njit(signature, **_OPTIONS)(getattr(module, function.__name__))
    return _compiled[name]


def _records(values: list[dict[str, Any]]) -> Rows:
    columns = {name: np.array([value[name] for value in values]) for name in values[0]}
    # Flags are kept as whole numbers, so that a rule may count in them as Python would.
    kinds = {name: "f8" if column.dtype.kind == "f" else "i8" for name, column in columns.items()}
    layout = [(name, kinds[name], column.shape[1:]) for name, column in columns.items()]
    records = np.zeros(len(values), np.dtype(layout, align=True))
    for name, column in columns.items():
        records[name] = column
    return records


@cache
def _kernel_source() -> str:
    paths = [*sorted(Path(__file__).parent.glob("*.py")), Path(bandits.__file__)]
    return "".join(path.read_text("utf-8") for path in paths)


def _writable_folder() -> Path:
    with suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
    # A read-only home costs a compilation each run, not the run.
    return cache_folder() if os.access(cache_folder(), os.W_OK) else Path(_spare_folder().name)


@cache
def _spare_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="swarmrig-")
