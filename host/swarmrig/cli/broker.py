from argparse import Namespace
from contextlib import suppress

from swarmrig.errors import InputError, RunError, some_of
from swarmrig.lab.broker.address import CA_VARIABLE, PASSWORD_VARIABLE
from swarmrig.lab.broker.local import is_listening, lab_address, open_broker
from swarmrig.lab.broker.setup import configure, load_secured
from swarmrig.lab.settings import Lab, write_private
from swarmrig_protocol.topics import GUESTS


def main(options: Namespace) -> int:
    # A lab that has no TLS yet gains it first, unless it is told now to stay without.
    lab = Lab.load() if options.tls is False else load_secured()
    before = lab.endpoint
    configure(lab, options.host, options.tls)
    if lab.boards and before[0] and before != lab.endpoint:
        raise InputError(
            "the boards would lose this broker. Give --host, --tls or --no-tls to `swarmrig flash`."
        )
    lab.catch_up()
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
        if lab.outdated:
            print(f"These boards need `swarmrig flash`: {some_of(lab.outdated)}.", flush=True)
        if address.exposes_password:
            print("Without TLS, passwords cross the network in the clear.", flush=True)
        while not broker.outdated.wait(0.5):
            broker.check_alive()
