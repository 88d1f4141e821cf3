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

from swarmrig.engines.kernel import chain, scripted, turns
from swarmrig.engines.kernel.faithful import dispatch, lines, memory, syntax
from swarmrig.engines.kernel.records import Model, Work
from swarmrig.engines.kernel.sources import kernel_digest
from swarmrig.engines.kernel.translate import compile_tick
from swarmrig.errors import InputError, RunError
from swarmrig.model.rules.rule import Rule
from swarmrig.support.arrays import Rows
from swarmrig.support.files import cache_folder

Simulator = Callable[[Model, Work, np.random.Generator], None]

_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False}
_CANNOT_COMPILE = "the kernel cannot compile this"
_ONE_KIND = (
    "check its names and arguments. Each variable, list and function must also keep to one kind of "
    "value: numbers, lists of `me`, other lists, or tuples of one length"
)
_loading = threading.Lock()
_compiled: dict[str, Any] = {}


def simulator(rule: Rule, model: Model, work: Work) -> Simulator:
    """The compiled simulation, which takes any model and work of the same types as these."""
    has_own_clocks = len(model.clocks.speeds) > 0
    kinds = typeof(model), typeof(work)
    take_batch = take_one = None
    if not has_own_clocks:
        take_batch = _rule_loop(rule, turns.take_batch, *kinds)
    if has_own_clocks or model.can_skip:
        take_one = _rule_loop(rule, turns.take_one, *kinds)
    loops = _type_of_loop(take_batch), _type_of_loop(take_one)
    constants = {"HAS_OWN_CLOCKS": has_own_clocks, "CAN_SKIP": model.can_skip}
    signature = types.none(*kinds, *loops, types.npy_rng)
    simulate = _compile(chain.simulate, signature, constants, rule=None)
    return lambda model, work, rng: simulate(model, work, take_batch, take_one, rng)


def scripted_turns(rule: Rule, model: Model, work: Work, *rest: Any) -> Callable[[], None]:
    """`scripted.take_turns` with these arguments. A run of the same model then compiles no rule."""
    has_own_clocks = len(model.clocks.speeds) > 0
    kinds = typeof(model), typeof(work)
    take = _rule_loop(rule, turns.take_one if has_own_clocks else turns.take_batch, *kinds)
    constants = {"HAS_OWN_CLOCKS": has_own_clocks}
    signature = types.none(*kinds, _type_of_loop(take), *map(typeof, rest))
    take_turns = _compile(scripted.take_turns, signature, constants, rule=None)
    return lambda: take_turns(model, work, take, *rest)


def memory_records(rule: Rule) -> Rows:
    """What a robot remembers at first, for each opinion that it may start with."""
    opinions = range(rule.options + 1 if rule.traits.fields else 1)
    return _records([vars(rule.memory(opinion)) for opinion in opinions])


def parameter_record(rule: Rule) -> Rows:
    return _records([vars(rule.p)])


def wait_word(rule: Rule) -> int:
    """Which 8-byte word of a robot's memory holds `me.wait`, or -1 if the rule has none."""
    fields: Any = memory_records(rule).dtype.fields
    return int(fields["wait"][1]) // 8 if rule.traits.sets_waits else -1


@contextmanager
def blaming_compiled(rule: Rule) -> Iterator[None]:
    """Turns numba's pages of errors, and the compiled rule's own, into a message."""
    try:
        yield
    except syntax.Refused as error:
        raise InputError(f"{rule.place(error.line)}: {_CANNOT_COMPILE}: {error}.") from None
    except (NumbaError, UnsupportedBytecodeError) as error:
        raise InputError(_explain(rule, re.sub(r"\x1b\[[\d;]*m", "", str(error)))) from None
    except (UnpicklingError, EOFError):
        stored = cache_folder() / "__pycache__"
        raise RunError(f"the compiled code in {stored} is damaged. Delete that folder.") from None
    except Exception as error:
        line = lines.take_failed_line()
        if line is None and not isinstance(error, ArithmeticError | ValueError):
            raise
        raise InputError(f"{rule.place(line)}: {type(error).__name__}: {error}.") from None


def _explain(rule: Rule, text: str) -> str:
    # numba reuses a failure that it has met before, so the second form may be of an earlier rule.
    name = re.escape(rule.path.name)
    found = re.findall(rf'{name}", line (\d+)', text) or re.findall(rf"{name}(?: \(|:)(\d+)", text)
    place = rule.place(int(found[0]) if found else None)
    refusal = re.search(f"{dispatch.REFUSAL_BEGINS}(.*){dispatch.REFUSAL_ENDS}", text)
    return f"{place}: {_CANNOT_COMPILE}: {refusal[1] if refusal else _ONE_KIND}."


def _type_of_loop(loop: Any) -> Any:
    return types.FunctionType(loop.nopython_signatures[0]) if loop else types.none


def _rule_loop(rule: Rule, function: Any, model_type: types.Type, work_type: types.Type) -> Any:
    result = types.UniTuple(types.int64, 2) if function is turns.take_batch else types.int64
    held = types.CPointer(model_type), types.CPointer(work_type)
    signature = result(*held, types.int64, types.int64)
    constants = {"MEMORY": memory_records(rule).dtype, "PARAMETERS": parameter_record(rule).dtype}
    return _compile(function, signature, constants | {"HAS_MEMORY": bool(rule.traits.fields)}, rule)


def _compile(function: Any, signature: Any, constants: dict[str, Any], rule: Rule | None) -> Any:
    """Compiles the function with the constants, and the rule's `tick`, as globals of its module.

    numba caches by file and links by name, so each variant gets its own copy of the module.
    """
    tick = (rule.source, rule.is_built_in) if rule else None
    digest = sha256(f"{kernel_digest()}{signature}{constants}{tick}".encode()).hexdigest()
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
                vars(module).update(constants)
                if rule:
                    vars(module)["tick"] = compile_tick(rule, name)
                _compiled[name] = njit(signature, **_OPTIONS)(getattr(module, function.__name__))
    return _compiled[name]


def _records(values: list[dict[str, Any]]) -> Rows:
    # Flags are kept as whole numbers, so that a rule may count in them as Python would.
    columns = {name: np.array([value[name] for value in values]) for name in values[0]}
    kinds = {name: "f8" if column.dtype.kind == "f" else "i8" for name, column in columns.items()}
    layout = [(name, kinds[name], column.shape[1:]) for name, column in columns.items()]
    records = np.zeros(len(values), np.dtype(layout, align=True))
    for name, column in columns.items():
        records[name] = column
        if kinds[name] == "f8" and name != "wait":
            unconverted = np.array([value[name] for value in values], object)
            records[name] = np.frompyfunc(memory.pack, 1, 1)(unconverted)
    return records


def _writable_folder() -> Path:
    with suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
    # A read-only home costs a compilation each run, not the run.
    return cache_folder() if os.access(cache_folder(), os.W_OK) else Path(_spare_folder().name)


@cache
def _spare_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="swarmrig-")
