"""Mistakes in what a rule declares: its parameters, their limits, and its memory.

Each is given as (line, what is wrong).
"""

import ast
from types import ModuleType

from swarmrig.errors import suggest
from swarmrig.model.rules.lint import Problems
from swarmrig_robot.world import Memory, Parameters

_RESERVED = ("name", "file", "options")


def parameter_problems(tree: ast.Module, module: ModuleType) -> Problems:
    defaults, line = getattr(module, "PARAMETERS", {}), _line_setting(tree, "PARAMETERS")
    if not isinstance(defaults, dict) or not all(
        isinstance(key, str) and key.isidentifier() and _is_number(value)
        for key, value in defaults.items()
    ):
        yield line, 'PARAMETERS must map names to numbers of up to 64 bits, as in {"mu": 0.2}.'
        return
    for key in defaults.keys() & _RESERVED:
        yield line, f"a parameter cannot be called {key!r}. Rename it."
    ranges, line = getattr(module, "LIMITS", {}), _line_setting(tree, "LIMITS")
    if not isinstance(ranges, dict):
        yield line, 'LIMITS must map names to ranges, as in {"mu": (0, 1)}.'
        return
    for key, ends in ranges.items():
        if key not in defaults:
            advice = suggest(str(key), defaults) if defaults else "Remove it."
            yield line, f"LIMITS has {key!r}, and PARAMETERS does not. {advice}"
        elif not _is_range(ends, [*defaults]):
            yield line, f"LIMITS needs (low, high) for {key!r}: numbers, parameters' names or None."


def memory_problems(tree: ast.Module, module: ModuleType, p: Parameters) -> Problems:
    """Calls `start` for each first opinion."""
    shared = _shared_state(module, p)
    memories = [Memory(opinion) for opinion in range(p.options + 1)]
    if start := getattr(module, "start", None):
        for me in memories:
            start(me, p)
        line = start.__code__.co_firstlineno
        if _shared_state(module, p) != shared:
            yield line, "`start` changes `p` or a list of the file's. Copy the list with list(...)."
        if any(me.opinion != opinion for opinion, me in enumerate(memories)):
            yield line, "the experiment's [start] sets the first opinion, not the rule."
    declared = {name: None for me in memories for name in vars(me)}
    for name in declared:
        if problem := _field_problem(name, memories):
            yield _line_setting(tree, name), f"me.{name} {problem}."
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=ast.Name(id="me"), attr=name) if name not in declared:
                advice = "Give it a first value in `def start(me, p)`."
                yield node.lineno, f"me.{name} is not declared. {advice}"
            case ast.Attribute(value=ast.Name(id="p"), attr=name) if name not in vars(p):
                yield node.lineno, f"p.{name} is not in PARAMETERS. {suggest(name, vars(p))}"


def _field_problem(name: str, memories: list[Memory]) -> str | None:
    if not all(hasattr(me, name) for me in memories):
        return "must be given a value whatever the first opinion"
    values = [getattr(me, name) for me in memories]
    if name == "wait" and not all(isinstance(value, float) and value >= 0 for value in values):
        return "sets the clock, so start it as a float such as 1.0"
    lists = [value if isinstance(value, list) else [value] for value in values]
    if not all(items and all(map(_is_number, items)) for items in lists):
        return "must be a number or a list of numbers, of up to 64 bits"
    if len({len(value) if isinstance(value, list) else None for value in values}) > 1:
        return "must have the same length whatever the first opinion"
    for me, value in zip(memories, values, strict=True):
        if isinstance(value, list) and sum(other is value for other in vars(me).values()) > 1:
            return "is the same list as another field. Make a list for each"
    return None


def _is_range(ends: object, parameters: list[str]) -> bool:
    if not isinstance(ends, tuple | list) or len(ends) != 2:
        return False
    return all(isinstance(end, int | float | None) or end in parameters for end in ends)


def _is_number(value: object) -> bool:
    return isinstance(value, float) or (isinstance(value, int) and -(2**63) <= value < 2**63)


def _shared_state(module: ModuleType, p: Parameters) -> str:
    """What all the robots of one process share, as text to compare."""
    values = [value for name, value in vars(module).items() if name != "__builtins__"]
    return repr([vars(p), values, [getattr(value, "__defaults__", None) for value in values]])


def _line_setting(tree: ast.Module, name: str) -> int:
    """The first line that assigns to a variable or a field of this name."""
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute)]
    stores = [node for node in nodes if isinstance(node.ctx, ast.Store)]
    return min((node.lineno for node in stores if _last_name(node) == name), default=1)


def _last_name(node: ast.Name | ast.Attribute) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr
