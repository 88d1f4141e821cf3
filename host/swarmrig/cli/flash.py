import os
import shlex
import sys
from argparse import Namespace
from contextlib import suppress
from getpass import getpass
from pathlib import Path

from swarmrig.broker.address import Address, parse_address
from swarmrig.broker.local import KINDS, is_listening, lab_address
from swarmrig.broker.setup import configure
from swarmrig.cli.tables import print_table
from swarmrig.errors import InputError, RunError, some_of
from swarmrig.files import read_text
from swarmrig.fleet.flashing.fleet import flash_fleet
from swarmrig.fleet.flashing.image import image_chip
from swarmrig.fleet.flashing.kit import make_kit
from swarmrig.fleet.flashing.steps import Findings
from swarmrig.fleet.ports import find_ports
from swarmrig.fleet.survey import roll_call
from swarmrig.lab import HOST_USER, Lab
from swarmrig.rules.rule import find_rule
from swarmrig_protocol.topics import BOARDS

PASSWORD_VARIABLE = "SWARMRIG_WIFI_PASSWORD"

_LEAST_WATCHDOG = 10  # one attempt to reach the broker may block for five seconds


def main(options: Namespace) -> int:
    if options.watchdog and not _LEAST_WATCHDOG <= options.watchdog <= 3600:
        raise InputError(f"--watchdog {options.watchdog}: it should be {_LEAST_WATCHDOG} to 3,600.")
    if options.broker and (options.host or options.tls is not None):
        raise InputError(
            "--host and --tls are for the lab's own broker. Leave out them or --broker."
        )
    if options.broker in KINDS:
        raise InputError(f"--broker {options.broker}: leave it out here, and give it to `run`.")
    for path in options.image:
        image_chip(path)
    rule = options.rule and find_rule(None, str(options.rule), {}, options=2)
    ports = find_ports(options.ports)
    if not ports:
        raise RunError(
            "no board is on USB. Use a cable that carries data, or name the port. "
            "To rehearse, start `swarmrig boards --virtual 3` in another terminal."
        )
    lab, other = Lab.load(), options.broker and parse_address(options.broker)
    earlier = lab.model_copy(deep=True)
    wifi = _choose_wifi(lab, options)
    if not other:
        configure(lab, options.host, options.tls)

    def login(board_id: str) -> Address:
        return other or lab_address(lab, board_id)

    def may_destroy(boards: list[Findings]) -> bool:
        if options.yes or not sys.stdin.isatty():
            return bool(options.yes)
        for board in boards:
            print(f"{board.port.device}: {board.loss}")
        return input("What is there now will be lost. Go on? [y/N] ").strip().lower() in (
            "y",
            "yes",
        )

    kit = make_kit(wifi, lab.wifi_password, login, rule, options.body, options.watchdog)
    if not options.yes and (busy := _busy_boards(earlier)):
        raise RunError(
            f"{some_of(busy)} are in a run, and even looking at a board restarts it. "
            "Wait for the run to end, or add --yes."
        )
    print(f"Boards will join {wifi!r} and look for {login('')}. Working on {len(ports)}...")
    results = flash_fleet(
        ports, kit, lab, options.image, may_destroy, options.erase, options.dry_run
    )
    print_table(
        ["", "Port", "Board", "Result"],
        [["ok" if r.is_ok else "FAILED", r.port.device, r.board_id, r.text] for r in results],
    )
    now = Lab.load()
    left = earlier.boards.keys() - {result.board_id for result in results if result.is_ok}
    if left and (now.host, now.port, now.tls) != (earlier.host, earlier.port, earlier.tls):
        print(
            f"These still look for the earlier broker, so flash them too: {some_of(sorted(left))}."
        )
    elif all(result.is_ok for result in results) and not options.dry_run:
        print(
            "Next: swarmrig run --set robots.boards=all"
            + (f" --set {shlex.quote(f'rule.file={options.rule}')}" if options.rule else "")
            + (f" --broker {other.url}" if other else "")
        )
    return int(not all(result.is_ok for result in results))


def _busy_boards(lab: Lab) -> list[str]:
    if not lab.boards or not lab.host or not is_listening(address := lab_address(lab, HOST_USER)):
        return []
    with suppress(RunError):
        heard = roll_call(address, BOARDS, 1, lambda _: False)
        return [name for name, sighting in heard.items() if sighting.hello.is_busy]
    return []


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
