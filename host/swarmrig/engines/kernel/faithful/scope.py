"""What the names in one function of a rule mean, and the helpers that it can call."""

import ast
import builtins
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Any

from swarmrig.engines.kernel.faithful import lifting, syntax, unbound
from swarmrig.engines.kernel.faithful.syntax import OURS, Function, Refused, read

if TYPE_CHECKING:
    from swarmrig.engines.kernel.faithful.program import RewrittenRule


@dataclass(frozen=True, eq=False)
class Helper:
    """A function of the rule, or of `swarmrig_robot.bandits`."""

    definition: Function
    defaults: Mapping[str, object]
    names: Mapping[str, object]  # the names that it can see, other than its own variables
    path: str


class Scope:
    def __init__(self, helper: Helper, program: "RewrittenRule") -> None:
        """Changes the helper's definition, by lifting its inner scopes out of it."""
        function = helper.definition
        self.program, self.new_name, self.refer = program, program.new_name, program.refer
        self.is_in_rule = helper.path == program.path
        self._names = {**vars(builtins), lifting.LIST: list, lifting.SORTED: sorted, **helper.names}
        for name, inner in lifting.Lifter(function, self.new_name, self._names.get).lifted.items():
            self._names[name] = Helper(inner, _literal_defaults(inner), self._names, helper.path)
        self._locals = syntax.local_names(function)
        self.unbound = unbound.maybe_unbound(function)  # these may be read before they are set
        self.grown = _grown_lists(function) - self.unbound

    def is_global(self, node: ast.expr) -> bool:
        """Whether it names something outside the function, such as `LIMIT` or `math.pi`."""
        if isinstance(node, ast.Attribute):
            return self.is_global(node.value) and isinstance(self.meaning(node.value), ModuleType)
        if not isinstance(node, ast.Name) or node.id in self._locals:
            return False
        return node.id in self._names or not node.id.startswith(OURS)

    def meaning(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Attribute):
            names, name = vars(self.meaning(node.value)), node.attr
        else:
            names, name = self._names, ast.unparse(node)
        if name not in names:
            raise Refused(node, f"`{ast.unparse(node)}` is not defined")
        return names[name]

    def called(self, node: ast.expr) -> object:
        """The global function that this is a call of, if any."""
        if isinstance(node, ast.Call) and self.is_global(node.func):
            return self.meaning(node.func)
        return None

    def call(self, function: object, *arguments: ast.expr) -> ast.expr:
        return ast.Call(self.refer(function), list(arguments), [])

    def remember(self, value: ast.expr) -> tuple[ast.expr, ast.expr]:
        """An expression that works the value out, and one that gives it again."""
        name = self.new_name()
        return ast.NamedExpr(ast.Name(name, ast.Store()), value), read(name)

    def to_hold(self, name: str, value: ast.expr) -> ast.expr:
        """What to assign to the variable. The module `unbound` says why some hold a tuple."""
        return ast.Tuple([value], ast.Load()) if name in self.unbound else value


def _literal_defaults(function: Function) -> dict[str, object]:
    given = function.args
    positional = [*given.posonlyargs, *given.args]
    pairs = [
        *zip(reversed(positional), reversed(given.defaults), strict=False),
        *zip(given.kwonlyargs, given.kw_defaults, strict=True),
    ]
    try:
        return {name.arg: ast.literal_eval(value) for name, value in pairs if value}
    except ValueError:
        raise Refused(function, "an inner function's defaults must be written out") from None


def _grown_lists(function: Function) -> set[str]:
    """The variables that start as [], and whose `append` shows numba what they hold.

    Any other empty list is taken to hold numbers. So is one whose variable is set more than once,
    which numba may be unable to follow, unless it plainly gets lists or tuples.
    """
    empty, appended, circular = set(), set(), set()
    nodes = list(ast.walk(function))
    assignments = [node for node in nodes if isinstance(node, ast.Assign)]
    sequences = syntax.stored_names(a.targets[0] for a in assignments if _is_sequence(a.value))
    times_set = Counter(syntax.stored_names(nodes))
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], ast.List([])):
                empty.add(name)
            case ast.AnnAssign(ast.Name(name), _, ast.List([])):
                empty.add(name)
            case ast.Call(ast.Attribute(ast.Name(name), "append"), [value]):
                is_nested = _is_sequence(value) or getattr(value, "id", None) in sequences
                if times_set[name] == 1 or is_nested:
                    appended.add(name)
                if name in syntax.free_names(ast.Expr(value)):
                    circular.add(name)
    return empty & appended - circular


def _is_sequence(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return _is_sequence(node.left) or _is_sequence(node.right)
    return isinstance(node, ast.Tuple | ast.List)
