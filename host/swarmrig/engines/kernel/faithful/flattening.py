"""Turns each `:=` of a rewritten function into a statement, in Python's order of evaluation.

numba loses the value of a `:=` that is used in a call. The rewriting makes many, for `and`, `or`
and chained comparisons.
"""

import ast
from collections.abc import Callable
from typing import Any

from swarmrig.engines.kernel.faithful.syntax import assign, located, read

Block = list[ast.stmt]


def _set_names(node: ast.AST) -> set[str]:
    return {inner.target.id for inner in ast.walk(node) if isinstance(inner, ast.NamedExpr)}


class Flattener:
    def __init__(self, new_name: Callable[[], str]) -> None:
        self._new_name = new_name
        self._changing: set[str] = set()  # what the statement at hand sets with `:=`

    def block(self, body: Block) -> Block:
        made: Block = []
        for node in body:
            steps: Block = []
            self._statement(node, steps)
            made += [located(step, node) for step in steps]
        return made

    def _statement(self, node: ast.stmt, steps: Block) -> None:
        if isinstance(node, ast.If | ast.For | ast.While):
            node.body, node.orelse = self.block(node.body), self.block(node.orelse)
        self._changing = _set_names(node)
        match node:
            case ast.While(test) if _set_names(test):
                self._loop(node, steps)
                return
            case ast.If(test):
                node.test = self._value(test, steps)
            case ast.For(iter=values):
                node.iter = self._value(values, steps)
            case ast.Assign(value=value) | ast.Expr(value) | ast.Return(ast.expr() as value):
                node.value = self._value(value, steps)
        steps.append(node)

    def _loop(self, node: ast.While, steps: Block) -> None:
        """The test's steps must run in each round, so they move into a `while True`."""
        goes_on = self._new_name()
        has_ended = ast.UnaryOp(ast.Not(), read(goes_on))
        testing = [*self._setting(goes_on, node.test), ast.If(has_ended, [ast.Break()], [])]
        steps.append(ast.While(ast.Constant(True), testing + node.body, []))
        if node.orelse:
            steps.append(ast.If(has_ended, node.orelse, []))

    def _setting(self, name: str, node: ast.expr) -> Block:
        steps: Block = []
        value = self._value(node, steps)
        return [*steps, assign(name, value)]

    def _value(self, node: ast.expr, steps: Block) -> ast.expr:
        """What is left of the expression, after the steps that it adds."""
        if not _set_names(node):
            return node
        result = self._new_name()
        match node:
            case ast.NamedExpr(target, value):
                steps += [*self._setting(result, value), assign(target.id, read(result))]
            case ast.IfExp(test, then, otherwise):
                test = self._value(test, steps)
                branches = self._setting(result, then), self._setting(result, otherwise)
                steps.append(ast.If(test, *branches))
            case ast.BoolOp(operator, [first, *rest]):
                steps += self._setting(result, first)
                is_open: ast.expr = read(result)
                if isinstance(operator, ast.Or):
                    is_open = ast.UnaryOp(ast.Not(), is_open)
                for part in rest:
                    steps.append(ast.If(is_open, self._setting(result, part), []))
            case _:
                return self._from_parts(node, steps)
        return read(result)

    def _from_parts(self, node: ast.expr, steps: Block) -> ast.expr:
        """Works out each operand in order, into a variable that no later `:=` changes."""

        def held(part: Any) -> Any:
            match part:
                case list():
                    return [held(each) for each in part]
                case ast.keyword(name, value):
                    return ast.keyword(name, held(value))
                case ast.Attribute() if isinstance(node, ast.Call) and part is node.func:
                    return self._from_parts(node.func, steps)  # a method stays on its object
                case ast.Name(name) if name not in self._changing:
                    return part
                case ast.expr() if not isinstance(part, ast.Constant):
                    name = self._new_name()
                    steps.extend(self._setting(name, part))
                    return read(name)
            return part

        parts = {field: held(part) for field, part in ast.iter_fields(node)}
        return ast.copy_location(type(node)(**parts), node)
