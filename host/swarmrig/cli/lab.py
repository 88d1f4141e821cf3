"""The subcommands that look after a lab's boards, broker and remote robots."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from swarmrig.cli.options import BROKERS, Host, Json, Tls, at_most_one
from swarmrig.errors import InputError, RunError, some_of
from swarmrig.support import limits


def boards(
    broker: Annotated[str | None, Option(metavar="URL", help=f"{BROKERS}; else the lab's")] = None,
    wait: Annotated[float, Option(metavar="SECONDS")] = 8,
    blink: Annotated[str | None, Option(metavar="ID", help="blink this board, to find it")] = None,
    stop: Annotated[bool, Option("--stop", help="halt every board's body")] = False,
    forget: Annotated[str | None, Option(metavar="ID", help="take away this board's login")] = None,
    virtual: Annotated[int | None, Option(metavar="N", help="offer N fake boards")] = None,
    as_json: Json = False,
) -> None:
    """List the boards on USB and on the broker."""
    at_most_one(blink=blink, stop=stop, forget=forget, virtual=virtual, json=as_json)
    from swarmrig.cli import boards_actions as actions

    if virtual is not None:
        actions.offer_fake_boards(virtual)
    elif forget:
        actions.forget(forget)
    elif stop:
        actions.stop(broker, wait)
    elif blink:
        actions.blink(blink, broker, wait)
    else:
        actions.list_boards(broker, wait, as_json)


def broker(
    kind: Annotated[Literal["mosquitto", "embedded"] | None, Argument(metavar="KIND")] = None,
    host: Host = None,
    tls: Tls = None,
) -> None:
    """Keep the lab's broker running, for boards and remote robots."""
    from swarmrig.lab.broker.setup import configure, load_secured
    from swarmrig.lab.settings import Lab

    # A lab that has no TLS yet gains it first, unless it is told now to stay without.
    lab = Lab.load() if tls is False else load_secured()
    before = lab.endpoint
    configure(lab, host, tls)
    if lab.boards and before[0] and before != lab.endpoint:
        raise InputError(
            "the boards would lose this broker. Give --host, --tls or --no-tls to `swarmrig flash`."
        )
    lab.catch_up()
    lab.save()
    with suppress(KeyboardInterrupt):
        while True:
            _serve_until_the_lab_changes(kind)


def _serve_until_the_lab_changes(kind: str | None) -> None:
    from swarmrig.lab.broker.address import CA_VARIABLE, PASSWORD_VARIABLE
    from swarmrig.lab.broker.local import is_listening, lab_address, open_broker
    from swarmrig.lab.settings import Lab, write_private
    from swarmrig_protocol.topics import GUESTS

    lab = Lab.load()
    address = lab_address(lab, GUESTS)
    if is_listening(address):
        remedy = "Stop it, or give --host HOST:PORT."
        raise RunError(f"something listens at {address} already. {remedy}")
    with open_broker(kind, for_lab=True) as broker:
        secret = write_private("guest-password", address.password or "")
        ca = ""
        if address.ca:
            ca = f" and {CA_VARIABLE} to a copy of {write_private('ca.pem', address.ca)}"
        print(
            f"The {broker.name} broker listens at {address} for {len(lab.boards)} boards.\n"
            f"To add robots from another machine, set {PASSWORD_VARIABLE} there to the text of "
            f"{secret}{ca}, and run:\n"
            f"  swarmrig robots --broker {address.url}",
            flush=True,
        )
        if lab.outdated:
            print(f"These boards need `swarmrig flash`: {some_of(lab.outdated)}.", flush=True)
        if address.exposes_password:
            print("Without TLS, passwords cross the network in the clear.", flush=True)
        while not broker.outdated.wait(0.5):
            broker.check_alive()


def robots(
    broker: Annotated[str, Option(metavar="URL")],
    count: Annotated[int, Option(metavar="N")] = 100,
    rule: Annotated[Path | None, Option(metavar="FILE", help="your own rule")] = None,
) -> None:
    """Offer emulated robots to runs on another machine."""
    from swarmrig.engines.mqtt.remote import offer_remote_robots
    from swarmrig.lab.broker.address import parse_address
    from swarmrig.model.rules.rule import find_rule

    address = parse_address(broker)
    if not 1 <= count <= limits.MQTT_ROBOTS:
        raise InputError(f"--count {count}: it should be 1 to {limits.MQTT_ROBOTS:,}.")
    own_rule = find_rule(None, str(rule), {}, options=2) if rule else None
    text = f"{count} robots wait at {address} for a run with robots.remote. Ctrl-C ends them."
    with suppress(KeyboardInterrupt):
        offer_remote_robots(address, count, own_rule, lambda: print(text, flush=True))
