"""One compiled simulator a rule, kept on disk between runs."""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from swarmrig.arrays import Rows
from swarmrig.engines.kernel.chain import build
from swarmrig.engines.kernel.translate import LOSES_FRACTION, compile_tick
from swarmrig.errors import InputError
from swarmrig.files import cache_folder
from swarmrig.rules.rule import Rule
from swarmrig_robot import bandits

# numba caches by file, so each rule gets a file of its own. `chain` is put in before it runs.
_ENTRY = """\
from numba import njit


@njit(cache=True, nogil=True)
def simulate(model, work, batch, frontier, rng):
    chain(model, work, batch, frontier, rng)
"""
_loading = threading.Lock()


def simulator(rule: Rule) -> Any:
    layouts = [record.dtype.descr for record in (memory_records(rule), parameter_record(rule))]
    identity = f"{_kernel_source()}{rule.source}{rule.is_built_in}{layouts}"
    name = "swarmrig_rule_" + sha256(identity.encode()).hexdigest()[:24]
    with _loading:
        if name not in sys.modules:
            spec = spec_from_file_location(name, _entry_file(name))
            assert spec is not None and spec.loader is not None
            module = module_from_spec(spec)
            vars(module)["chain"] = build(
                compile_tick(rule, name), bool(rule.fields), rule.sets_waits, name
            )
            spec.loader.exec_module(module)
            sys.modules[name] = module
    return sys.modules[name].simulate


def memory_records(rule: Rule) -> Rows:
    """What a robot remembers at first, for each opinion that it may start with."""
    opinions = range(rule.options + 1 if rule.fields else 1)
    return _records([vars(rule.memory(opinion)) for opinion in opinions])


def parameter_record(rule: Rule) -> Rows:
    return _records([vars(rule.p)])


@contextmanager
def blaming_compiled(rule: Rule) -> Iterator[None]:
    """Turns numba's pages of errors, and the compiled rule's own, into a message."""
    try:
        yield
    except (NumbaError, UnsupportedBytecodeError) as error:
        raise InputError(_explain(rule, re.sub(r"\x1b\[[\d;]*m", "", str(error)))) from None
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


def _entry_file(name: str) -> Path:
    path = cache_folder() / f"{name}.py"
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(f".{os.getpid()}")
            draft.write_text(_ENTRY)
            draft.replace(path)
    except OSError:  # a read-only home costs a compilation each run, not the run
        path = Path(mkdtemp(prefix="swarmrig-")) / path.name
        path.write_text(_ENTRY)
    return path
