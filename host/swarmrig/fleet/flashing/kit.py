"""Everything that goes on a board."""

import ast
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from swarmrig import limits
from swarmrig.broker.address import Address
from swarmrig.errors import InputError
from swarmrig.files import read_text
from swarmrig.fleet.bundle import CUSTOM_MODULE, compile_module, compiled_modules, firmware_digest
from swarmrig.rules.rule import Rule
from swarmrig_robot.body import HOOKS

MAIN, SETTINGS = "/main.py", "/swarmrig.json"
MAIN_SOURCE = b"# Written by swarmrig flash.\nfrom swarmrig_robot.board import main\n\nmain()\n"

_BODY = "/lib/body.mpy"
OPTIONAL_FILES = (_BODY, f"/lib/{CUSTOM_MODULE}")


@dataclass(frozen=True)
class Kit:
    files: dict[str, bytes] = field(repr=False)
    shared_settings: dict[str, object] = field(repr=False)
    login: Callable[[str], Address]  # given a board's id

    def settings(self, board_id: str) -> bytes:
        return json.dumps(
            self.shared_settings | vars(self.login(board_id)), ensure_ascii=False
        ).encode()


def make_kit(
    wifi: str,
    wifi_password: str,
    login: Callable[[str], Address],
    rule: Rule | None = None,
    body: Path | None = None,
    watchdog: int = 0,
) -> Kit:
    files = {f"/lib/{name}": code for name, code in compiled_modules(rule).items()}
    if body is not None:
        files[_BODY] = _compile_body(body)
    settings: dict[str, object] = {
        "wifi": wifi,
        "wifi_password": wifi_password,
        "watchdog": watchdog,
        "body": body is not None,
        "hashes": {"firmware": firmware_digest(), "rule": rule and rule.digest},
    }
    return Kit(files | {MAIN: MAIN_SOURCE}, settings, login)


def _compile_body(path: Path) -> bytes:
    source = read_text(path, limits.RULE_BYTES)
    code = compile_module(path.name, source)
    functions = [node for node in ast.parse(source).body if getattr(node, "name", "") in HOOKS]
    if not functions:
        raise InputError(
            f"{path} has none of the hooks {', '.join(HOOKS)}. See `swarmrig init body`."
        )
    for node in functions:
        if not isinstance(node, ast.FunctionDef) or len(node.args.args) != 1:
            raise InputError(
                f"{path}, line {node.lineno}: a hook is a plain `def` with one argument. "
                "To wait in `act`, yield milliseconds."
            )
    return code
