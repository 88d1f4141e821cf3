"""Everything that goes on a board."""

import ast
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from swarmrig.errors import InputError
from swarmrig.lab.broker.address import Address
from swarmrig.lab.broker.local import lab_address
from swarmrig.lab.broker.setup import configure
from swarmrig.lab.bundle import (
    CUSTOM_MODULE,
    compiled_modules,
    firmware_digest,
    refuse_unstable_sort,
)
from swarmrig.lab.contents import Contents, Program
from swarmrig.lab.flashing.keeping import Wishes
from swarmrig.lab.settings import Lab
from swarmrig.model.rules.rule import find_rule
from swarmrig.record.boards import BODY_HASH
from swarmrig.support import limits
from swarmrig.support.files import read_text
from swarmrig.support.python_source import parse_module
from swarmrig_robot.body import HOOKS

MAIN, SETTINGS = "/main.py", "/swarmrig.json"
BODY, RULE = "/lib/body.mpy", f"/lib/{CUSTOM_MODULE}"
MAIN_SOURCE = b"# Written by swarmrig flash.\nfrom swarmrig_robot.board import main\n\nmain()\n"


def _firmware() -> dict[str, bytes]:
    modules = {f"/lib/{name}": code for name, code in compiled_modules().items()}
    return modules | {MAIN: MAIN_SOURCE}


@dataclass(frozen=True)
class Kit:
    wifi: str
    wifi_password: str = field(repr=False)
    lab_login: Callable[[str], Address]  # It is given a board's id.
    wishes: Wishes
    accepts_plain: bool = False  # A board may keep a broker that gets its password in the clear.
    firmware: dict[str, bytes] = field(default_factory=_firmware, repr=False)

    def login(self, board_id: str, contents: Contents) -> Address:
        return contents.broker or self.lab_login(board_id)

    def files(self, board_id: str, contents: Contents) -> dict[str, bytes]:
        rule, body, login = contents.rule, contents.body, self.login(board_id, contents)
        settings = {
            "wifi": self.wifi,
            "wifi_password": self.wifi_password,
            "watchdog": contents.watchdog,
            "body": body is not None,
            "hashes": {
                "firmware": firmware_digest(),
                "rule": rule.digest if rule else None,
                BODY_HASH: body.digest if body else None,
            },
            "ntp": contents.needs_true_date,
            **vars(login),
        }
        files = self.firmware | {SETTINGS: json.dumps(settings, ensure_ascii=False).encode()}
        if rule:
            files[RULE] = rule.code
        if body:
            files[BODY] = body.code
        return files


def lab_logins(
    lab: Lab, host: str | None, tls: bool | None, has_own_broker: bool
) -> Callable[[str], Address]:
    """Gives a board's login at the lab's broker, whose address is chosen when first needed.

    So a lab whose boards all have the user's own broker is never given an address.
    """
    if not has_own_broker and (host or lab.host):
        configure(lab, host, tls)
    settling = threading.Lock()

    def login(board_id: str) -> Address:
        with settling:
            if lab.host is None:
                configure(lab, None, tls)
        return lab_address(lab, board_id)

    return login


def read_rule(path: Path) -> Program:
    rule = find_rule(None, str(path), {}, options=2)
    refuse_unstable_sort(rule)
    return Program.from_source(rule.path.name, rule.source)


def read_body(path: Path) -> Program:
    source = read_text(path, limits.RULE_BYTES)
    body = Program.from_source(path.name, source)
    hooks = [node for node in parse_module(source).body if getattr(node, "name", "") in HOOKS]
    if not hooks:
        raise InputError(
            f"{path} has none of the hooks {', '.join(HOOKS)}. See `swarmrig init body`."
        )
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
