"""Mistakes that can be seen in a rule's source, and that would go wrong silently on some engine."""

import ast
from collections.abc import Iterator

from swarmrig.errors import suggest
from swarmrig.model.rules.operations import OPERATIONS

Problems = Iterator[tuple[int, str]]  # each is a line, and what is wrong there

RESIZING = ("append", "extend", "insert", "pop", "remove", "clear", "sort", "reverse")
_Function = ast.FunctionDef | ast.AsyncFunctionDef
_MODULES = ("math", "swarmrig_robot.world", "swarmrig_robot.bandits")
# A rule is cached, checked and recorded by its source, so it may not read anything else.
_READING_OUTSIDE = ("open", "input", "eval", "exec", "__import__")
_UNSUPPORTED: dict[type[ast.AST], str] = {
    ast.ClassDef: "a class",
    ast.Global: "'global' (emulated robots would share it; keep memory in `me`)",
    ast.Nonlocal: "'nonlocal'",
    ast.Try: "'try'",
    ast.With: "'with'",
    ast.AsyncWith: "'async with'",
    ast.AsyncFor: "'async for'",
    ast.Yield: "'yield'",
    ast.YieldFrom: "'yield'",
    ast.Match: "'match'",
}


def problems(tree: ast.Module) -> list[tuple[int, str]]:
    """(line, what is wrong), in the order of the file."""
    return sorted({*_signatures(tree), *_constructs(tree), *_calls(tree), *_shared_state(tree)})


def _signatures(tree: ast.Module) -> Problems:
    functions = {node.name: node for node in tree.body if isinstance(node, _Function)}
    if "tick" not in functions:
        yield 1, "the rule has no `async def tick(me, p, world)`."
    for name, kind, heading in (
        ("tick", ast.AsyncFunctionDef, "async def tick(me, p, world)"),
        ("start", ast.FunctionDef, "def start(me, p)"),
    ):
        if node := functions.get(name):
            arguments = ", ".join(argument.arg for argument in node.args.args)
            if not isinstance(node, kind) or not heading.endswith(f"({arguments})"):
                yield node.lineno, f"write `{heading}`."
    for inner in ast.walk(functions.get("start", ast.Pass())):
        match inner:
            case ast.Attribute(attr="opinion", ctx=ast.Store()):
                yield inner.lineno, "the experiment's [start] sets the first opinion, not the rule."


def _constructs(tree: ast.Module) -> Problems:
    own = {getattr(node, "name", None) for node in ast.walk(tree)}
    for node in ast.walk(tree):
        line = getattr(node, "lineno", 1)
        match node:
            case ast.Call(ast.Name(name)) if name in _READING_OUTSIDE and name not in own:
                advice = "Robots get only this file, so put all in it."
                yield line, f"a rule cannot use `{name}`. {advice}"
        if type(node) in _UNSUPPORTED:
            yield line, f"a rule cannot use {_UNSUPPORTED[type(node)]}."
        elif isinstance(node, ast.Import | ast.ImportFrom):
            source = [node.module] if isinstance(node, ast.ImportFrom) else []
            for module in source or [alias.name for alias in node.names]:
                if module not in _MODULES:
                    hint = " Use world.random() or world.below(n)." if module == "random" else ""
                    yield line, f"a rule can import math, but not {module}.{hint}"


def _calls(tree: ast.Module) -> Problems:
    awaited = {node.value for node in ast.walk(tree) if isinstance(node, ast.Await)}
    helpers = {node.name for node in ast.walk(tree) if isinstance(node, ast.AsyncFunctionDef)}
    awaited_operations = {name for name, each in OPERATIONS.items() if each.is_awaited}
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=ast.Name(id="world"), attr=name) if name not in OPERATIONS:
                yield node.lineno, f"there is no world.{name}. {suggest(name, OPERATIONS)}"
            case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)):
                is_method = isinstance(node.func, ast.Attribute)
                waits = name in (awaited_operations if is_method else helpers)
                if waits and node not in awaited:
                    yield node.lineno, f"`{ast.unparse(node)}` needs `await` before it."
                elif not waits and node in awaited:
                    yield node.lineno, f"`{ast.unparse(node)}` takes no `await`."


def _shared_state(tree: ast.Module) -> Problems:
    targets = [each for node in tree.body if isinstance(node, ast.Assign) for each in node.targets]
    constants = {target.id for target in targets if isinstance(target, ast.Name)}
    functions = [node for node in tree.body if isinstance(node, _Function)]
    for node in (inner for function in functions for inner in ast.walk(function)):
        match node:
            case ast.Attribute(value=ast.Name(id=name)) | ast.Subscript(value=ast.Name(id=name)):
                resizes = name in constants and getattr(node, "attr", None) in RESIZING
                stores = not isinstance(node.ctx, ast.Load) and name in (*constants, "p", "world")
                if resizes or stores:
                    yield node.lineno, f"a rule cannot change `{name}`. Keep memory in `me`."
