"""What robots say about themselves, and whether this host can work with them."""

import json
import shlex
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from swarmrig.lab.broker.address import Address
from swarmrig.lab.broker.connection import connected, exchange
from swarmrig.lab.bundle import firmware_digest
from swarmrig.model.rules.rule import Rule
from swarmrig_protocol import topics
from swarmrig_protocol.messages import CALL, HELLO, VERSION, is_kind

DUPLICATE = (
    "two robots answer to this id. Find the second with `swarmrig boards --blink`, and unplug it."
)

_CALL_SECONDS = 0.5
_LONGEST_FACT = 60


@dataclass(frozen=True)
class Hello:
    protocol: int
    boot: int = 0
    is_busy: bool = False
    facts: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, payload: bytes) -> "Hello":
        if not HELLO.begins(payload):
            return cls(payload[0] >> 4)
        _, _, boot, _, busy = HELLO.unpack(payload)
        try:
            facts = dict(json.loads(payload[HELLO.size :], parse_constant=str, parse_float=str))
        except (ValueError, TypeError):
            facts = {}
        return cls(VERSION, boot, bool(busy), {str(k): _printable(v) for k, v in facts.items()})

    def refusal(self, rule: Rule | None = None) -> str | None:
        """A robot that names no firmware is another implementation, and is taken on trust."""
        firmware, own_rule = self.facts.get("firmware"), self.facts.get("rule")
        is_remote = "robots" in self.facts
        command = "swarmrig robots" if is_remote else "swarmrig flash"
        remedy = f"Run `{command}` from this version of swarmrig."
        if self.protocol != VERSION:
            return f"it speaks protocol {self.protocol}, and this host speaks {VERSION}. {remedy}"
        if firmware not in (None, firmware_digest()):
            return f"it has firmware {firmware}, and this host has {firmware_digest()}. {remedy}"
        if firmware and rule and not rule.is_built_in and own_rule != rule.digest:
            has = f"another version of it ({own_rule})" if own_rule else "no rule file"
            option = f"--rule {shlex.quote(str(rule.path))}"
            remedy = f"Run `{command} {option}`."
            if is_remote:
                remedy = f"Start `{command}` again, with `{option}`."
            return f"this run needs {rule.path.name} ({rule.digest}), and it has {has}. {remedy}"
        return None


@dataclass
class Sighting:
    hello: Hello
    boots: list[int] = field(default_factory=list)  # The boot number, each time that it changed.
    round_trips: list[float] = field(default_factory=list)

    def note(self, hello: Hello) -> None:
        self.hello = hello
        if self.boots[-1:] != [hello.boot]:
            self.boots.append(hello.boot)

    @property
    def is_duplicated(self) -> bool:
        """One robot never goes back to an earlier boot."""
        return len(set(self.boots)) < len(self.boots)


def roll_call(
    address: Address, fleet: str, seconds: float, is_enough: Callable[[dict[str, Sighting]], bool]
) -> dict[str, Sighting]:
    """The robots that answer, by id. After `is_enough`, two more calls show any duplicate ids."""
    sightings: dict[str, Sighting] = {}
    called = 0.0
    awaited: set[str] = set()  # A first HELLO may come unasked, so it times no round trip.

    def on_message(topic: str, payload: bytes) -> None:
        if is_kind(payload, HELLO):
            robot_id, hello = _printable(topic.removeprefix(topics.UP)), Hello.read(payload)
            sightings.setdefault(robot_id, Sighting(hello)).note(hello)
            if robot_id in awaited:
                awaited.remove(robot_id)
                sightings[robot_id].round_trips.append(time.perf_counter() - called)

    with connected(address, topics.up(f"{fleet}/#"), on_message=on_message) as connection:
        deadline = time.perf_counter() + seconds
        while (now := time.perf_counter()) < deadline:
            if now - called > _CALL_SECONDS:
                called = now
                awaited.update(sightings)
                connection.publish(topics.ROLL_CALL, CALL.pack(0))
            if is_enough(sightings):
                deadline = min(deadline, now + 2.5 * _CALL_SECONDS)
            exchange([connection], 0.02)
    return sightings


def _printable(value: object) -> Any:
    """Cleans and shortens what a robot says, because it ends up in terminals and reports."""
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, list):
        return [str(_printable(item)) for item in value]
    return "".join(filter(str.isprintable, str(value)))[:_LONGEST_FACT]
