"""Parses Python from any thread: boards are flashed on several, and so may a sweep's cells run.

Early CPython 3.11 and 3.12 keep one depth counter for all threads while they build a syntax tree,
and raise SystemError if two builds overlap (python/cpython#106905).
"""

import ast
from threading import Lock
from typing import Any

_ONE_AT_A_TIME = Lock()


def parse_module(source: str, filename: str = "<unknown>") -> ast.Module:
    with _ONE_AT_A_TIME:
        return ast.parse(source, filename)


def parse_literal(text: str) -> Any:
    with _ONE_AT_A_TIME:
        return ast.literal_eval(text)
