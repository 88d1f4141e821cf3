"""Small tools for reading and making syntax trees."""

import ast
from collections.abc import Iterable, Iterator
from typing import TypeVar

from swarmrig.support.python_source import parse_module

Node = TypeVar("Node", bound=ast.AST)
Function = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.GeneratorExp

OURS = "__"  # begins each name that the rewriting adds
KEYS = OURS + "keys"  # the keyword by which `lifting` passes a list of keys in place of `key=`


class Refused(Exception):
    """The kernel cannot keep the meaning of this part of a rule."""

    def __init__(self, node: ast.AST, reason: str) -> None:
        super().__init__(reason)
        self.line: int = getattr(node, "lineno", 1)


def not_allowed(node: ast.AST) -> Refused:
    text = ast.unparse(node).splitlines()[0]
    return Refused(node, f"`{text:.60}` is not in the Python that a rule may use")


def read(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def assign(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def located(made: Node, source: ast.AST) -> Node:
    """Gives each new part of `made` the line of the source that it stands for."""
    return ast.fix_missing_locations(ast.copy_location(made, source))


def statements(text: str, source: ast.AST) -> list[ast.stmt]:
    """Parses the text, and puts all of it on the line of `source`."""
    tree = parse_module(text)
    for node in ast.walk(tree):
        ast.copy_location(node, source)
    return tree.body


def define(name: str, arguments: list[str], body: list[ast.stmt], source: ast.AST) -> Function:
    (function,) = statements(f"def {name}({', '.join(arguments)}): pass", source)
    assert isinstance(function, ast.FunctionDef)
    function.body = body
    return located(function, source)


def parameters(function: Function) -> list[str]:
    given = function.args
    return [each.arg for each in (*given.posonlyargs, *given.args, *given.kwonlyargs)]


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes of one scope, without those inside its inner functions and comprehensions."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, Function | Comprehension | ast.Lambda):
            yield from own_nodes(child)


def stored_names(nodes: Iterable[ast.AST]) -> list[str]:
    """The variables that these nodes assign to, once for each assignment."""
    names = [node for node in nodes if isinstance(node, ast.Name)]
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def bound_names(nodes: list[ast.AST]) -> set[str]:
    """The variables that these nodes assign to, or take as parameters."""
    return {*stored_names(nodes), *(node.arg for node in nodes if isinstance(node, ast.arg))}


def local_names(scope: ast.AST) -> set[str]:
    return bound_names(list(own_nodes(scope)))


def free_names(scope: ast.AST) -> set[str]:
    """What a function or comprehension reads from the scopes around it."""
    free = _read_names(scope) - local_names(scope)
    if isinstance(scope, Comprehension):  # its first sequence is found outside it
        free |= _read_names(ast.Expr(scope.generators[0].iter))
    return free


def _read_names(scope: ast.AST) -> set[str]:
    names = set()
    for node in own_nodes(scope):
        if isinstance(node, ast.Name):
            names.add(node.id)
        elif isinstance(node, Function | Comprehension | ast.Lambda):
            names |= free_names(node)
    return names
