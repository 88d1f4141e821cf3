"""A flash changes only what it is told to, and says what it has changed and what it has kept."""

from dataclasses import dataclass

from swarmrig.lab.broker.address import Address
from swarmrig.lab.contents import Contents, Program

DEFAULT_WATCHDOG = 10


@dataclass(frozen=True)
class FlashOptions:
    """What is None stays as it is on each board, unless `removals` has its name."""

    rule: Program | None = None
    body: Program | None = None
    watchdog: int | None = None  # In seconds, and 0 removes it.
    broker: Address | None = None
    removals: frozenset[str] = frozenset()

    def applied_to(self, earlier: Contents) -> Contents:
        contents = Contents(watchdog=earlier.watchdog)
        contents.rule = None if "rule" in self.removals else self.rule or earlier.rule
        contents.body = None if "body" in self.removals else self.body or earlier.body
        contents.broker = None if "broker" in self.removals else self.broker or earlier.broker
        # A body that moves its robot gets a watchdog, unless the user has declined one.
        acts = contents.body is not None and contents.body.may_act
        if self.watchdog is not None:
            contents.watchdog = self.watchdog
        elif acts and not earlier.watchdog and not earlier.declines_watchdog:
            contents.watchdog = DEFAULT_WATCHDOG
        contents.declines_watchdog = acts and not contents.watchdog
        return contents


def describe(earlier: Contents, contents: Contents, is_done: bool) -> list[str]:
    """Such as "removed the body sensor.py (4f0c2a9d11)", or "remove ..." if it is not done."""
    keep, add, remove, replace = "keep", "add", "remove", "replace"
    if is_done:
        keep, add, remove, replace = "kept", "added", "removed", "replaced"
    before, after = _parts(earlier), _parts(contents)
    phrases = []
    for part, old in before.items():
        new = after[part]
        if old and new and old != new:
            phrases.append(f"{replace} the {part} {old} with {new}")
        elif new:
            phrases.append(f"{keep if old else add} the {part} {new}")
        elif old:
            phrases.append(f"{remove} the {part} {old}")
    return phrases


def _parts(contents: Contents) -> dict[str, str | None]:
    return {
        "rule": str(contents.rule) if contents.rule else None,
        "body": str(contents.body) if contents.body else None,
        "watchdog": f"({contents.watchdog} s)" if contents.watchdog else None,
        "broker": contents.broker.url if contents.broker else None,
    }
