from argparse import Namespace
from contextlib import suppress

from swarmrig.engines.mqtt.guests import offer_guests
from swarmrig.errors import InputError
from swarmrig.lab.broker.address import parse_address
from swarmrig.model.rules.rule import find_rule
from swarmrig.support import limits


def main(options: Namespace) -> int:
    count, address = options.count, parse_address(options.broker)
    if not 1 <= count <= limits.MQTT_ROBOTS:
        raise InputError(f"--count {count}: it should be 1 to {limits.MQTT_ROBOTS:,}.")
    rule = options.rule and find_rule(None, str(options.rule), {}, options=2)
    text = f"{count} robots wait at {address} for a run with robots.remote. Ctrl-C ends them."
    with suppress(KeyboardInterrupt):
        offer_guests(address, count, rule, lambda: print(text, flush=True))
    return 0
