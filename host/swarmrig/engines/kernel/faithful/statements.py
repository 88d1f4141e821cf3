"""The statements that a rule may use, each with its rewriting."""

import ast

from swarmrig.engines.kernel.faithful import expressions, lists, memory, numbers, values
from swarmrig.engines.kernel.faithful.expressions import condition, expression, in_record, slice_of
from swarmrig.engines.kernel.faithful.scope import Scope
from swarmrig.engines.kernel.faithful.syntax import assign, located, not_allowed, read

# These change a list in place. Each other `a op= b` means `a = a op b`.
_IN_PLACE = {ast.Add: values.add_in_place, ast.Mult: values.multiply_in_place}


def block(body: list[ast.stmt], scope: Scope) -> list[ast.stmt]:
    return [located(made, node) for node in body for made in _rewrite(node, scope)]


def _rewrite(node: ast.stmt, scope: Scope) -> list[ast.stmt]:
    match node:
        case ast.Pass() | ast.Break() | ast.Continue() | ast.Return(None):
            return [node]
        case ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
            return [ast.Pass()]
        case ast.Expr(value):
            return [ast.Expr(expression(value, scope))]
        case ast.Return(ast.expr() as value):
            return [ast.Return(expressions.kept(value, scope))]
        case ast.AnnAssign(target, _, ast.expr() as value):
            return _rewrite(ast.Assign([target], value), scope)
        case ast.Assign([ast.Name(name)], ast.List([])) if name in scope.grown:
            return [node]
        case ast.Assign([ast.Name(name)], value):
            return [assign(name, scope.to_hold(name, expression(value, scope)))]
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(parts)) if len(targets) == len(parts):
            return _store_each(targets, [expression(part, scope) for part in parts], scope)
        case ast.Assign(targets, value):
            name = scope.new_name()
            stores = [made for target in targets for made in _store(target, read(name), scope)]
            return [assign(name, expression(value, scope)), *stores]
        case ast.AugAssign(op=operator) if not isinstance(operator, ast.MatMult):
            return _update(node, scope)
        case ast.Delete(targets):
            return [ast.Expr(_delete(target, scope)) for target in targets]
        case ast.If(test, then, otherwise):
            return [ast.If(condition(test, scope), block(then, scope), block(otherwise, scope))]
        case ast.While(test, body, otherwise):
            return [ast.While(condition(test, scope), block(body, scope), block(otherwise, scope))]
        case ast.For():
            return _for(node, scope)
        case ast.Assert(test, text):
            failure = _raise(AssertionError, [text] if text else [], scope)
            return [ast.If(ast.UnaryOp(ast.Not(), condition(test, scope)), [failure], [])]
        case ast.Raise(ast.Call(kind, given, []), None) if scope.is_global(kind):
            return [_raise(scope.meaning(kind), given, scope)]
        case ast.Raise(ast.Name() as kind, None) if scope.is_global(kind):
            return [_raise(scope.meaning(kind), [], scope)]
    raise not_allowed(node)


def _raise(kind: object, given: list[ast.expr], scope: Scope) -> ast.stmt:
    """Compiled rules have no strings, so a message that is not a constant is shown as source."""
    text = " ".join(str(a.value) if isinstance(a, ast.Constant) else ast.unparse(a) for a in given)
    return ast.Raise(scope.call(kind, ast.Constant(text)))


def _store(target: ast.expr, value: ast.expr, scope: Scope) -> list[ast.stmt]:
    """`value` is rewritten already, and has no effects."""
    match target:
        case ast.Name(name):
            return [assign(name, scope.to_hold(name, value))]
        case ast.Attribute(ast.Name() as owner, field) if not scope.is_global(owner):
            return _store_field(owner, field, value, scope)
        case ast.Subscript(sequence, ast.Slice() as cut):
            given = expression(sequence, scope), slice_of(cut, scope), value
            return [ast.Expr(scope.call(lists.set_part, *given))]
        case ast.Subscript(sequence, index):
            given = expression(sequence, scope), expression(index, scope), value
            return [ast.Expr(scope.call(lists.set_item, *given))]
        case ast.Tuple(parts) | ast.List(parts):
            whole = scope.new_name()
            checked = assign(whole, scope.call(lists.unpacked, value, ast.Constant(len(parts))))
            taken = [
                scope.call(memory.load, ast.Subscript(read(whole), ast.Constant(place), ast.Load()))
                for place in range(len(parts))
            ]
            return [checked, *_store_each(parts, taken, scope)]
    raise not_allowed(target)


def _store_each(targets: list[ast.expr], given: list[ast.expr], scope: Scope) -> list[ast.stmt]:
    """All the values are worked out before any is stored."""
    names = [scope.new_name() for _ in given]
    made = [assign(name, value) for name, value in zip(names, given, strict=True)]
    for target, name in zip(targets, names, strict=True):
        made += _store(target, read(name), scope)
    return made


def _store_field(owner: ast.Name, field: str, value: ast.expr, scope: Scope) -> list[ast.stmt]:
    me = scope.call(memory.changeable, expression(owner, scope))
    if field in scope.program.copied:
        place = expressions.own_list(me, field, ast.Store(), scope)
        new = scope.call(values.resizable, value)
    elif field in scope.program.list_fields:
        array = scope.call(memory.load, in_record(me, field, ast.Load()))
        return [ast.Expr(scope.call(lists.refill, array, scope.call(values.resizable, value)))]
    else:
        place = in_record(me, field, ast.Store())
        new = scope.call(memory.stored, in_record(me, field, ast.Load()), value)
    made: list[ast.stmt] = [ast.Assign([place], new)]
    if field in scope.program.watched and scope.is_in_rule:
        slot = ast.Constant(scope.program.watched.index(field))
        line = ast.Subscript(ast.Attribute(me, "lines", ast.Load()), slot, ast.Store())
        made.append(ast.Assign([line], ast.Constant(owner.lineno)))
    return made


def _update(node: ast.AugAssign, scope: Scope) -> list[ast.stmt]:
    """`target += value`, where the parts of the target are worked out once, and first."""
    target, made = node.target, []
    if isinstance(target, ast.Subscript):
        if isinstance(target.slice, ast.Slice):
            raise not_allowed(node)
        sequence, index = scope.new_name(), scope.new_name()
        made.append(assign(sequence, expression(target.value, scope)))
        made.append(assign(index, expression(target.slice, scope)))
        target = located(ast.Subscript(read(sequence), read(index), ast.Load()), target)
    old = expression(read(target.id) if isinstance(target, ast.Name) else target, scope)
    value, result = expression(node.value, scope), scope.new_name()
    if function := _IN_PLACE.get(type(node.op)):
        new = scope.call(function, old, value)
    else:
        new = expressions.operate(node.op, old, value, scope)
    return [*made, assign(result, new), *_store(target, read(result), scope)]


def _delete(target: ast.expr, scope: Scope) -> ast.expr:
    match target:
        case ast.Subscript(sequence, ast.Slice() as cut):
            return scope.call(lists.delete_part, expression(sequence, scope), slice_of(cut, scope))
        case ast.Subscript(sequence, index):
            whole = expression(sequence, scope)
            return scope.call(lists.pop, whole, expressions.as_number(index, scope))
    raise not_allowed(ast.copy_location(ast.Delete([target]), target))


def _for(node: ast.For, scope: Scope) -> list[ast.stmt]:
    each, before = scope.new_name(), []
    match node.iter:
        case ast.Call(args=[only], keywords=[]) if scope.called(node.iter) is reversed:
            name = scope.new_name()
            sequence = scope.call(values.sequence, expression(only, scope))
            before.append(assign(name, scope.call(lists.indexable, sequence)))
            source = scope.call(lists.places_backwards, read(name))
            value = scope.call(lists.item, read(name), scope.call(numbers.number, read(each)))
        case _:
            source = expressions.as_iterable(node.iter, scope, is_in_loop=True)
            value = scope.call(memory.load, read(each))
    body = _store(node.target, value, scope) + block(node.body, scope)
    loop = ast.For(ast.Name(each, ast.Store()), source, body, block(node.orelse, scope))
    return [*before, loop]
