"""A user's `tick` and the helpers that it reaches, rewritten and handed to numba."""

import ast
import inspect
from copy import deepcopy
from itertools import count
from pathlib import Path
from types import FunctionType
from typing import Any

from numba import njit

from swarmrig.engines.kernel.faithful import dispatch, ending, fields, lifting, memory, syntax
from swarmrig.engines.kernel.faithful.flattening import Flattener
from swarmrig.engines.kernel.faithful.lines import NotingLines
from swarmrig.engines.kernel.faithful.scope import Helper, Scope
from swarmrig.engines.kernel.faithful.statements import block
from swarmrig.engines.kernel.faithful.syntax import OURS, Function, Refused, parameters
from swarmrig.engines.kernel.faithful.values import to_list
from swarmrig.engines.kernel.machine import stack_room
from swarmrig.model.rules.endless import with_counted_loops
from swarmrig.model.rules.rule import Rule
from swarmrig.support.python_source import parse_module
from swarmrig_robot import bandits


class RewrittenRule:
    def __init__(self, rule: Rule, module_name: str) -> None:
        self.path, self._rule = str(rule.path), rule
        self._trees = {
            self.path: with_counted_loops(parse_module(rule.source)),
            bandits.__file__: parse_module(Path(bandits.__file__).read_text("utf-8")),
        }
        self._globals: dict[str, Any] = {"__name__": module_name}
        self._numbers = count()
        self._helpers: dict[FunctionType, Helper] = {}
        self._compiled: dict[Helper, Any] = {}
        self._tick = self._define(rule.module.tick, self._trees[self.path])
        self.list_fields = rule.traits.list_fields
        self.copied = fields.copied_lists(self._reached_from(self._tick), self.list_fields)
        # These fields are checked when a turn ends. They are in the order of `Me.lines`.
        self.watched = ["opinion", "wait", *self.copied]

    def new_name(self) -> str:
        return f"{OURS}{next(self._numbers)}"

    def refer(self, value: object) -> ast.expr:
        """A name by which the rewritten code can reach the value."""
        name = self.new_name()
        self._globals[name] = value
        return syntax.read(name)

    def helper(self, value: object, use: ast.AST) -> Helper | None:
        if isinstance(value, FunctionType) and value.__code__.co_filename in self._trees:
            return self._define(value, use)
        return value if isinstance(value, Helper) else None

    def compile(self, helper: Helper, use: ast.AST) -> Any:
        if helper not in self._compiled:
            self._compiled[helper] = None  # a helper that calls itself finds this
            self._compiled[helper] = self._rewritten(helper)
        if self._compiled[helper] is None:
            raise Refused(use, f"`{helper.definition.name}` calls itself. Write a loop")
        return self._compiled[helper]

    def turn(self) -> Any:
        """`tick` for the kernel's own records, with the checks that end a turn."""
        lists = ", ".join(f"to_list(record.{field})" for field in self.copied)
        first_lines = [self._tick.definition.lineno] * 2 + list(self.copied.values())
        body = [
            f"me = Me(record, {f'[{lists}]' if lists else None}, stack_room())",
            *(f"me.lines[{slot}] = {line}" for slot, line in enumerate(first_lines)),
            "tick(me, P(parameters), world)",
            "ending.check_opinion(record.opinion, world.options, me.lines[0])",
        ]
        if self._rule.traits.sets_waits:
            body.append("record.wait = ending.checked_wait(record.wait, me.lines[1])")
        for which, field in enumerate(self.copied):
            line = f"me.lines[{self.watched.index(field)}]"
            body.append(f"ending.put_back(record.{field}, me.lists, {which}, {line})")
        tick = self.compile(self._tick, self._tick.definition)
        self._globals |= {"Me": memory.Me, "P": memory.P, "ending": ending, "tick": tick}
        self._globals |= {"to_list": to_list, "stack_room": stack_room}
        exec("\n    ".join(["def turn(record, parameters, world):", *body]), self._globals)
        return njit(self._globals["turn"], **dispatch.OPTIONS)

    def _define(self, function: FunctionType, use: ast.AST) -> Helper:
        if function not in self._helpers:
            code = function.__code__
            nodes = ast.walk(self._trees[code.co_filename])
            functions = [node for node in nodes if isinstance(node, Function | ast.Lambda)]
            found = [node for node in functions if node.lineno == code.co_firstlineno]
            if len(found) != 1 or function.__closure__:
                raise Refused(use, f"write `{function.__name__}` as a plain `def` in the file")
            given = inspect.signature(function).parameters.values()
            defaults = {each.name: each.default for each in given if each.default is not each.empty}
            definition = deepcopy(found[0])
            if isinstance(definition, ast.Lambda):
                definition = lifting.as_definition("lambda_", definition)
            helper = Helper(definition, defaults, function.__globals__, code.co_filename)
            self._helpers[function] = helper
        return self._helpers[function]

    def _reached_from(self, first: Helper) -> list[Function]:
        """This function, and those of the rule's own file that it may come to call."""
        reached = [first]
        for helper in reached:
            for node in ast.walk(helper.definition):
                other = self.helper(helper.names.get(getattr(node, "id", "")), node)
                if other and other.path == self.path and other not in reached:
                    reached.append(other)
        return [helper.definition for helper in reached]

    def _rewritten(self, helper: Helper) -> Any:
        source = helper.definition
        if source.args.vararg or source.args.kwarg:
            raise syntax.not_allowed(source)
        scope = Scope(helper, self)
        unset = "\n".join(f"{name} = None" for name in sorted(scope.unbound))
        body = Flattener(self.new_name).block(block(source.body, scope))
        body = [*syntax.statements(unset, source), *body] or [ast.Pass()]
        name = self.new_name()
        module = ast.Module([syntax.define(name, parameters(source), body, source)], [])
        exec(compile(module, helper.path, "exec"), self._globals)
        pipeline = {"pipeline_class": NotingLines} if scope.is_in_rule else {}
        return njit(self._globals[name], **dispatch.OPTIONS, **pipeline)
