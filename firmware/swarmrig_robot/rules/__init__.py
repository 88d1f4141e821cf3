"""The decision rules, one file each."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def load_rule(name: str) -> "Any":
    """The module of the rule with this name, such as "best-option"."""
    if not all(letter.isalpha() or letter.isdigit() or letter == "-" for letter in name):
        raise ValueError(f"no rule can be named {name}")
    if name == "custom" and sys.implementation.name == "micropython":  # no built-in rule sorts
        from swarmrig_robot.sorting import make_sorted_stable

        make_sorted_stable()
    return __import__("swarmrig_robot.rules." + name.replace("-", "_"), None, None, ["tick"])
