"""A rule's `tick` as a function that numba can compile into the kernel's loops.

A user's rule goes through `faithful`, which checks every operation. A built-in rule is trusted: it
only loses its `async` and `await`, and the tests show that it then does what it does in Python.
"""

import ast
from pathlib import Path
from typing import Any

from numba import njit, types
from numba.extending import overload_method

from swarmrig.engines.kernel.faithful.program import RewrittenRule
from swarmrig.engines.kernel.machine import stack_zeros
from swarmrig.model.rules.endless import with_counted_loops
from swarmrig.model.rules.rule import Rule
from swarmrig.support.python_source import parse_module
from swarmrig_robot import bandits


def compile_tick(rule: Rule, name: str) -> Any:
    """Each function keeps the rule's file and lines, so that numba's errors point there."""
    if not rule.is_built_in:
        return RewrittenRule(rule, name).turn()
    shared = Path(bandits.__file__)
    helpers = _compile_trusted(shared.read_text("utf-8"), shared, name)
    scope = _compile_trusted(rule.source, rule.path, name)
    for key, value in scope.items():
        if getattr(value, "__module__", None) == bandits.__name__:
            scope[key] = helpers[value.__name__]
    return scope["tick"]


def _compile_trusted(source: str, path: Path, name: str) -> dict[str, Any]:
    tree = ast.fix_missing_locations(_Trusting().visit(with_counted_loops(parse_module(source))))
    scope: dict[str, Any] = {"__name__": name, "_zeros": stack_zeros}
    exec(compile(tree, str(path), "exec"), scope)
    for key, value in list(scope.items()):
        if getattr(value, "__globals__", None) is scope:
            scope[key] = njit(value, forceinline=True, _nrt=True)
    return scope


@overload_method(types.NestedArray, "index")
def _index_compiled(values: Any, wanted: Any) -> Any:
    """A list in `me` is an array here, which has no such method."""

    def index(values: Any, wanted: Any) -> Any:
        for place in range(len(values)):
            if values[place] == wanted:
                return place
        raise ValueError("the value is not in the list")

    return index


class _Trusting(ast.NodeTransformer):
    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> ast.AST:
        plain = ast.FunctionDef(**dict(ast.iter_fields(node)))
        return self.generic_visit(ast.copy_location(plain, node))

    def visit_Await(self, node: ast.Await) -> Any:
        return self.visit(node.value)

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        match node:
            # The built-in rules keep their local lists short, whole and unchanged in length.
            case ast.Assign([ast.Name()], ast.BinOp(zeros, ast.Mult(), size)):
                if ast.unparse(zeros) == "[0]":
                    node.value = ast.Call(ast.Name("_zeros", ast.Load()), [size], [])
        return self.generic_visit(node)
