"""Reads from a board what was chosen for it before."""

import json
from hashlib import sha256
from typing import Any

from swarmrig.lab.broker.address import Address
from swarmrig.lab.contents import Contents, Program, load_copy
from swarmrig.lab.flashing.console import Console
from swarmrig.lab.flashing.kit import BODY, RULE, SETTINGS

CONTENTS = "/swarmrig.contents"


def read_contents(console: Console, board_id: str) -> Contents:
    """A board that has been erased holds nothing, and then the lab's copy counts."""
    return (
        Contents.read(console.read(CONTENTS))
        or _from_files(console, board_id)
        or load_copy(board_id)
        or Contents()
    )


def _from_files(console: Console, board_id: str) -> Contents | None:
    """Reads a board that swarmrig 0.1 flashed. If that was interrupted, it has no settings."""
    settings, rule, body = _read_settings(console), console.read(RULE), console.read(BODY)
    if not (settings or rule or body):
        return None
    contents = Contents(watchdog=settings.get("watchdog", 0))
    if rule:
        contents.rule = _without_source(rule, settings.get("hashes", {}).get("rule"))
    if body:
        contents.body = _without_source(body, None)
    if settings and settings["username"] != board_id:  # At the lab's broker, it would be the id.
        keys = "host", "port", "username", "password", "ca"
        contents.broker = Address(*(settings[key] for key in keys))
    return contents


def _read_settings(console: Console) -> dict[str, Any]:
    try:
        return dict(json.loads(console.read(SETTINGS) or b"{}"))
    except (ValueError, TypeError):
        return {}


def _without_source(code: bytes, digest: str | None) -> Program:
    return Program(digest=digest or sha256(code).hexdigest()[:10], code=code)
