import os
import shlex
import sys
import threading
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from getpass import getpass
from pathlib import Path

from swarmrig.cli.tables import print_table
from swarmrig.errors import InputError, RunError, some_of
from swarmrig.lab.broker.address import Address, parse_address
from swarmrig.lab.broker.local import is_url, lab_address
from swarmrig.lab.broker.setup import configure
from swarmrig.lab.contents import Contents, load_copy
from swarmrig.lab.flashing.fleet import BoardResult, flash_fleet
from swarmrig.lab.flashing.guard import Guard
from swarmrig.lab.flashing.image import image_chip
from swarmrig.lab.flashing.kit import Kit, make_kit
from swarmrig.lab.ports import Port, find_ports
from swarmrig.lab.settings import HOST_USER, Lab
from swarmrig.model.rules.rule import find_rule
from swarmrig.support.files import read_text

PASSWORD_VARIABLE = "SWARMRIG_WIFI_PASSWORD"

_LEAST_WATCHDOG = 10  # one attempt to reach the broker may block for five seconds


def main(options: Namespace) -> int:
    _check(options)
    rule = options.rule and find_rule(None, str(options.rule), {}, options=2)
    ports = find_ports(options.ports)
    if not ports:
        raise RunError(
            "no board is on USB. Use a cable that carries data, or name the port. "
            "To rehearse, start `swarmrig boards --virtual 3` in another terminal."
        )
    lab = Lab.load()
    earlier = lab.model_copy(deep=True)
    other = _own_broker(options)
    wifi = _choose_wifi(lab, options)
    removing = {"rule": options.no_rule, "body": options.no_body, "broker": options.host}
    kit = make_kit(
        wifi,
        lab.wifi_password,
        _lab_login(lab, options),
        rule,
        options.body,
        options.watchdog,
        other,
        frozenset(part for part, is_removed in removing.items() if is_removed),
        accepts_plain=options.tls is False,
    )
    refused = _in_a_run(ports, kit, earlier, lab, options)
    free = [port for port in ports if port not in refused]
    print(f"Boards will join {wifi!r}. Working on {len(free)}...")
    confirm = partial(_confirm, options.yes)
    results = flash_fleet(free, kit, lab, options.image, confirm, options.erase, options.dry_run)
    results += refused.values()
    print_table(
        ["", "Port", "Board", "Result"],
        [["ok" if r.is_ok else "FAILED", r.port.device, r.board_id, r.text] for r in results],
    )
    is_ok = all(result.is_ok for result in results)
    if flashed := [result.contents for result in results if result.contents]:
        _advise(flashed, is_ok, options.rule)
    return int(not is_ok)


def _check(options: Namespace) -> None:
    if options.watchdog and not _LEAST_WATCHDOG <= options.watchdog <= 3600:
        raise InputError(f"--watchdog {options.watchdog}: it should be {_LEAST_WATCHDOG} to 3,600.")
    if options.broker and (options.host or options.tls):
        raise InputError(
            "--host and --tls are for the lab's own broker. Leave out them or --broker."
        )
    if options.broker and not is_url(options.broker):
        raise InputError(f"--broker {options.broker}: leave it out here, and give it to `run`.")
    for path in options.image:
        image_chip(path)


def _own_broker(options: Namespace) -> Address | None:
    if not options.broker:
        return None
    declines_tls = options.tls is False
    address = parse_address(options.broker, declines_tls)
    if declines_tls and address.ca:
        raise InputError("--no-tls contradicts mqtts://. Write mqtt://, or leave out --no-tls.")
    return address


def _lab_login(lab: Lab, options: Namespace) -> Callable[[str], Address]:
    """A lab whose boards all have the user's own broker is never given an address."""
    if not options.broker and (options.host or lab.host):
        configure(lab, options.host, options.tls)
    settling = threading.Lock()

    def login(board_id: str) -> Address:
        with settling:
            if lab.host is None:
                configure(lab, None, options.tls)
        return lab_address(lab, board_id)

    return login


def _in_a_run(
    ports: list[Port], kit: Kit, earlier: Lab, lab: Lab, options: Namespace
) -> dict[Port, BoardResult]:
    """The ports to leave alone. Nothing overrides this."""
    guard = Guard(earlier, kit.wishes.broker)
    occupied = guard.occupied(ports, are_named=bool(options.ports))
    why = "in a run, and even looking at a board restarts it. Wait for the run to end"
    why += "." if options.ports else ", or name the port if another board is on it now."
    if len(occupied) == len(ports):
        raise RunError(f"{some_of(occupied.values())}: {why}")
    if guard.busy and earlier.host and earlier.endpoint != lab.endpoint:
        raise RunError(
            f"{some_of(guard.busy)}: in a run, which would lose its broker if its address or "
            "TLS changed now. Wait for the run to end."
        )
    return {port: BoardResult(port, board, False, why) for port, board in occupied.items()}


def _confirm(is_confirmed: bool, plans: list[str]) -> bool:
    if is_confirmed or not sys.stdin.isatty():
        return is_confirmed
    print(*plans, sep="\n")
    answer = input("Whatever else is there will be lost. Go on? [y/N] ")
    return answer.strip().lower() in ("y", "yes")


def _advise(flashed: list[Contents], is_ok: bool, rule: Path | None) -> None:
    lab = Lab.load()
    brokers = {contents.broker for contents in flashed}
    if any((broker or lab_address(lab, HOST_USER)).exposes_password for broker in brokers):
        print("Without TLS, passwords cross the network in the clear.")
    if any(contents.body and contents.body.source is None for contents in flashed):
        print("A kept body came without its source, so runs cannot record it. Give --body FILE.")
    fleet = [load_copy(board) for board in lab.boards]
    bodies = {copy.body.digest if copy.body else None for copy in fleet if copy}
    if lab.outdated and None in brokers:
        print(
            f"These still look for the earlier broker, so flash them too: {some_of(lab.outdated)}."
        )
    elif len(bodies) > 1:
        print(
            "The boards' bodies differ, as `swarmrig boards` shows. To run them together, flash "
            "them all with one --body, or set robots.mixed_bodies = true."
        )
    elif is_ok and len(brokers) == 1:
        command = ["swarmrig", "run", "--set", "robots.boards=all"]
        if rule:
            command += ["--set", f"rule.file={rule}"]
        elif all(contents.rule for contents in flashed):
            print("To run the rule that they kept, add --set rule.file=FILE.")
        if broker := brokers.pop():
            command += ["--broker", broker.url]
        print(f"Next: {shlex.join(command)}")


def _choose_wifi(lab: Lab, options: Namespace) -> str:
    """Naming the network again asks for its password again."""
    can_ask = sys.stdin.isatty()
    name: str | None = options.wifi or lab.wifi or (input("Wi-Fi name: ") if can_ask else None)
    if not name or len(name.encode()) > 32:
        raise InputError("give the Wi-Fi network's name, of at most 32 bytes, with --wifi.")
    if options.wifi_password_file:
        lab.wifi_password = _read_private(options.wifi_password_file)
    elif PASSWORD_VARIABLE in os.environ:
        lab.wifi_password = os.environ[PASSWORD_VARIABLE]
    elif can_ask and (options.wifi or not lab.wifi):
        lab.wifi_password = getpass(f"Password of {name} (none if it is open): ")
    elif name != lab.wifi:
        raise InputError(f"give the Wi-Fi password in {PASSWORD_VARIABLE} or --wifi-password-file.")
    lab.wifi = name
    return name


def _read_private(path: Path) -> str:
    text = read_text(path, 1 << 10)
    if os.name == "posix" and path.is_file() and path.stat().st_mode & 0o077:
        raise InputError(f"others can read {path}. Make it private: chmod 600 {path}")
    return text.strip("\n")
