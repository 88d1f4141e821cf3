"""Parses Python safely on the threads that flash boards or run a sweep's cells.

Early CPython 3.11 and 3.12 keep one depth counter for all threads while they build a syntax tree,
and raise SystemError if two builds overlap.
"""

import ast
from threading import Lock
from typing import Any

PARSING = Lock()  # also for `numpy.load`, which parses each array's header as Python


def parse_module(source: str, filename: str = "<unknown>") -> ast.Module:
    with PARSING:
        return ast.parse(source, filename)


def parse_literal(text: str) -> Any:
    with PARSING:
        return ast.literal_eval(text)
