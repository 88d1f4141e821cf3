"""Variables that may be read before they are assigned. numba would read them as 0.

Such a variable holds None at first, and then a tuple of its value.
"""

import ast
from typing import Any

from numba import types
from numba.extending import intrinsic

from swarmrig.engines.kernel.faithful.dispatch import refusal, unless_none
from swarmrig.engines.kernel.faithful.syntax import OURS, Function, local_names, parameters

_UNBOUND = "this reads a variable that has no value yet"


def maybe_unbound(function: Function) -> set[str]:
    names = local_names(function)
    read_early: set[str] = set()

    def note_reads(node: ast.AST, bound: set[str]) -> None:
        for inner in ast.walk(node):
            if isinstance(inner, ast.AugAssign) and isinstance(inner.target, ast.Name):
                read_early.update({inner.target.id} - bound)
            if isinstance(inner, ast.Name) and isinstance(inner.ctx, ast.Load):
                read_early.update({inner.id} - bound)

    def follow(body: list[ast.stmt], bound: set[str]) -> set[str]:
        """Gives the names that surely have a value afterwards."""
        for node in body:
            match node:
                case ast.If(test, then, otherwise):
                    note_reads(test, bound)
                    bound = follow(then, bound) & follow(otherwise, bound)
                case ast.While(test, loop, otherwise):
                    note_reads(test, bound)
                    follow(loop, bound)
                    follow(otherwise, bound)
                case ast.For(target, values, loop, otherwise):
                    note_reads(ast.Tuple([target, values]), bound)
                    follow(loop, bound | _assigned(target))
                    follow(otherwise, bound)
                case _:
                    note_reads(node, bound)
                    if isinstance(node, ast.Return | ast.Raise | ast.Break | ast.Continue):
                        return names
                    if isinstance(node, ast.Assign):
                        bound = bound.union(*map(_assigned, node.targets))
                    if isinstance(node, ast.AnnAssign) and node.value:
                        bound = bound | _assigned(node.target)
        return bound

    follow(function.body, set(parameters(function)))
    return {name for name in read_early & names if not name.startswith(OURS)}


def _assigned(target: ast.expr) -> set[str]:
    if isinstance(target, ast.Tuple | ast.List):
        return {name for part in target.elts for name in _assigned(part)}
    return {target.id} if isinstance(target, ast.Name) else set()


@intrinsic
def value_of(_: Any, variable: Any) -> Any:
    if variable == types.none:
        raise refusal(_UNBOUND)
    held = types.Optional(unless_none(variable))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        optional = context.make_helper(builder, held, arguments[0])
        with builder.if_then(builder.not_(optional.valid), likely=False):
            context.call_conv.return_user_exc(builder, UnboundLocalError, (_UNBOUND,))
        value = builder.extract_value(optional.data, 0)
        context.nrt.incref(builder, held.type[0], value)
        return value

    return held.type[0](held), generate
