"""A user's `tick` and the helpers that it reaches, rewritten and handed to numba."""

import ast
import inspect
from copy import deepcopy
from itertools import count
from pathlib import Path
from types import FunctionType
from typing import Any

from numba import njit

from swarmrig.engines.kernel.faithful import ending
from swarmrig.engines.kernel.faithful.calls import rewrite_call
from swarmrig.engines.kernel.faithful.dispatch import OPTIONS
from swarmrig.engines.kernel.faithful.fields import copied_lists
from swarmrig.engines.kernel.faithful.flattening import Flattener
from swarmrig.engines.kernel.faithful.lifting import as_definition
from swarmrig.engines.kernel.faithful.lines import NotingLines
from swarmrig.engines.kernel.faithful.memory import Me, P
from swarmrig.engines.kernel.faithful.scope import Helper, Scope
from swarmrig.engines.kernel.faithful.statements import block
from swarmrig.engines.kernel.faithful.syntax import (
    OURS,
    Function,
    Refused,
    define,
    not_allowed,
    parameters,
    read,
    statements,
)
from swarmrig.engines.kernel.faithful.values import to_list
from swarmrig.engines.kernel.machine import stack_room
from swarmrig.model.rules.endless import with_counted_loops
from swarmrig.model.rules.rule import Rule
from swarmrig.support.python_source import parse_module
from swarmrig_robot import bandits


class Program:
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
        self.lists = rule.traits.list_fields
        self.copied = copied_lists(self._reached_from(self._tick), self.lists)
        self.watched = ["opinion", "wait", *self.copied]  # in the order of `Me.lines`

    def new_name(self) -> str:
        return f"{OURS}{next(self._numbers)}"

    def refer(self, value: object) -> ast.expr:
        """A name by which the rewritten code can reach the value."""
        name = self.new_name()
        self._globals[name] = value
        return read(name)

    def helper(self, value: object, use: ast.AST) -> Helper | None:
        if isinstance(value, FunctionType) and value.__code__.co_filename in self._trees:
            return self._define(value, use)
        return value if isinstance(value, Helper) else None

    def compile(self, helper: Helper, use: ast.AST) -> Any:
        if helper not in self._compiled:
            self._compiled[helper] = None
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
        self._globals |= {"Me": Me, "P": P, "ending": ending, "tick": tick}
        self._globals |= {"to_list": to_list, "stack_room": stack_room}
        exec("\n    ".join(["def turn(record, parameters, world):", *body]), self._globals)
        return njit(self._globals["turn"], **OPTIONS)

    def _define(self, function: FunctionType, use: ast.AST) -> Helper:
        if function not in self._helpers:
            code = function.__code__
            found = [
                node
                for node in ast.walk(self._trees[code.co_filename])
                if isinstance(node, Function | ast.Lambda) and node.lineno == code.co_firstlineno
            ]
            if len(found) != 1 or function.__closure__:
                raise Refused(use, f"write `{function.__name__}` as a plain `def` in the file")
            defaults = {
                name: parameter.default
                for name, parameter in inspect.signature(function).parameters.items()
                if parameter.default is not parameter.empty
            }
            definition = deepcopy(found[0])
            if isinstance(definition, ast.Lambda):
                definition = as_definition("lambda_", definition)
            helper = Helper(definition, defaults, function.__globals__, code.co_filename)
            self._helpers[function] = helper
        return self._helpers[function]

    def _reached_from(self, first: Helper) -> list[Function]:
        """Those in the rule's own file."""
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
            raise not_allowed(source)
        scope = Scope(helper, self, rewrite_call)
        unset = "\n".join(f"{name} = None" for name in sorted(scope.doubtful))
        body = statements(unset, source) + Flattener(self.new_name).block(block(source.body, scope))
        name = self.new_name()
        module = ast.Module([define(name, parameters(source), body or [ast.Pass()], source)], [])
        exec(compile(module, helper.path, "exec"), self._globals)
        pipeline = {"pipeline_class": NotingLines} if scope.is_in_rule else {}
        return njit(self._globals[name], **OPTIONS, **pipeline)
