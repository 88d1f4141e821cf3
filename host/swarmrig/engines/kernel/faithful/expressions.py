"""The expressions that a rule may use, each with its rewriting.

The operators come first, and then the calls of helpers, methods and built-in functions.
"""

import ast
from collections.abc import Hashable
from contextlib import suppress

import numpy as np

from swarmrig.engines.kernel.faithful import lists, maths, memory, numbers, syntax, values
from swarmrig.engines.kernel.faithful.numbers import EQUAL, GREATER, LESS, UNORDERED
from swarmrig.engines.kernel.faithful.scope import Helper, Scope
from swarmrig.engines.kernel.faithful.syntax import Refused, located, not_allowed, read
from swarmrig.engines.kernel.faithful.unbound import value_of
from swarmrig.model.rules.operations import OPERATIONS

ARITHMETIC = {
    ast.Sub: numbers.subtract,
    ast.Div: numbers.divide,
    ast.FloorDiv: numbers.floor_divide,
    ast.Mod: numbers.modulo,
    ast.Pow: numbers.power,
    ast.LShift: numbers.shift_left,
    ast.RShift: numbers.shift_right,
}
_TRUE_FOR = {
    ast.Lt: LESS,
    ast.LtE: LESS | EQUAL,
    ast.Gt: GREATER,
    ast.GtE: GREATER | EQUAL,
    ast.Eq: EQUAL,
    ast.NotEq: LESS | GREATER | UNORDERED,
}


def expression(node: ast.expr, scope: Scope) -> ast.expr:
    return located(_rewrite(node, scope), node)


def _rewrite(node: ast.expr, scope: Scope) -> ast.expr:
    if scope.is_global(node):
        if helper := scope.program.helper(scope.meaning(node), node):
            return scope.refer(scope.program.compile(helper, node))
        return constant(scope.meaning(node), node, scope)
    match node:
        case ast.Constant(value):
            return constant(value, node, scope)
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
            return constant(-value, node, scope)
        case ast.Name(name):
            return scope.call(value_of, read(name)) if name in scope.unbound else node
        case ast.NamedExpr(target, value):
            held = ast.NamedExpr(target, scope.to_hold(target.id, expression(value, scope)))
            return scope.call(value_of, held) if target.id in scope.unbound else held
        case ast.Await(value):
            return expression(value, scope)
        case ast.Attribute(ast.Name() as owner, field):
            return _field(owner, field, scope)
        case ast.Subscript(sequence, ast.Slice() as cut):
            return _part(expression(sequence, scope), cut, scope)
        case ast.Subscript(sequence, index):
            whole = expression(sequence, scope)
            if (place := _literal_int(index)) is not None:
                whole = scope.call(lists.alike_at, whole, ast.Constant(place))
            return scope.call(lists.item, whole, expression(index, scope))
        case ast.List([]):
            return scope.call(values.empty_list)
        case ast.List(parts):
            return ast.List([listed(part, scope) for part in parts], ast.Load())
        case ast.Tuple(parts):
            return ast.Tuple([kept(part, scope) for part in parts], ast.Load())
        case ast.BinOp(left, operator, right) if not isinstance(operator, ast.MatMult):
            return operate(operator, expression(left, scope), expression(right, scope), scope)
        case ast.UnaryOp(ast.USub(), operand):
            return scope.call(numbers.negate, as_number(operand, scope))
        case ast.UnaryOp(ast.UAdd(), operand):
            return as_number(operand, scope)
        case ast.UnaryOp(ast.Invert(), operand):
            return scope.call(numbers.number, ast.UnaryOp(ast.Invert(), as_whole(operand, scope)))
        case ast.UnaryOp(ast.Not()) | ast.Compare():
            return scope.call(numbers.number, condition(node, scope))
        case ast.BoolOp(operator, parts):
            return _deciding_value(operator, parts, scope)
        case ast.IfExp(test, then, otherwise):
            is_true = condition(test, scope)
            return ast.IfExp(is_true, expression(then, scope), expression(otherwise, scope))
        case ast.Call():
            return _call(node, scope)
    raise not_allowed(node)


def condition(node: ast.expr, scope: Scope) -> ast.expr:
    """Rewrites a test so that it gives a plain boolean, where `expression` gives a Number."""
    made: ast.expr
    match node:
        case ast.Constant(bool()):
            made = node
        case ast.UnaryOp(ast.Not(), operand):
            made = ast.UnaryOp(ast.Not(), condition(operand, scope))
        case ast.BoolOp(operator, parts):
            made = ast.BoolOp(operator, [condition(part, scope) for part in parts])
        case ast.Compare(left, [ast.Eq() | ast.NotEq() as operator], [right]) if None not in (
            texts := (_text(left, scope), _text(right, scope))
        ):
            made = ast.Constant((texts[0] == texts[1]) == isinstance(operator, ast.Eq))
        case ast.Compare():
            made = _comparisons(node, scope)
        case _:
            made = scope.call(values.truth, expression(node, scope))
    return located(made, node)


def as_number(node: ast.expr, scope: Scope) -> ast.expr:
    return scope.call(values.as_number, expression(node, scope))


def as_whole(node: ast.expr, scope: Scope) -> ast.expr:
    return scope.call(numbers.as_whole, expression(node, scope))


def kept(node: ast.expr, scope: Scope) -> ast.expr:
    """Rewrites a value that is returned, or put in a tuple."""
    return scope.call(memory.plain, expression(node, scope))


def listed(node: ast.expr, scope: Scope) -> ast.expr:
    """Rewrites a value that is put in a list."""
    return scope.call(values.as_item, expression(node, scope))


def slice_of(cut: ast.Slice, scope: Scope) -> ast.expr:
    bounds = [cut.lower, cut.upper, cut.step]
    return scope.call(slice, *(as_whole(b, scope) if b else ast.Constant(None) for b in bounds))


def operate(operator: ast.operator, left: ast.expr, right: ast.expr, scope: Scope) -> ast.expr:
    """The operands are rewritten already."""
    if isinstance(operator, ast.Add):
        return scope.call(values.add, left, right)
    if isinstance(operator, ast.Mult):
        return scope.call(values.multiply, left, right)
    if function := ARITHMETIC.get(type(operator)):
        return scope.call(function, *(scope.call(values.as_number, x) for x in (left, right)))
    left, right = (scope.call(numbers.as_whole, operand) for operand in (left, right))
    return scope.call(numbers.number, ast.BinOp(left, operator, right))


def constant(value: object, node: ast.AST, scope: Scope) -> ast.expr:
    if value is None:
        return ast.Constant(None)
    try:
        return scope.refer(_frozen(value, _is_all_whole(value)))
    except OverflowError as error:
        raise Refused(node, str(error)) from None
    except TypeError:
        what = ast.unparse(node)
        raise Refused(node, f"`{what:.60}` is not a number, or a list or tuple of them") from None


def _is_all_whole(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_all_whole, value))
    return isinstance(value, int)


def _frozen(value: object, is_all_whole: bool) -> object:
    """The value in a read-only form that numba takes as a constant.

    `is_all_whole` is of the outermost list, so that all the lists within it get the same type.
    """
    if isinstance(value, int | float):
        return numbers.constant(value)
    if not isinstance(value, list | tuple):
        raise TypeError
    if isinstance(value, tuple) or not all(isinstance(item, int | float) for item in value):
        return tuple(_frozen(item, is_all_whole) for item in value)
    if is_all_whole:
        array = np.array([numbers.constant(item).whole for item in value], np.int64)
    else:
        array = np.array([memory.pack(item) for item in value])
    array.flags.writeable = False
    return array


def _literal_int(node: ast.expr | None) -> int | None:
    """The value of a whole number such as `2` or `-1`."""
    match node:
        case ast.Constant(int() as value):
            return int(value)
        case ast.UnaryOp(ast.USub(), ast.Constant(int() as value)):
            return -value
    return None


def _part(whole: ast.expr, cut: ast.Slice, scope: Scope) -> ast.expr:
    bounds = [cut.lower, cut.upper, cut.step]
    if any(bound and _literal_int(bound) is None for bound in bounds):
        return scope.call(lists.part, whole, slice_of(cut, scope))
    return scope.call(lists.fixed_part(*map(_literal_int, bounds)), whole)


def _field(owner: ast.Name, field: str, scope: Scope) -> ast.expr:
    holder = expression(owner, scope)
    if field in scope.program.copied and owner.id != "p":
        return own_list(holder, field, ast.Load(), scope)
    return scope.call(memory.load_field, holder, in_record(holder, field, ast.Load()))


def in_record(holder: ast.expr, field: str, use: ast.expr_context) -> ast.expr:
    return ast.Attribute(ast.Attribute(holder, "record", ast.Load()), field, use)


def own_list(holder: ast.expr, field: str, use: ast.expr_context, scope: Scope) -> ast.expr:
    place = ast.Constant(list(scope.program.copied).index(field))
    return ast.Subscript(ast.Attribute(holder, "lists", ast.Load()), place, use)


def _deciding_value(operator: ast.boolop, parts: list[ast.expr], scope: Scope) -> ast.expr:
    """Rewrites `and` and `or`, which give the operand that settles the result."""
    if len(parts) == 1:
        return expression(parts[0], scope)
    setting, first = scope.remember(expression(parts[0], scope))
    test, rest = scope.call(values.truth, setting), _deciding_value(operator, parts[1:], scope)
    if isinstance(operator, ast.Or):
        return ast.IfExp(test, first, rest)
    return ast.IfExp(test, rest, first)


def _text(node: ast.expr, scope: Scope) -> str | None:
    value = scope.meaning(node) if scope.is_global(node) else getattr(node, "value", None)
    return value if isinstance(value, str) else None


def _comparisons(node: ast.Compare, scope: Scope) -> ast.expr:
    tests, left = [], expression(node.left, scope)
    for place, (operator, operand) in enumerate(zip(node.ops, node.comparators, strict=True)):
        is_last = place + 1 == len(node.ops)
        if is_last and isinstance(operator, ast.In | ast.NotIn) and isinstance(operand, ast.Set):
            operand = located(ast.Tuple(operand.elts, ast.Load()), operand)
        right = again = expression(operand, scope)
        if not is_last:
            right, again = scope.remember(right)
        if isinstance(operator, ast.Is | ast.IsNot):
            if not (isinstance(operand, ast.Constant) and operand.value is None):
                raise Refused(node, "`is` can only test for None. Use `==`")
            test = scope.call(values.is_none, left)
        elif isinstance(operator, ast.In | ast.NotIn):
            test = scope.call(lists.is_in, left, right)
        else:
            is_ordering = ast.Constant(not isinstance(operator, ast.Eq | ast.NotEq))
            order = scope.call(values.compare, left, right, is_ordering)
            matches = ast.BinOp(order, ast.BitAnd(), ast.Constant(_TRUE_FOR[type(operator)]))
            test = ast.Compare(matches, [ast.NotEq()], [ast.Constant(0)])
        is_negated = isinstance(operator, ast.IsNot | ast.NotIn)
        tests.append(ast.UnaryOp(ast.Not(), test) if is_negated else test)
        left = again
    return tests[0] if len(tests) == 1 else ast.BoolOp(ast.And(), tests)


def _call(node: ast.Call, scope: Scope) -> ast.expr:
    if any(named.arg is None for named in node.keywords):
        raise not_allowed(node)
    if scope.is_global(node.func):
        function = scope.meaning(node.func)
        if helper := scope.program.helper(function, node):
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


def as_iterable(node: ast.expr, scope: Scope, is_in_loop: bool = False) -> ast.expr:
    """Rewrites the iterable of a loop, or of a function such as `sum`."""
    function = scope.called(node)
    made: ast.expr
    match node:
        case ast.Call(args=[_, *_], keywords=[]) if function is zip:
            made = scope.call(zip, *(as_iterable(a, scope, is_in_loop) for a in node.args))
        case ast.Call(args=[first, *rest]) if function is enumerate:
            starts = [as_whole(a, scope) for a in (*rest, *(k.value for k in node.keywords))]
            made = scope.call(enumerate, as_iterable(first, scope, is_in_loop), *starts)
        # `backwards` makes a copy, so a loop would miss the changes that its body makes.
        case ast.Call(args=[only], keywords=[]) if function is reversed and not is_in_loop:
            made = scope.call(lists.backwards, expression(only, scope))
        case _:
            made = scope.call(values.iterable, expression(node, scope))
    return located(made, node)


def _call_helper(helper: Helper, node: ast.Call, scope: Scope) -> ast.expr:
    given = [expression(each, scope) for each in node.args]
    named = {each.arg: expression(each.value, scope) for each in node.keywords}
    for name in syntax.parameters(helper.definition)[len(given) :]:
        if name not in named and name in helper.defaults:
            named[name] = constant(helper.defaults[name], helper.definition, scope)
    keywords = [ast.keyword(name, value) for name, value in named.items()]
    return ast.Call(scope.refer(scope.program.compile(helper, node)), given, keywords)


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
        case [ast.Call(_, [only], []) as inner] if function is len and scope.called(inner) is set:
            members = scope.call(lists.indexable, as_iterable(only, scope))
            return scope.call(lists.count_distinct, members)
        case [only] if function is len:
            length = scope.call(len, scope.call(values.sequence, expression(only, scope)))
            return scope.call(numbers.number, length)
        case [] if function is list:
            return scope.call(values.empty_list)
        case [only] if function is list:
            return scope.call(values.to_list, as_iterable(only, scope))
        case [terms, *rest] if function is sum and len(rest) <= 1:
            start = expression(rest[0], scope) if rest else constant(0, node, scope)
            return scope.call(lists.total, as_iterable(terms, scope), start)
        case [only] if function in (any, all):
            wanted = ast.Constant(function is any)
            found = scope.call(lists.holds, as_iterable(only, scope), wanted)
            return scope.call(numbers.number, ast.Compare(found, [ast.Eq()], [wanted]))
    raise not_allowed(node)


def _choose(function: Hashable, node: ast.Call, scope: Scope) -> ast.expr:
    """Rewrites a call of `min`, `max` or `sorted`."""
    named = {each.arg: each.value for each in node.keywords}
    order: ast.expr = ast.Constant(GREATER if function is max else LESS)
    if function is sorted and "reverse" in named:
        order = ast.IfExp(condition(named.pop("reverse"), scope), ast.Constant(GREATER), order)
    keys = named.pop(syntax.KEYS, None)
    if named or not node.args or (function is sorted and len(node.args) > 1):
        raise not_allowed(node)
    if len(node.args) > 1:
        best = expression(node.args[0], scope)
        for other in node.args[1:]:
            best = scope.call(lists.better, best, expression(other, scope), order)
        return best
    # `sorted` takes its values before `reverse` can change them.
    taking = values.to_list if function is sorted else lists.indexable
    setting, again = scope.remember(scope.call(taking, as_iterable(node.args[0], scope)))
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
