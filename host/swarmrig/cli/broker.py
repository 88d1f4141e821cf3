import time
from argparse import Namespace
from contextlib import suppress

from swarmrig.broker.access import lab_logins
from swarmrig.broker.address import CA_VARIABLE, PASSWORD_VARIABLE
from swarmrig.broker.local import is_listening, lab_address, open_broker
from swarmrig.broker.setup import configure
from swarmrig.errors import InputError, RunError
from swarmrig.lab import Lab, write_private
from swarmrig_protocol.topics import GUESTS


def main(options: Namespace) -> int:
    lab = Lab.load()
    before = lab.host, lab.port, lab.tls
    configure(lab, options.host, options.tls)
    if lab.boards and before[0] and before != (lab.host, lab.port, lab.tls):
        raise InputError(
            "the boards would lose this broker. Give --host or --tls to `swarmrig flash`."
        )
    lab.save()
    with suppress(KeyboardInterrupt):
        while True:
            _serve_until_the_lab_changes(options.kind)
    return 0


def _serve_until_the_lab_changes(kind: str | None) -> None:
    lab = Lab.load()
    address = lab_address(lab, GUESTS)
    if is_listening(address):
        raise RunError(
            f"something listens at {address} already. Stop it, or give --host HOST:PORT."
        )
    with open_broker(kind, for_lab=True) as broker:
        secret = write_private("guest-password", address.password or "")
        ca = (
            f" and {CA_VARIABLE} to a copy of {write_private('ca.pem', address.ca)}"
            if address.ca
            else ""
        )
        print(
            f"The {broker.name} broker listens at {address} for {len(lab.boards)} boards.\n"
            f"To add robots from another machine, set {PASSWORD_VARIABLE} there to the text of "
            f"{secret}{ca}, and run:\n"
            f"  swarmrig robots --broker {address.url}",
            flush=True,
        )
        while (lab_logins(now := Lab.load()), lab_address(now, GUESTS)) == (
            lab_logins(lab),
            address,
        ):
            broker.check_alive()
            time.sleep(0.5)
