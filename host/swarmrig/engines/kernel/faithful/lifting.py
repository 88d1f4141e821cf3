"""Turns inner functions, comprehensions and `key=` into plain functions with more parameters.

An inner scope cannot assign to the variables around it, so passing their values at each call means
the same. The rest of the rewriting then has only one kind of scope to think about.
"""

import ast
from collections.abc import Callable

from swarmrig.engines.kernel.faithful import syntax
from swarmrig.engines.kernel.faithful.syntax import OURS, Function, Refused, located, read

LIST, SORTED = OURS + "list", OURS + "sorted"  # the built-ins, even if the rule reuses their names
_RESULT = OURS + "result"
_TAKE_EVERY_VALUE = (sum, min, max, sorted, list, set)


class Lifter(ast.NodeTransformer):
    """Changes one function in place. What it takes out of it is in `lifted`, by name."""

    def __init__(
        self, function: Function, new_name: Callable[[], str], meaning: Callable[[str], object]
    ) -> None:
        self.lifted: dict[str, Function] = {}
        self._new_name, self._meaning = new_name, meaning
        _Keys(new_name).visit(function)
        function.body = [_lambda_as_def(each) for each in function.body]
        self._locals = syntax.local_names(function)
        while inner := next((each for each in function.body if isinstance(each, Function)), None):
            function.body.remove(inner)
            self._lift_function(inner, function)
        self.generic_visit(function)

    def _lift_function(self, inner: Function, outer: Function) -> None:
        others = [node.name for node in syntax.own_nodes(outer) if isinstance(node, Function)]
        if inner.decorator_list or inner.name in (*self._locals, *others):
            raise syntax.not_allowed(inner)
        if inner.name in syntax.free_names(inner):
            raise Refused(inner, f"`{inner.name}` calls itself. Write a loop")
        name, free = self._new_name(), sorted(syntax.free_names(inner) & self._locals)
        for scope in ast.walk(outer):
            is_inner = scope is not outer and isinstance(scope, Function | syntax.Comprehension)
            if is_inner and inner.name in syntax.free_names(scope):
                for hidden in syntax.local_names(scope).intersection(free):
                    raise Refused(scope, f"`{inner.name}` reads another `{hidden}`. Rename one")
        for use in list(self._uses(outer, inner.name)):
            if not isinstance(use, ast.Call) or use.lineno < inner.lineno:
                raise Refused(use, f"`{inner.name}` can only be called, and only below its `def`")
            use.func = located(read(name), use)
            use.args[:0] = [located(read(each), use) for each in free]
        inner.args.posonlyargs[:0] = [located(ast.arg(each), inner) for each in free]
        self.lifted[name] = inner

    def _uses(self, node: ast.AST, name: str) -> list[ast.Call | ast.Name]:
        match node:
            case ast.Name(id=used) if used == name:
                return [node]
            case ast.Call(func=ast.Name(id=used)) if used == name:
                within = [*node.args, *node.keywords]
                return [node, *(use for each in within for use in self._uses(each, name))]
        if isinstance(node, Function | syntax.Comprehension) and name in syntax.local_names(node):
            return []
        return [use for each in ast.iter_child_nodes(node) for use in self._uses(each, name)]

    def visit_ListComp(self, node: syntax.Comprehension) -> ast.expr:
        append = ast.Attribute(read(_RESULT), "append", ast.Load())
        step = located(ast.Expr(ast.Call(append, [node.elt], [])), node.elt)
        return self._lift(node, f"{_RESULT} = []", step, f"return {_RESULT}")

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(ast.Name(id=name), [ast.GeneratorExp() as values]):
                if any(isinstance(inner, ast.Await) for inner in ast.walk(values)):
                    raise Refused(values, "Python cannot `await` in a generator. Write a loop")
                function = None if name in self._locals else self._meaning(name)
                if function in (any, all) and not node.keywords:
                    return self._lift_search(values, wanted=function is any)
                if function in _TAKE_EVERY_VALUE:
                    node.args = [self.visit_ListComp(values)]
        return self.generic_visit(node)

    def _lift_search(self, values: ast.GeneratorExp, wanted: bool) -> ast.expr:
        """For `any` and `all`, which stop at the first value whose truth is `wanted`."""
        test = values.elt if wanted else ast.UnaryOp(ast.Not(), values.elt)
        step = located(ast.If(test, syntax.statements(f"return {wanted}", values), []), values.elt)
        return self._lift(values, "pass", step, f"return {not wanted}")

    def _lift(self, node: syntax.Comprehension, first: str, step: ast.stmt, last: str) -> ast.expr:
        """Makes a function that runs `first`, then `step` in the node's loops, then `last`."""
        for inner in ast.walk(node):
            if isinstance(inner, ast.NamedExpr) and not inner.target.id.startswith(OURS):
                raise Refused(inner, "a comprehension cannot use `:=`. Write a loop")
        name, free = self._new_name(), sorted(syntax.free_names(node) & self._locals)
        for loop in reversed(node.generators):
            for condition in reversed(loop.ifs):
                step = located(ast.If(condition, [step], []), condition)
            step = located(ast.For(loop.target, loop.iter, [step], []), loop.iter)
        body = [*syntax.statements(first, node), step, *syntax.statements(last, node)]
        self.lifted[name] = syntax.define(name, free, body, node)
        return located(ast.Call(read(name), [read(each) for each in free], []), node)


def as_definition(name: str, node: ast.Lambda) -> Function:
    definition = syntax.define(name, [], [ast.Return(node.body)], node)
    definition.args = node.args
    return definition


def _lambda_as_def(node: ast.stmt) -> ast.stmt:
    match node:
        case ast.Assign([ast.Name(name)], ast.Lambda() as function):
            return as_definition(name, function)
    return node


class _Keys(ast.NodeTransformer):
    """Rewrites `max(values, key=f)` to pass the list of the keys, and `sort` as `sorted`."""

    def __init__(self, new_name: Callable[[], str]) -> None:
        self._new_name = new_name

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        match node.value:
            case ast.Call(ast.Attribute(ast.Name() | ast.Attribute() as values, "sort"), [], named):
                whole = ast.Subscript(values, ast.Slice(), ast.Store())
                ordered = ast.Call(read(SORTED), [values], named)
                return self.generic_visit(located(ast.Assign([whole], ordered), node))
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        key = next((named for named in node.keywords if named.arg == "key"), None)
        name = getattr(node.func, "id", None)
        if key is None or name not in ("min", "max", "sorted", SORTED):
            return node
        if len(node.args) != 1 or isinstance(node.args[0], ast.GeneratorExp):
            raise Refused(node, "with `key=`, give one list or range")
        values, each = self._new_name(), self._new_name()
        body: ast.expr = ast.Call(key.value, [read(each)], [])
        match key.value:
            case ast.Lambda(args=ast.arguments(posonlyargs=[], args=[only], kwonlyargs=[])):
                each, body = only.arg, key.value.body
        listed = ast.Call(read(LIST), node.args, [])
        node.args = [ast.NamedExpr(ast.Name(values, ast.Store()), listed)]
        loop = ast.comprehension(ast.Name(each, ast.Store()), read(values), [], 0)
        key.arg, key.value = syntax.KEYS, ast.ListComp(body, [loop])
        return located(node, node)
