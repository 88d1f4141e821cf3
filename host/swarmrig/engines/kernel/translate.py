"""A rule as numba can compile it: no `async` or `await`, and no store that loses a fraction."""

import ast
from collections.abc import Collection
from typing import Any

from numba import njit, types
from numba.core.errors import TypingError
from numba.extending import overload

from swarmrig.rules.rule import Rule

LOSES_FRACTION = "this stores a fraction in a whole number"


def compile_tick(rule: Rule, name: str) -> Any:
    """Each function keeps the rule's file and lines, so that numba's errors point there."""
    lists = [field for field, value in vars(rule.memory(0)).items() if isinstance(value, list)]
    tree = ast.fix_missing_locations(_Translator(lists).visit(ast.parse(rule.source)))
    scope: dict[str, Any] = {"__name__": name, "_fit": _fit}
    exec(compile(tree, str(rule.path), "exec"), scope)
    for key, value in list(scope.items()):
        if getattr(value, "__globals__", None) is scope:
            scope[key] = njit(value, forceinline=True, boundscheck=not rule.is_built_in)
        elif isinstance(value, list):
            scope[key] = tuple(value)  # numba takes no global list
    return scope["tick"]


def _fit(holder: Any, value: Any) -> Any:
    return value


@overload(_fit, jit_options={"forceinline": True})
def _fit_compiled(holder: Any, value: Any) -> Any:
    kept, given = (getattr(kind, "dtype", kind) for kind in (holder, value))
    if isinstance(kept, types.Integer) and isinstance(given, types.Float):
        raise TypingError(LOSES_FRACTION)
    return _fit


class _Translator(ast.NodeTransformer):
    def __init__(self, lists: Collection[str]) -> None:
        self._lists = lists
        self._temporaries = 0

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> ast.AST:
        plain = ast.FunctionDef(**dict(ast.iter_fields(node)))
        return self.generic_visit(ast.copy_location(plain, node))

    def visit_Await(self, node: ast.Await) -> Any:
        return self.visit(node.value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        if node.value is None:
            return ast.copy_location(ast.Pass(), node)
        return self.visit(ast.copy_location(ast.Assign([node.target], node.value), node))

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        self.generic_visit(node)
        stores: list[ast.stmt] = []
        node.targets = [self._through_temporary(target, stores) for target in node.targets]
        return [node, *(ast.copy_location(store, node) for store in stores)]

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.target, ast.Attribute | ast.Subscript):
            value = node.value
            if isinstance(node.op, ast.Div):
                value = ast.BinOp(value, ast.Mult(), ast.Constant(1.0))
            node.value = _fitted(node.target, value)
        return node

    def _through_temporary(self, target: ast.expr, stores: list[ast.stmt]) -> ast.expr:
        if isinstance(target, ast.Tuple | ast.List):
            target.elts = [self._through_temporary(part, stores) for part in target.elts]
        if not isinstance(target, ast.Attribute | ast.Subscript):
            return target
        self._temporaries += 1
        name = f"_value{self._temporaries}"
        value = _fitted(target, ast.Name(name, ast.Load()))
        if isinstance(target, ast.Attribute) and target.attr in self._lists:
            field = ast.Attribute(target.value, target.attr, ast.Load())
            target = ast.Subscript(field, ast.Slice(), ast.Store())
        stores.append(ast.Assign([target], value))
        return ast.Name(name, ast.Store())


def _fitted(target: ast.Attribute | ast.Subscript, value: ast.expr) -> ast.expr:
    holder = target.value
    if isinstance(target, ast.Attribute):
        holder = ast.Attribute(target.value, target.attr, ast.Load())
    return ast.Call(ast.Name("_fit", ast.Load()), [holder, value], [])
