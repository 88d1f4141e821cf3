"""Emulated robots on other machines: offering them, and finding them."""

import secrets
from collections.abc import Callable
from contextlib import closing
from typing import Any

from swarmrig.engines.mqtt.emulator import Emulator
from swarmrig.errors import RunError
from swarmrig.lab.broker.address import Address
from swarmrig.lab.broker.connection import exchange, microseconds
from swarmrig.lab.bundle import firmware_digest
from swarmrig.lab.survey import Sighting, roll_call
from swarmrig.model.rules.rule import CUSTOM, Rule
from swarmrig.support import limits
from swarmrig_protocol.topics import GUESTS
from swarmrig_robot.rules import load_rule

_SEARCH_SECONDS = 15


def offer_remote_robots(
    address: Address, count: int, rule: Rule | None, on_ready: Callable[[], None]
) -> None:
    """Serves one run after another, until it is interrupted."""

    def rules(name: str) -> Any:
        return rule.module if rule and name == CUSTOM else load_rule(name)

    facts = {"robots": count, "firmware": firmware_digest(), "rule": rule and rule.digest}
    emulator = Emulator(address, f"{GUESTS}/{secrets.token_hex(4)}", count, rules, facts)
    with closing(emulator.connection) as connection:
        connection.establish()
        on_ready()
        while True:
            wait = (emulator.wake_due(microseconds()) - microseconds()) / 1e6
            exchange([connection], min(max(wait, 0), 0.25))


def find_remote_robots(address: Address, count: int) -> list[str]:
    """Takes from each machine in turn, so that they share the load."""
    found = _offered(
        roll_call(address, GUESTS, _SEARCH_SECONDS, lambda s: len(_offered(s)) >= count)
    )
    if len(found) < count:
        raise RunError(
            f"robots.remote = {count}, but {len(found)} are free on {address}. "
            "Start more with `swarmrig robots`."
        )
    return [f"{fleet}/{place}" for place, fleet in sorted(found)[:count]]


def _offered(sightings: dict[str, Sighting]) -> list[tuple[int, str]]:
    """A machine's first robot answers for all of them."""
    return [
        (place, name.removesuffix("/0"))
        for name, sighting in sightings.items()
        if name.endswith("/0") and not sighting.hello.is_busy
        if isinstance(size := sighting.hello.facts.get("robots"), int)
        for place in range(min(size, limits.MQTT_ROBOTS))
    ]
