"""What `swarmrig flash` asks its user, and tells them afterwards."""

import os
import shlex
import sys
from getpass import getpass
from pathlib import Path

from swarmrig.cli.terminal import print_table
from swarmrig.errors import InputError, some_of
from swarmrig.lab.broker.address import Address, parse_address
from swarmrig.lab.broker.local import is_url, lab_address
from swarmrig.lab.contents import Contents, load_copy
from swarmrig.lab.flashing.fleet import BoardResult
from swarmrig.lab.settings import HOST_USER, Lab
from swarmrig.support.files import read_text

PASSWORD_VARIABLE = "SWARMRIG_WIFI_PASSWORD"


def own_broker(url: str, host: str | None, tls: bool | None) -> Address:
    if host or tls:
        remedy = "Leave out them or --broker."
        raise InputError(f"--host and --tls are for the lab's own broker. {remedy}")
    if not is_url(url):
        raise InputError(f"--broker {url}: leave it out here, and give it to `run`.")
    address = parse_address(url, tls is False)
    if tls is False and address.ca:
        raise InputError("--no-tls contradicts mqtts://. Write mqtt://, or leave out --no-tls.")
    return address


def choose_wifi(lab: Lab, given: str | None, password_file: Path | None) -> str:
    """Naming the network again asks for its password again."""
    can_ask = sys.stdin.isatty()
    name = given or lab.wifi or (input("Wi-Fi name: ") if can_ask else None)
    if not name or len(name.encode()) > 32:
        raise InputError("give the Wi-Fi network's name, of at most 32 bytes, with --wifi.")
    if password_file:
        lab.wifi_password = _read_private(password_file)
    elif PASSWORD_VARIABLE in os.environ:
        lab.wifi_password = os.environ[PASSWORD_VARIABLE]
    elif can_ask and (given or not lab.wifi):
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


def confirm(is_confirmed: bool, plans: list[str]) -> bool:
    if is_confirmed or not sys.stdin.isatty():
        return is_confirmed
    print(*plans, sep="\n")
    answer = input("Whatever else is there will be lost. Go on? [y/N] ")
    return answer.strip().lower() in ("y", "yes")


def report(results: list[BoardResult], rule: Path | None) -> None:
    rows = [["ok" if r.is_ok else "FAILED", r.port.device, r.board_id, r.text] for r in results]
    print_table(["", "Port", "Board", "Result"], rows)
    if flashed := [result.contents for result in results if result.contents]:
        _advise(flashed, all(result.is_ok for result in results), rule)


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
        names = some_of(lab.outdated)
        print(f"These still look for the earlier broker, so flash them too: {names}.")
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
