"""Makes a rule's loops count their rounds, so that an endless one raises with its line.

Nothing else would end it: compiled code cannot be interrupted, and robots take turns in one thread.
"""

import ast

from swarmrig.model.rules.lint import RESIZING
from swarmrig.support.python_source import parse_module
from swarmrig_robot.world import ENDLESS

_MOST_ROUNDS = 1_000_000


def with_counted_loops(tree: ast.Module) -> ast.Module:
    """Changes the tree in place."""
    _Counting().visit(tree)
    return tree


def _counting_rounds(loop: ast.While | ast.For) -> list[ast.stmt]:
    counter = f"__rounds_{loop.lineno}_{loop.col_offset}"
    added = parse_module(
        f"{counter} = 0\n"
        f"{counter} += 1\n"
        f"if {counter} > {_MOST_ROUNDS}: raise ValueError({ENDLESS!r})"
    )
    for node in ast.walk(added):
        ast.copy_location(node, loop)
    begin, *check = added.body
    loop.body[:0] = check
    return [begin, loop]


def _may_lengthen_its_list(loop: ast.For) -> bool:
    match loop.iter:
        case ast.Call(ast.Name("range")):
            return False
    return any(getattr(node, "attr", None) in RESIZING for node in ast.walk(loop))


class _Counting(ast.NodeTransformer):
    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        self.generic_visit(node)
        return _counting_rounds(node)

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        self.generic_visit(node)
        return _counting_rounds(node) if _may_lengthen_its_list(node) else [node]
