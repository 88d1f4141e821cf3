"""A rule's source, loaded, with its parameters settled."""

import math
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import swarmrig_robot.rules
from swarmrig.errors import InputError, suggest
from swarmrig.model.rules import declarations, lint
from swarmrig.model.rules.endless import with_counted_loops
from swarmrig.model.rules.traits import Traits, behaviour, find_traits
from swarmrig.support import limits
from swarmrig.support.files import read_text, short_digest
from swarmrig.support.python_source import parse_module
from swarmrig_robot.world import Memory, Parameters, first_memory

BUILT_IN = {
    path.stem.replace("_", "-"): path
    for path in sorted(Path(swarmrig_robot.rules.__file__).parent.glob("[!_]*.py"))
}
DEFAULT = "best-option"
CUSTOM = "custom"  # what robots call a rule from the user's file

Number = bool | int | float


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    path: Path
    source: str
    options: int
    parameters: dict[str, Number]

    @property
    def module(self) -> Any:
        return _execute(self.source, self.path)

    @property
    def is_built_in(self) -> bool:
        return BUILT_IN.get(self.name) == self.path

    @property
    def robot_name(self) -> str:
        return self.name if self.is_built_in else CUSTOM

    @property
    def digest(self) -> str:
        return short_digest(self.source)

    def place(self, line: int | None) -> str:
        """How a message begins."""
        return _place(self.path, line)

    @cached_property
    def p(self) -> Parameters:
        return Parameters(self.options, self.parameters)

    @cached_property
    def traits(self) -> Traits:
        return find_traits(parse_module(self.source), self.module, self.memory(0))

    @cached_property
    def built_in(self) -> str | None:
        """The name of the built-in rule that this is, or is a copy of."""
        if self.is_built_in:
            return self.name
        name = _built_in_behaviours().get(behaviour(parse_module(self.source)))
        if name is None:
            return None
        # A copy may have dropped the limits, and the theory holds only within them.
        original = _execute(read_text(BUILT_IN[name], limits.RULE_BYTES), BUILT_IN[name])
        given = {key.lower(): value for key, value in self.parameters.items()}
        with suppress(InputError):
            if _settle(name, original, given) == self.parameters:
                return name
        return None

    def memory(self, opinion: int) -> Memory:
        with blaming(self.path):
            return first_memory(self.module, opinion, self.p)


def find_rule(name: str | None, file: str | None, given: Mapping[str, Any], options: int) -> Rule:
    if file is not None:
        name, path = Path(file).stem, Path(file)
    elif (name := name or DEFAULT) in BUILT_IN:
        path = BUILT_IN[name]
    else:
        raise InputError(f"rule.name = {name!r} is not known. {suggest(name, BUILT_IN)}")
    source = read_text(path, limits.RULE_BYTES)
    module = _execute(source, path)
    tree = parse_module(source)
    _refuse(path, declarations.parameter_problems(tree, module))
    rule = Rule(name, path, source, options, _settle(name, module, given))
    with blaming(path):
        _refuse(path, declarations.memory_problems(tree, module, rule.p))
    if rule.traits.pulls and rule.traits.measures:
        raise InputError(f"{path}: a rule can pull arms or measure qualities, but not both.")
    return rule


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turns an exception from a rule's code into a message that names the line."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        line = lines[-1] if lines else None
        failure = InputError(f"{_place(path, line)}: {type(error).__name__}: {error}")
        failure.line = line
        raise failure from None


@cache
def _built_in_behaviours() -> dict[str, str]:
    sources = {name: read_text(path, limits.RULE_BYTES) for name, path in BUILT_IN.items()}
    return {behaviour(parse_module(source)): name for name, source in sources.items()}


def _place(path: Path, line: int | None) -> str:
    return f"{path}, line {line}" if line else str(path)


def _refuse(path: Path, problems: Iterable[tuple[int, str]]) -> None:
    if messages := [f"{_place(path, line)}: {text}" for line, text in problems]:
        raise InputError("\n".join(messages))


@cache
def _execute(source: str, path: Path) -> ModuleType:
    try:
        tree = parse_module(source, str(path))
        problems = lint.problems(tree)
        code = compile(with_counted_loops(tree), str(path), "exec")
    except (SyntaxError, ValueError) as error:
        problem = getattr(error, "msg", error)
        raise InputError(f"{path}, line {getattr(error, 'lineno', 1)}: {problem}.") from None
    _refuse(path, problems)
    module = ModuleType(path.stem)
    with blaming(path):
        exec(code, vars(module))
    return module


def _settle(name: str, module: ModuleType, given: Mapping[str, Any]) -> dict[str, Number]:
    defaults = getattr(module, "PARAMETERS", {})
    spellings = {key.lower(): key for key in defaults}
    parameters = dict(defaults)
    for spelling, value in given.items():
        if spelling not in spellings:
            known = [*defaults, "name", "file"]
            raise InputError(f"unknown key rule.{spelling} for {name}. {suggest(spelling, known)}")
        key = spellings[spelling]
        parameters[key] = _like(defaults[key], value, f"rule.{key}")
    for key, (low, high) in getattr(module, "LIMITS", {}).items():
        # A limit may be another parameter, or None for no limit.
        low = -math.inf if low is None else parameters.get(low, low)
        high = math.inf if high is None else parameters.get(high, high)
        if not low <= parameters[key] <= high:
            raise InputError(f"rule.{key} = {parameters[key]}: it should be {low} to {high}.")
    return parameters


def _like(default: Number, value: object, key: str) -> Number:
    """The value in the type of the default, so that no setting changes the compiled rule."""
    if isinstance(default, bool) != isinstance(value, bool) or not isinstance(value, Number):
        wanted = "true or false" if isinstance(default, bool) else "a number"
        raise InputError(f"{key} = {value!r:.60}: it should be {wanted}.")
    if abs(value) > 1e15 or not math.isfinite(value) or type(default)(value) != value:
        wanted = "a whole number" if isinstance(default, int) else "a number"
        raise InputError(f"{key} = {value}: it should be {wanted} below 1e15.")
    return type(default)(value)
