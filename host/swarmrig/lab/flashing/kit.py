"""Everything that goes on a board."""

import ast
import json
import threading
from collections.abc import Sequence
from pathlib import Path

from swarmrig.errors import InputError
from swarmrig.lab import bundle
from swarmrig.lab.broker.address import Address
from swarmrig.lab.broker.local import lab_address
from swarmrig.lab.broker.setup import configure
from swarmrig.lab.contents import Contents, Program
from swarmrig.lab.flashing.keeping import FlashOptions
from swarmrig.lab.settings import Lab
from swarmrig.model.rules.rule import find_rule
from swarmrig.record.boards import BODY_HASH
from swarmrig.support import limits
from swarmrig.support.files import read_text
from swarmrig.support.python_source import parse_module
from swarmrig_robot.body import HOOKS

MAIN, SETTINGS = "/main.py", "/swarmrig.json"
BODY, RULE = "/lib/body.mpy", f"/lib/{bundle.CUSTOM_MODULE}"
MAIN_SOURCE = b"# Written by swarmrig flash.\nfrom swarmrig_robot.board import main\n\nmain()\n"

Files = dict[str, bytes]  # Each file's content, by its path on the board.


class Kit:
    """What one `flash` has for all of its boards. `tls` is the user's choice, if any."""

    def __init__(
        self,
        lab: Lab,
        options: FlashOptions,
        tls: bool | None = None,
        images: Sequence[Path] = (),
        wifi_seconds: int = 25,
    ) -> None:
        self.wifi_seconds = wifi_seconds  # for a board to join, in its self-test
        self.lab, self.options, self.tls, self.images = lab, options, tls, images
        self._modules = {f"/lib/{name}": code for name, code in bundle.compiled_modules().items()}
        self._choosing_address = threading.Lock()

    def login(self, board_id: str, contents: Contents) -> Address:
        if contents.broker:
            return contents.broker
        # The lab gets an address only now, since boards with the user's own broker need none.
        with self._choosing_address:
            if self.lab.host is None:
                configure(self.lab, None, self.tls)
        return lab_address(self.lab, board_id)

    def files(self, board_id: str, contents: Contents) -> Files:
        rule, body, login = contents.rule, contents.body, self.login(board_id, contents)
        settings = {
            "wifi": self.lab.wifi,
            "wifi_password": self.lab.wifi_password,
            "watchdog": contents.watchdog,
            "body": body is not None,
            "hashes": {
                "firmware": bundle.firmware_digest(),
                "rule": rule.digest if rule else None,
                BODY_HASH: body.digest if body else None,
            },
            "ntp": contents.needs_true_date,
            **vars(login),
        }
        files = self._modules | {MAIN: MAIN_SOURCE}
        files[SETTINGS] = json.dumps(settings, ensure_ascii=False).encode()
        if rule:
            files[RULE] = rule.code
        if body:
            files[BODY] = body.code
        return files


def read_rule(path: Path) -> Program:
    rule = find_rule(None, str(path), {}, options=2)
    bundle.refuse_unstable_sort(rule)
    return Program.from_source(rule.path.name, rule.source)


def read_body(path: Path) -> Program:
    source = read_text(path, limits.RULE_BYTES)
    body = Program.from_source(path.name, source)
    hooks = [node for node in parse_module(source).body if getattr(node, "name", "") in HOOKS]
    if not hooks:
        names = ", ".join(HOOKS)
        raise InputError(f"{path} has none of the hooks {names}. See `swarmrig init body`.")
    for hook in hooks:
        if problem := _problem(hook):
            raise InputError(f"{path}, line {hook.lineno}: {problem}")
    return body


def _problem(hook: ast.stmt) -> str | None:
    if not isinstance(hook, ast.FunctionDef):
        return "a hook is a plain `def`. To wait in `act`, yield milliseconds."
    arguments = len(hook.args.posonlyargs + hook.args.args)
    if hook.name == "stop":
        if arguments > len(hook.args.defaults):
            return "the hook `stop` takes no argument. If this is no hook, rename it."
    elif arguments != 1:
        return f"the hook `{hook.name}` takes one argument."
    if hook.name != "act" and _yields(hook):
        return f"only `act` may yield. As it is, `{hook.name}` would never run."
    return None


def _yields(node: ast.AST) -> bool:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Yield | ast.YieldFrom):
            return True
        if not isinstance(child, ast.FunctionDef | ast.Lambda) and _yields(child):
            return True
    return False
