"""The firmware and its MQTT client as .mpy files. Their source would not load in a 128K heap."""

import ast
import re
import subprocess
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import mpy_cross

from swarmrig.errors import InputError
from swarmrig.model.rules.rule import CUSTOM, Rule
from swarmrig.support.files import short_digest
from swarmrig.support.python_source import parse_module

CUSTOM_MODULE = f"swarmrig_robot/rules/{CUSTOM}.mpy"

_MODULES = {
    "swarmrig_protocol": ["*.py"],
    "swarmrig_robot": ["*.py", "rules/*.py"],
    "chumicro_mqtt": ["__init__.py", "_wire.py", "client.py"],
    "chumicro_timing": ["__init__.py", "deadline.py", "ticks.py"],
}


def sources() -> Iterator[tuple[str, Path]]:
    """(path on the robot, file here) of every module that a robot imports."""
    for package, patterns in _MODULES.items():
        spec = find_spec(package)
        assert spec is not None and spec.origin is not None
        root = Path(spec.origin).parent
        for path in (path for pattern in patterns for path in sorted(root.glob(pattern))):
            yield f"{package}/{path.relative_to(root).as_posix()}", path


@cache
def firmware_digest() -> str:
    return short_digest("".join(name + path.read_text("utf-8") for name, path in sources()))


@cache
def compiled_modules() -> Mapping[str, bytes]:
    """The code of each module in `sources`, by its path on the robot."""
    return {
        name.removesuffix(".py") + ".mpy": compile_module(name, path.read_text("utf-8"))
        for name, path in sources()
    }


def refuse_unstable_sort(rule: Rule) -> None:
    """The firmware replaces MicroPython's `sorted`, but cannot replace a method of its lists."""
    for node in ast.walk(parse_module(rule.source)):
        match node:
            case ast.Call(ast.Attribute(attr="sort"), keywords=given):
                if any(keyword.arg != "reverse" for keyword in given):
                    raise InputError(
                        f"{rule.place(node.lineno)}: on MicroPython, `sort` with a key puts ties "
                        "in another order. Use `sorted`."
                    )


def build_bundle(folder: Path, rule: Rule | None = None) -> None:
    modules = dict(compiled_modules())
    if rule is not None and not rule.is_built_in:
        refuse_unstable_sort(rule)
        modules[CUSTOM_MODULE] = compile_module(rule.path.name, rule.source)
    for name, code in modules.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(code)


def compile_module(name: str, source: str) -> bytes:
    """It uses files, because on Windows the standard streams of mpy-cross alter line endings."""
    # Line numbers take up heap, so only our own code and the user's keep them.
    level = "-O3" if name.startswith("chumicro_") else "-O0"
    with TemporaryDirectory(prefix="swarmrig-") as folder:
        Path(folder, "in.py").write_bytes(source.encode())
        # The paths are relative, since mpy-cross cannot open every folder's name on Windows.
        arguments = level, "-s", name, "-o", "out.mpy", "in.py"
        process = mpy_cross.run(*arguments, cwd=folder, stderr=subprocess.PIPE)
        _, errors = process.communicate()
        if process.returncode:
            said = errors.decode(errors="replace").strip() or "It gave no reason."
            place = ", ".join([name, *re.findall(r"line \d+", said)[:1]])
            raise InputError(f"{place}: MicroPython cannot compile this. {said.splitlines()[-1]}")
        return Path(folder, "out.mpy").read_bytes()
