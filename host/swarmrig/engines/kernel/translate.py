"""A rule as numba can compile it: no `async` or `await`, and no store that loses a fraction."""

import ast
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from numba import njit, types
from numba.core.errors import TypingError
from numba.extending import overload, overload_method

from swarmrig.engines.kernel.machine import stack_zeros
from swarmrig.rules.rule import Rule
from swarmrig_robot import bandits
from swarmrig_robot.world import ENDLESS

LOSES_FRACTION = "this stores a fraction in a whole number"

# A user's rule may index wrongly or divide by zero, and must then fail as it would in Python.
_GUARDED = {"boundscheck": True, "error_model": "python"}
_MOST_ROUNDS = 1_000_000


def compile_tick(rule: Rule, name: str) -> Any:
    """Each function keeps the rule's file and lines, so that numba's errors point there."""
    lists = [field for field, value in vars(rule.memory(0)).items() if isinstance(value, list)]
    options = {"_nrt": True} | ({} if rule.is_built_in else _GUARDED)
    shared, translator = Path(bandits.__file__), _Translator(lists, rule.is_built_in)
    helpers = _compile_module(shared.read_text("utf-8"), shared, translator, name, options)
    scope = _compile_module(rule.source, rule.path, translator, name, options)
    for key, value in scope.items():
        if getattr(value, "__module__", None) == bandits.__name__:
            scope[key] = helpers[value.__name__]
    return scope["tick"]


def _compile_module(
    source: str, path: Path, translator: "_Translator", name: str, options: Mapping[str, object]
) -> dict[str, Any]:
    tree = ast.fix_missing_locations(translator.visit(ast.parse(source)))
    scope: dict[str, Any] = {"__name__": name, "_fit": _fit, "_zeros": stack_zeros}
    exec(compile(tree, str(path), "exec"), scope)
    for key, value in list(scope.items()):
        if getattr(value, "__globals__", None) is scope:
            scope[key] = njit(value, forceinline=True, **options)
        elif isinstance(value, list):
            scope[key] = tuple(value)  # numba takes no global list
    return scope


def _fit(holder: Any, value: Any) -> Any:
    return value


@overload(_fit, jit_options={"forceinline": True})
def _fit_compiled(holder: Any, value: Any) -> Any:
    kept, given = (getattr(kind, "dtype", kind) for kind in (holder, value))
    if isinstance(kept, types.Integer) and isinstance(given, types.Float):
        raise TypingError(LOSES_FRACTION)
    return _fit


@overload_method(types.NestedArray, "index")
def _index_compiled(values: Any, wanted: Any) -> Any:
    """A list in `me` is an array here, which has no such method."""

    def index(values: Any, wanted: Any) -> Any:
        for place in range(len(values)):
            if values[place] == wanted:
                return place
        raise ValueError("the value is not in the list")

    return index


class _Translator(ast.NodeTransformer):
    def __init__(self, lists: Collection[str], is_built_in: bool) -> None:
        self._lists, self._is_built_in = lists, is_built_in
        self._temporaries = 0

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> ast.AST:
        plain = ast.FunctionDef(**dict(ast.iter_fields(node)))
        return self.generic_visit(ast.copy_location(plain, node))

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        """Compiled code cannot be interrupted, so it has to notice an endless loop itself."""
        self.generic_visit(node)
        name = f"_rounds{node.lineno}"
        guard = (
            f"{name} = 0; {name} += 1\nif {name} > {_MOST_ROUNDS}: raise ValueError({ENDLESS!r})"
        )
        begin, *check = ast.parse(guard).body
        for added in (inner for statement in (begin, *check) for inner in ast.walk(statement)):
            ast.copy_location(added, node)
        node.body = check + node.body
        return [begin, node]

    def visit_Await(self, node: ast.Await) -> Any:
        return self.visit(node.value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        if node.value is None:
            return ast.copy_location(ast.Pass(), node)
        return self.visit(ast.copy_location(ast.Assign([node.target], node.value), node))

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        self.generic_visit(node)
        match node:
            # The built-in rules keep their local lists short, whole and unchanged in length.
            case ast.Assign([ast.Name()], ast.BinOp(zeros, ast.Mult(), size)):
                if self._is_built_in and ast.unparse(zeros) == "[0]":
                    node.value = ast.Call(ast.Name("_zeros", ast.Load()), [size], [])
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
