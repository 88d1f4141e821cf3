"""Which lists of `me` must be true lists during a turn.

A list that is only indexed and read can stay in the robot's record, which is far faster. Once a
rule replaces or resizes lists, it matters which names share one, and the record cannot show that.
"""

import ast
from collections.abc import Collection, Sequence

from swarmrig.engines.kernel.faithful.syntax import Function, bound_names, own_nodes
from swarmrig.model.rules.lint import RESIZING

_READING = ("len", "sorted", "list", "any", "all", "zip", "enumerate")
_REDUCING = ("min", "max", "sum")  # with more arguments, these may give one of them back
_MAKES_A_LIST = ast.List | ast.ListComp | ast.BinOp


def copied_lists(functions: Sequence[Function], lists: Collection[str]) -> dict[str, int]:
    """The fields to copy, each with a line that takes it out of `me` or changes it.

    `tick` is the first of the functions.
    """
    refills, uses = _refills(functions[0]), []
    for parent in (node for function in functions for node in ast.walk(function)):
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.Attribute) and not (_stays(parent) or node in refills):
                uses.append(node)
    leaving = {use.attr: use.lineno for use in reversed(uses) if use.attr in lists}
    return leaving if any(_may_reshape(function, leaving) for function in functions) else {}


def _may_reshape(function: Function, lists: Collection[str]) -> bool:
    """Whether it may resize or replace a list of `me`.

    A variable that only ever gets new lists cannot hold one of `me`, so it may be resized freely.
    """
    nodes = list(ast.walk(function))
    assignments = [node for node in nodes if isinstance(node, ast.Assign)]
    given_new = {node.targets[0] for node in assignments if isinstance(node.value, _MAKES_A_LIST)}
    aliases = bound_names([node for node in nodes if node not in given_new])
    return any(_reshapes(node, lists, aliases) for node in nodes)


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
    """Whether it makes a list that is likely to be as long as the old one, unlike `old + [x]`."""
    if isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add):
        return any(isinstance(node, ast.Slice) for node in ast.walk(value))
    return isinstance(value, _MAKES_A_LIST)


def _reshapes(node: ast.AST, lists: Collection[str], aliases: Collection[str]) -> bool:
    """`aliases` are the variables that may hold a list of `me`."""
    match node:
        case ast.Attribute(ast.Name(owner), method) if method in RESIZING:
            return owner in aliases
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
        case ast.Subscript(ctx=use):
            return not isinstance(use, ast.Del)  # a slice is set in place, at its own length
        case ast.Attribute(attr=method):
            return method in ("sort", "reverse") or method not in RESIZING
        case ast.Call(func=ast.Name(id=function), args=given):
            return function in _READING or (function in _REDUCING and len(given) == 1)
    return isinstance(parent, ast.BinOp | ast.Compare | ast.For | ast.comprehension)
