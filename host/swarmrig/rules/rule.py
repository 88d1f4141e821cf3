"""A rule's source, loaded, with its parameters settled."""

import ast
import math
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import swarmrig_robot.rules
from swarmrig import limits
from swarmrig.errors import InputError, suggest
from swarmrig.files import read_text, short_digest
from swarmrig.rules import lint
from swarmrig_robot.world import Memory, Parameters, first_memory

BUILT_IN = {
    path.stem.replace("_", "-"): path
    for path in sorted(Path(swarmrig_robot.rules.__file__).parent.glob("[!_]*.py"))
}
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

    @property
    def has_undecided(self) -> bool:
        return bool(getattr(self.module, "UNDECIDED", True))

    @property
    def sets_waits(self) -> bool:
        return "wait" in self.fields

    def uses(self, method: str) -> bool:
        """Of `world`."""
        return method in self._attributes

    @cached_property
    def _attributes(self) -> set[str]:
        nodes = ast.walk(ast.parse(self.source))
        return {node.attr for node in nodes if isinstance(node, ast.Attribute)}

    @cached_property
    def p(self) -> Parameters:
        return Parameters(self.options, self.parameters)

    @cached_property
    def fields(self) -> list[str]:
        """What the rule remembers besides its opinion."""
        return [name for name in vars(self.memory(0)) if name != "opinion"]

    def memory(self, opinion: int) -> Memory:
        with blaming(self.path):
            return first_memory(self.module, opinion, self.p)


def find_rule(name: str | None, file: str | None, given: Mapping[str, Any], options: int) -> Rule:
    if file is not None:
        name, path = Path(file).stem, Path(file)
    elif (name := name or "best-option") in BUILT_IN:
        path = BUILT_IN[name]
    else:
        raise InputError(f"rule.name = {name!r} is not known. {suggest(name, BUILT_IN)}")
    source = read_text(path, limits.RULE_BYTES)
    parameters = _settle(name, _execute(source, path), given)
    rule = Rule(name, path, source, options, parameters)
    _check_memory(rule)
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
        place = f"{path}, line {lines[-1]}" if lines else str(path)
        raise InputError(f"{place}: {type(error).__name__}: {error}") from None


@cache
def _execute(source: str, path: Path) -> ModuleType:
    try:
        tree = ast.parse(source, str(path))
        problems = lint.problems(tree)
        code = compile(tree, str(path), "exec")
    except (SyntaxError, ValueError) as error:
        problem = getattr(error, "msg", error)
        raise InputError(f"{path}, line {getattr(error, 'lineno', 1)}: {problem}.") from None
    if problems:
        raise InputError("\n".join(f"{path}, line {line}: {text}" for line, text in problems))
    module = ModuleType(path.stem)
    with blaming(path):
        exec(code, vars(module))
    return module


def _settle(name: str, module: ModuleType, given: Mapping[str, Any]) -> dict[str, Number]:
    defaults = getattr(module, "PARAMETERS", {})
    if not isinstance(defaults, dict) or not all(
        isinstance(key, str) and key.isidentifier() and isinstance(value, Number)
        for key, value in defaults.items()
    ):
        raise InputError(f'{name}: PARAMETERS must map names to numbers, as in {{"mu": 0.2}}.')
    if reserved := {"name", "file", "options"} & defaults.keys():
        raise InputError(f"{name}: a parameter cannot be called {reserved.pop()!r}. Rename it.")
    spellings = {key.lower(): key for key in defaults}
    parameters = dict(defaults)
    for spelling, value in given.items():
        if spelling not in spellings:
            known = [*defaults, "name", "file"]
            raise InputError(f"unknown key rule.{spelling} for {name}. {suggest(spelling, known)}")
        key = spellings[spelling]
        parameters[key] = _like(defaults[key], value, f"rule.{key}")
    for key, (low, high) in getattr(module, "LIMITS", {}).items():
        high = parameters.get(high, high)  # another parameter may be the limit
        if not low <= parameters.get(key, low) <= high:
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


def _check_memory(rule: Rule) -> None:
    declared = vars(rule.memory(0))
    if rule.uses("pull") and rule.uses("measure"):
        raise InputError(f"{rule.path}: a rule can pull arms or measure qualities, but not both.")
    if not isinstance(declared.get("wait", 0.0), float) or declared.get("wait", 0.0) < 0:
        raise InputError(
            f"{rule.path}: me.wait sets the clock, so start it as a float such as 1.0."
        )
    for name, value in declared.items():
        values = value if isinstance(value, list) else [value]
        if not values or not all(isinstance(item, Number) for item in values):
            raise InputError(f"{rule.path}: me.{name} must be a number or a list of numbers.")
    for node in ast.walk(ast.parse(rule.source)):
        match node:
            case ast.Attribute(value=ast.Name(id="me"), attr=name) if name not in declared:
                raise InputError(
                    f"{rule.path}, line {node.lineno}: me.{name} is not declared. "
                    "Give it a first value in `def start(me, p)`."
                )
            case ast.Attribute(value=ast.Name(id="p"), attr=name) if name not in vars(rule.p):
                raise InputError(
                    f"{rule.path}, line {node.lineno}: p.{name} is not in PARAMETERS. "
                    f"{suggest(name, vars(rule.p))}"
                )
