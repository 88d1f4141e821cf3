"""Which lists of `me` must be true lists during a turn.

A list that is only indexed and read can stay in the robot's record, which is far faster. Once a
rule replaces or resizes lists, it matters which names share one, and the record cannot show that.
"""

import ast
from collections.abc import Collection, Sequence

from swarmrig.engines.kernel.faithful.syntax import Function, own_nodes
from swarmrig.rules.lint import RESIZING

_READING = ("len", "sorted", "list", "any", "all", "zip", "enumerate")
_REDUCING = ("min", "max", "sum")  # with more arguments, these may give one of them back


def copied_lists(functions: Sequence[Function], lists: Collection[str]) -> dict[str, int]:
    """Each with a line that takes it out of `me` or changes it. `tick` is the first function."""
    pairs = [
        (node, parent)
        for function in functions
        for parent in ast.walk(function)
        for node in ast.iter_child_nodes(parent)
    ]
    refills = _refills(functions[0])
    leaving = {
        node.attr: node.lineno
        for node, parent in reversed(pairs)
        if isinstance(node, ast.Attribute)
        and node.attr in lists
        and not (_stays(parent) or node in refills)
    }
    return leaving if any(_reshapes(node, leaving) for node, _ in pairs) else {}


def _refills(tick: Function) -> set[ast.AST]:
    """The targets of statements like `me.votes = [0] * 3`, which can write over the old list.

    That is so if nothing is still using the old list, and in `tick` only a loop could be.
    """
    targets: set[ast.Attribute] = set()
    for node in own_nodes(tick):
        match node:
            case ast.Assign([ast.Attribute() as target], value) if _is_new_list(value):
                targets.add(target)
    for loop in own_nodes(tick):
        if isinstance(loop, ast.For):
            in_use = {getattr(node, "attr", None) for node in ast.walk(loop.iter)}
            targets -= {node for node in ast.walk(loop) if getattr(node, "attr", "") in in_use}
    return {*targets}


def _is_new_list(value: ast.expr) -> bool:
    """And likely of the old one's length, which a list that is only added to is not."""
    if isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add):
        return any(isinstance(node, ast.Slice) for node in ast.walk(value))
    return isinstance(value, ast.List | ast.ListComp | ast.BinOp)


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
        case ast.Call(func=ast.Name(id=function), args=given):
            return function in _READING or (function in _REDUCING and len(given) == 1)
    return isinstance(parent, ast.BinOp | ast.Compare | ast.For | ast.comprehension)
