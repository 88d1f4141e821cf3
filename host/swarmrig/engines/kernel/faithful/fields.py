"""Which lists of `me` must be true lists during a turn.

A list that is only indexed and read can stay in the robot's record, which is far faster. Once a
rule replaces or resizes lists, it matters which names share one, and the record cannot show that.
"""

import ast
from collections.abc import Collection, Iterable

from swarmrig.engines.kernel.faithful.syntax import Function
from swarmrig.rules.lint import RESIZING

_READING = ("len", "sum", "min", "max", "sorted", "list", "any", "all", "zip", "enumerate")


def copied_lists(functions: Iterable[Function], lists: Collection[str]) -> dict[str, int]:
    """Each with a line that takes it out of `me` or changes it."""
    pairs = [
        (node, parent)
        for function in functions
        for parent in ast.walk(function)
        for node in ast.iter_child_nodes(parent)
    ]
    if not any(_reshapes(node, lists) for node, _ in pairs):
        return {}
    return {
        node.attr: node.lineno
        for node, parent in reversed(pairs)
        if isinstance(node, ast.Attribute) and node.attr in lists and not _stays(parent)
    }


def _reshapes(node: ast.AST, lists: Collection[str]) -> bool:
    match node:
        case ast.Attribute(attr=name, ctx=use):
            return name in RESIZING or (name in lists and isinstance(use, ast.Store))
        case ast.Subscript(ctx=ast.Del()) | ast.Subscript(slice=ast.Slice(), ctx=ast.Store()):
            return True
        case ast.AugAssign(value=ast.List() | ast.ListComp()):
            return True
    return False


def _stays(parent: ast.AST) -> bool:
    """Whether this use of a field neither reshapes the list nor lets another name have it."""
    match parent:
        case ast.Subscript():
            return not _reshapes(parent, ())
        case ast.Attribute(attr=method):
            return method not in RESIZING
        case ast.Call(func=ast.Name(id=function)):
            return function in _READING
    return isinstance(parent, ast.BinOp | ast.Compare | ast.For | ast.comprehension)
