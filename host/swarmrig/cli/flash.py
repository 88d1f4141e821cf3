from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from swarmrig.cli.options import Host, Tls, at_most_one
from swarmrig.errors import InputError, RunError

_LEAST_WATCHDOG = 10  # One attempt to reach the broker may block a robot for five seconds.
_PASSWORD = "default: $SWARMRIG_WIFI_PASSWORD, or a prompt"
_BROKER = "your own broker, until --host is given"
_IMAGE = "MicroPython for one kind of chip (default: the official image, downloaded)"
_WATCHDOG = "reset a robot that hangs (default: as it is, or 10 for a body with `act`)"


def flash(
    devices: Annotated[list[str] | None, Argument(metavar="PORT", help="default: all")] = None,
    wifi: Annotated[str | None, Option(metavar="NAME", help="the network; it is kept")] = None,
    wifi_password_file: Annotated[Path | None, Option(metavar="FILE", help=_PASSWORD)] = None,
    host: Host = None,
    tls: Tls = None,
    broker: Annotated[str | None, Option(metavar="URL", help=_BROKER)] = None,
    image: Annotated[tuple[Path, ...], Option(metavar="FILE", help=_IMAGE)] = (),
    rule: Annotated[Path | None, Option(metavar="FILE", help="your own rule; it is kept")] = None,
    no_rule: Annotated[bool, Option("--no-rule", help="remove the rule")] = False,
    body: Annotated[Path | None, Option(metavar="FILE", help="see `swarmrig init body`")] = None,
    no_body: Annotated[bool, Option("--no-body", help="remove the body")] = False,
    watchdog: Annotated[int | None, Option(metavar="SECONDS", help=_WATCHDOG)] = None,
    no_watchdog: Annotated[bool, Option("--no-watchdog", help="remove the watchdog")] = False,
    erase: Annotated[bool, Option("--erase", help="install MicroPython in any case")] = False,
    yes: Annotated[bool, Option("--yes", help="erase without asking")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="only say what would be done")] = False,
) -> int:
    """Make robots of the ESP32 boards on USB, all at once."""
    at_most_one(rule=rule, no_rule=no_rule)
    at_most_one(body=body, no_body=no_body)
    at_most_one(watchdog=watchdog, no_watchdog=no_watchdog)
    if watchdog and not _LEAST_WATCHDOG <= watchdog <= 3600:
        raise InputError(f"--watchdog {watchdog}: it should be {_LEAST_WATCHDOG} to 3,600.")
    from swarmrig.cli import flash_dialogue as dialogue
    from swarmrig.lab.broker.setup import configure
    from swarmrig.lab.flashing.fleet import flash_fleet, refuse_boards_in_a_run
    from swarmrig.lab.flashing.image import image_chip
    from swarmrig.lab.flashing.keeping import FlashOptions
    from swarmrig.lab.flashing.kit import Kit, read_body, read_rule
    from swarmrig.lab.ports import find_ports
    from swarmrig.lab.settings import Lab

    for path in image:
        image_chip(path)
    removing = {"rule": no_rule, "body": no_body, "broker": host}
    options = FlashOptions(
        broker=dialogue.own_broker(broker, host, tls) if broker else None,
        rule=read_rule(rule) if rule else None,
        body=read_body(body) if body else None,
        watchdog=0 if no_watchdog else watchdog,
        removals=frozenset(part for part, is_removed in removing.items() if is_removed),
    )
    ports = find_ports(devices)
    if not ports:
        raise RunError(
            "no board is on USB. Use a cable that carries data, or name the port. "
            "To rehearse, start `swarmrig boards --virtual 3` in another terminal."
        )
    lab = Lab.load()
    wifi = dialogue.choose_wifi(lab, wifi, wifi_password_file)
    if not broker and (host or lab.host):
        configure(lab, host, tls)
    kit = Kit(lab, options, tls, image)
    refused = refuse_boards_in_a_run(ports, kit, are_named=bool(devices))
    free = [port for port in ports if port not in refused]
    print(f"Boards will join {wifi!r}. Working on {len(free)}...")
    results = flash_fleet(free, kit, partial(dialogue.confirm, yes), erase, dry_run)
    results += refused.values()
    dialogue.report(results, rule)
    return int(not all(result.is_ok for result in results))
