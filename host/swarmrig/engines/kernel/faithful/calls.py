"""The functions and methods that a rule may call, each with its rewriting."""

import ast
from collections.abc import Hashable
from contextlib import suppress

from swarmrig.engines.kernel.faithful import lists, maths, numbers, values
from swarmrig.engines.kernel.faithful.expressions import (
    as_number,
    as_whole,
    condition,
    constant,
    expression,
    kept,
    listed,
)
from swarmrig.engines.kernel.faithful.lifting import KEYS
from swarmrig.engines.kernel.faithful.numbers import GREATER, LESS
from swarmrig.engines.kernel.faithful.scope import Helper, Scope
from swarmrig.engines.kernel.faithful.syntax import located, not_allowed, parameters
from swarmrig.model.rules.operations import OPERATIONS


def rewrite_call(node: ast.Call, scope: Scope) -> ast.expr:
    if any(named.arg is None for named in node.keywords):
        raise not_allowed(node)
    if scope.is_global(node.func):
        function = scope.meaning(node.func)
        if helper := scope.helper(function, node):
            return _call_helper(helper, node, scope)
        if isinstance(function, Hashable):
            return _call_built_in(function, node, scope)
    match node.func:
        case ast.Name() if not node.keywords:  # a function that was passed to this one
            given = [expression(each, scope) for each in node.args]
            return ast.Call(expression(node.func, scope), given, [])
        case ast.Attribute(ast.Name() as world, name) if name in OPERATIONS:
            given = [*node.args, *(named.value for named in node.keywords)]
            method = ast.Attribute(expression(world, scope), name, ast.Load())
            asked = ast.Call(method, [as_whole(each, scope) for each in given], [])
            return scope.call(numbers.number, asked)
        case ast.Attribute(owner, "append") if len(node.args) == 1 and not node.keywords:
            # numba learns what an empty list holds only from a plain `append` to its variable.
            target = expression(owner, scope)
            if getattr(owner, "id", None) not in scope.grown:
                target = scope.call(values.resizable, target)
            append = ast.Attribute(target, "append", ast.Load())
            return ast.Call(append, [listed(node.args[0], scope)], [])
        case ast.Attribute(owner, name) if not node.keywords:
            if of_lists := lists.METHODS.get((name, len(node.args))):
                given = [listed(each, scope) for each in node.args]
                return scope.call(of_lists, expression(owner, scope), *given)
    raise not_allowed(node)


def source_of_values(node: ast.expr, scope: Scope, is_in_loop: bool = False) -> ast.expr:
    """What a loop, or a function such as `sum`, goes through."""
    function = scope.called(node)
    made: ast.expr
    match node:
        case ast.Call(args=[_, *_], keywords=[]) if function is zip:
            made = scope.call(zip, *(source_of_values(a, scope, is_in_loop) for a in node.args))
        case ast.Call(args=[first, *rest]) if function is enumerate:
            starts = [as_whole(a, scope) for a in (*rest, *(k.value for k in node.keywords))]
            made = scope.call(enumerate, source_of_values(first, scope, is_in_loop), *starts)
        # This is a copy, so a loop's body could change the list unseen.
        case ast.Call(args=[only], keywords=[]) if function is reversed and not is_in_loop:
            made = scope.call(lists.backwards, expression(only, scope))
        case _:
            made = scope.call(values.iterable, expression(node, scope))
    return located(made, node)


def _call_helper(helper: Helper, node: ast.Call, scope: Scope) -> ast.expr:
    given = [expression(each, scope) for each in node.args]
    named = {each.arg: expression(each.value, scope) for each in node.keywords}
    for name in parameters(helper.definition)[len(given) :]:
        if name not in named and name in helper.defaults:
            named[name] = constant(helper.defaults[name], helper.definition, scope)
    keywords = [ast.keyword(name, value) for name, value in named.items()]
    return ast.Call(scope.refer(scope.compile_helper(helper, node)), given, keywords)


def _call_built_in(function: Hashable, node: ast.Call, scope: Scope) -> ast.expr:
    if function in (min, max, sorted):
        return _choose(function, node, scope)
    if function is print:
        shown = [part for each in node.args for part in _printed(each, scope)]
        return scope.call(print, *shown)
    if node.keywords:
        raise not_allowed(node)
    match node.args:
        case [ast.Constant(str() as text)] if function is float:
            with suppress(ValueError):
                return constant(float(text), node, scope)
        case given if (function, len(given)) in maths.FUNCTIONS:
            checked = maths.FUNCTIONS[function, len(given)]
            return scope.call(checked, *(as_number(each, scope) for each in given))
        case [_, *rest] if function is range and len(rest) <= 2:
            bounds = [as_number(each, scope) for each in node.args]
            zero, one = constant(0, node, scope), constant(1, node, scope)
            start, stop, step, *_ = [*bounds, one] if rest else [zero, *bounds, one]
            return scope.call(lists.make_range, start, stop, step)
        case [only] if function is bool:
            return scope.call(numbers.number, condition(only, scope))
        case [ast.Call(args=[only], keywords=[]) as inner] if (
            function is len and scope.called(inner) is set
        ):
            members = scope.call(lists.indexable, source_of_values(only, scope))
            return scope.call(lists.count_distinct, members)
        case [only] if function is len:
            length = scope.call(len, scope.call(values.sequence, expression(only, scope)))
            return scope.call(numbers.number, length)
        case [] if function is list:
            return scope.call(values.empty_list)
        case [only] if function is list:
            return scope.call(values.to_list, source_of_values(only, scope))
        case [terms, *rest] if function is sum and len(rest) <= 1:
            start = expression(rest[0], scope) if rest else constant(0, node, scope)
            return scope.call(lists.total, source_of_values(terms, scope), start)
        case [only] if function in (any, all):
            wanted = ast.Constant(function is any)
            found = scope.call(lists.holds, source_of_values(only, scope), wanted)
            return scope.call(numbers.number, ast.Compare(found, [ast.Eq()], [wanted]))
    raise not_allowed(node)


def _choose(function: Hashable, node: ast.Call, scope: Scope) -> ast.expr:
    """min, max and sorted."""
    named = {each.arg: each.value for each in node.keywords}
    order: ast.expr = ast.Constant(GREATER if function is max else LESS)
    if function is sorted and "reverse" in named:
        order = ast.IfExp(condition(named.pop("reverse"), scope), ast.Constant(GREATER), order)
    keys = named.pop(KEYS, None)
    if named or not node.args or (function is sorted and len(node.args) > 1):
        raise not_allowed(node)
    if len(node.args) > 1:
        best = expression(node.args[0], scope)
        for other in node.args[1:]:
            best = scope.call(lists.better, best, expression(other, scope), order)
        return best
    # `sorted` takes its values before `reverse` can change them.
    taking = values.to_list if function is sorted else lists.indexable
    setting, again = scope.remember(scope.call(taking, source_of_values(node.args[0], scope)))
    choosing = lists.in_order if function is sorted else lists.best_of
    return scope.call(choosing, setting, expression(keys, scope) if keys else again, order)


def _printed(node: ast.expr, scope: Scope) -> list[ast.expr]:
    """Text has no other use in a rule. An f-string is printed in pieces, without its formats."""
    match node:
        case ast.Constant(str()):
            return [node]
        case ast.JoinedStr(pieces):
            return [part for piece in pieces for part in _printed(piece, scope)]
        case ast.FormattedValue(value):
            return _printed(value, scope)
    return [kept(node, scope)]
