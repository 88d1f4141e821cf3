"""The expressions that a rule may use, each with its rewriting."""

import ast
from typing import TYPE_CHECKING, Any

import numpy as np

from swarmrig.engines.kernel.faithful import lists, memory, numbers, unbound, values
from swarmrig.engines.kernel.faithful.numbers import EQUAL, GREATER, LESS, UNORDERED
from swarmrig.engines.kernel.faithful.syntax import Refused, located, not_allowed, read

if TYPE_CHECKING:
    from swarmrig.engines.kernel.faithful.scope import Scope

_ARITHMETIC = {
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


def expression(node: ast.expr, scope: "Scope") -> ast.expr:
    return located(_rewrite(node, scope), node)


def _rewrite(node: ast.expr, scope: "Scope") -> ast.expr:
    if scope.is_global(node):
        if helper := scope.helper(scope.meaning(node), node):
            return scope.refer(scope.compile_helper(helper, node))
        return constant(scope.meaning(node), node, scope)
    match node:
        case ast.Constant(value):
            return constant(value, node, scope)
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
            return constant(-value, node, scope)
        case ast.Name(name):
            return scope.call(unbound.value_of, read(name)) if name in scope.doubtful else node
        case ast.NamedExpr(target, value):
            held = ast.NamedExpr(target, scope.to_hold(target.id, expression(value, scope)))
            return scope.call(unbound.value_of, held) if target.id in scope.doubtful else held
        case ast.Await(value):
            return expression(value, scope)
        case ast.Attribute(ast.Name() as owner, field):
            return _field(owner, field, scope)
        case ast.Subscript(sequence, ast.Slice() as cut):
            return _part(expression(sequence, scope), cut, scope)
        case ast.Subscript(sequence, index):
            whole = expression(sequence, scope)
            if (place := _written_out(index)) is not None:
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
            return ast.IfExp(
                condition(test, scope), expression(then, scope), expression(otherwise, scope)
            )
        case ast.Call():
            return scope.rewrite_call(node, scope)
    raise not_allowed(node)


def condition(node: ast.expr, scope: "Scope") -> ast.expr:
    """Gives one of numba's own booleans."""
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


def as_number(node: ast.expr, scope: "Scope") -> ast.expr:
    return scope.call(values.as_number, expression(node, scope))


def as_whole(node: ast.expr, scope: "Scope") -> ast.expr:
    return scope.call(numbers.as_whole, expression(node, scope))


def kept(node: ast.expr, scope: "Scope") -> ast.expr:
    """A value that is returned, or put in a tuple."""
    return scope.call(memory.plain, expression(node, scope))


def listed(node: ast.expr, scope: "Scope") -> ast.expr:
    return scope.call(values.as_item, expression(node, scope))


def slice_of(cut: ast.Slice, scope: "Scope") -> ast.expr:
    bounds = [cut.lower, cut.upper, cut.step]
    return scope.call(slice, *(as_whole(b, scope) if b else ast.Constant(None) for b in bounds))


def operate(operator: ast.operator, left: ast.expr, right: ast.expr, scope: "Scope") -> ast.expr:
    """The operands are rewritten already."""
    if isinstance(operator, ast.Add):
        return scope.call(values.add, left, right)
    if isinstance(operator, ast.Mult):
        return scope.call(values.multiply, left, right)
    if function := _ARITHMETIC.get(type(operator)):
        return scope.call(function, *(scope.call(values.as_number, x) for x in (left, right)))
    left, right = (scope.call(numbers.as_whole, operand) for operand in (left, right))
    return scope.call(numbers.number, ast.BinOp(left, operator, right))


def constant(value: object, node: ast.AST, scope: "Scope") -> ast.expr:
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


def _frozen(value: object, is_all_whole: bool) -> Any:
    """In a form that numba takes as a constant, and lets nothing change. Its rows are alike."""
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


def _written_out(node: ast.expr | None) -> int | None:
    """The value of a whole number such as `2` or `-1`."""
    match node:
        case ast.Constant(int() as value):
            return int(value)
        case ast.UnaryOp(ast.USub(), ast.Constant(int() as value)):
            return -value
    return None


def _part(whole: ast.expr, cut: ast.Slice, scope: "Scope") -> ast.expr:
    bounds = [cut.lower, cut.upper, cut.step]
    if any(bound and _written_out(bound) is None for bound in bounds):
        return scope.call(lists.part, whole, slice_of(cut, scope))
    return scope.call(lists.fixed_part(*map(_written_out, bounds)), whole)


def _field(owner: ast.Name, field: str, scope: "Scope") -> ast.expr:
    holder = expression(owner, scope)
    if field in scope.copied and owner.id != "p":
        return own_list(holder, field, ast.Load(), scope)
    return scope.call(memory.load_field, holder, in_record(holder, field, ast.Load()))


def in_record(holder: ast.expr, field: str, use: ast.expr_context) -> ast.expr:
    return ast.Attribute(ast.Attribute(holder, "record", ast.Load()), field, use)


def own_list(holder: ast.expr, field: str, use: ast.expr_context, scope: "Scope") -> ast.expr:
    place = ast.Constant(list(scope.copied).index(field))
    return ast.Subscript(ast.Attribute(holder, "lists", ast.Load()), place, use)


def _deciding_value(operator: ast.boolop, parts: list[ast.expr], scope: "Scope") -> ast.expr:
    if len(parts) == 1:
        return expression(parts[0], scope)
    setting, first = scope.remember(expression(parts[0], scope))
    test, rest = scope.call(values.truth, setting), _deciding_value(operator, parts[1:], scope)
    if isinstance(operator, ast.Or):
        return ast.IfExp(test, first, rest)
    return ast.IfExp(test, rest, first)


def _text(node: ast.expr, scope: "Scope") -> str | None:
    value = scope.meaning(node) if scope.is_global(node) else getattr(node, "value", None)
    return value if isinstance(value, str) else None


def _comparisons(node: ast.Compare, scope: "Scope") -> ast.expr:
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
