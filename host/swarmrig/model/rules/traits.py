"""What kind of rule this is, found once from its code."""

import ast
from dataclasses import dataclass
from types import ModuleType

from swarmrig.model.rules.operations import OPERATIONS
from swarmrig_robot.world import Memory


@dataclass(frozen=True)
class Traits:
    pulls: bool
    measures: bool
    asks: bool
    chooses_neighbours: bool  # rather than ask them at random
    is_well_mixed: bool  # all of its operations are
    needs_wake_time: bool  # one of its operations does
    fields: list[str]  # what it remembers besides its opinion
    list_fields: list[str]
    memory_size: int  # in numbers, with the opinion
    starts_undecided: bool
    promises_consensus: bool  # it says that no robot leaves a consensus

    @property
    def sets_waits(self) -> bool:
        return "wait" in self.fields

    @property
    def is_bandit(self) -> bool:
        """Whether it learns from its own tries of the options, more than from its neighbours."""
        tries_options = self.pulls or self.measures
        return tries_options and bool(self.fields) and (bool(self.list_fields) or not self.asks)


def find_traits(tree: ast.Module, module: ModuleType, me: Memory) -> Traits:
    """`me` is a robot's memory before its first turn."""
    calls = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
    called = {call.attr for call in calls if isinstance(call, ast.Attribute)}
    operations = [OPERATIONS[name] for name in called & OPERATIONS.keys()]
    lists = {name: value for name, value in vars(me).items() if isinstance(value, list)}
    return Traits(
        pulls="pull" in called,
        measures="measure" in called,
        asks=any(operation.asks for operation in operations),
        chooses_neighbours="ask_neighbour" in called,
        is_well_mixed=all(operation.is_well_mixed for operation in operations),
        needs_wake_time=any(operation.needs_wake_time for operation in operations),
        fields=[name for name in vars(me) if name != "opinion"],
        list_fields=list(lists),
        memory_size=len(vars(me)) - len(lists) + sum(map(len, lists.values())),
        starts_undecided=bool(getattr(module, "UNDECIDED", True)),
        promises_consensus=bool(getattr(module, "CONSENSUS_LASTS", False)),
    )


def behaviour(tree: ast.Module) -> str:
    """The same text for two rules that differ only in comments, annotations and defaults."""
    statements = _WithoutRemarks().visit(tree).body
    return "".join(ast.dump(node) for node in statements if not _sets_defaults(node))


def _sets_defaults(node: ast.stmt) -> bool:
    names = [*map(ast.unparse, node.targets)] if isinstance(node, ast.Assign) else []
    return names in (["PARAMETERS"], ["LIMITS"])


class _WithoutRemarks(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        is_for_annotations = node.module == Memory.__module__
        return None if is_for_annotations and not any(n.asname for n in node.names) else node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return ast.Assign([node.target], node.value) if node.value else node

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        node.returns = None
        for argument in node.args.args:
            argument.annotation = None
        return self.generic_visit(node)

    visit_AsyncFunctionDef = visit_FunctionDef
