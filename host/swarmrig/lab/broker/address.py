"""Where a broker is, and how to log in to it."""

import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from swarmrig.errors import BROKER, InputError
from swarmrig.lab.settings import Lab
from swarmrig.support.files import read_text

PASSWORD_VARIABLE = "SWARMRIG_BROKER_PASSWORD"
CA_VARIABLE = "SWARMRIG_BROKER_CA"

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_CA_BYTES = 16 << 10  # It must be small, because a board keeps it in memory.


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca: str | None = field(default=None, repr=False)  # Given this PEM text, the link uses TLS.

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"mqtt{'s' if self.ca else ''}://{host}:{self.port}"

    @property
    def url(self) -> str:
        """As `parse_address` takes it: with the user, but never the password."""
        scheme, place = str(self).split("://")
        user = f"{quote(self.username, safe='')}@" if self.username else ""
        return f"{'tcp' if self.exposes_password else scheme}://{user}{place}"

    @property
    def is_local(self) -> bool:
        return is_loopback(self.host)

    @property
    def exposes_password(self) -> bool:
        return bool(self.password) and not self.ca and not self.is_local


def is_loopback(host: str) -> bool:
    return host.lower() in _LOOPBACK


def parse_address(url: str, declines_tls: bool = False) -> Address:
    """A password crosses the network in the clear only by tcp://, or after `flash --no-tls`."""
    advice = "Write mqtt://HOST:PORT, embedded or mosquitto."
    try:
        parts = urlsplit(url.strip() if "://" in url else f"mqtt://{url.strip()}")
        host, port = parts.hostname, parts.port
    except ValueError:
        raise InputError(BROKER, f" is not a valid address. {advice}") from None
    if parts.scheme not in ("mqtt", "mqtts", "tcp"):
        raise InputError(BROKER, f": {parts.scheme}:// is not supported. {advice}")
    if not host or parts.path.strip("/") or parts.query:
        raise InputError(BROKER, f" needs a host, and nothing after the port. {advice}")
    username = unquote(parts.username) if parts.username else None
    password = unquote(parts.password) if parts.password else os.environ.get(PASSWORD_VARIABLE)
    ca = _read_ca() if parts.scheme == "mqtts" else None
    address = Address(host, port or (8883 if ca else 1883), username, username and password, ca)
    if address.exposes_password and not (declines_tls or parts.scheme == "tcp"):
        how_to_accept = f"write {address.url}, or give `flash` --no-tls"
        refuse_unless_accepted(address, Lab.load(), how_to_accept)
    return address


def refuse_unless_accepted(address: Address, lab: Lab, how_to_accept: str) -> None:
    if address.exposes_password and str(address) not in lab.plain_brokers:
        raise InputError(
            f"the password for {address} would cross the network in the clear. Give ",
            BROKER,
            f" an mqtts:// address, with the CA's file in {CA_VARIABLE}. To do without TLS, "
            f"{how_to_accept}.",
        )


def _read_ca() -> str:
    if CA_VARIABLE not in os.environ:
        raise InputError(f"mqtts:// needs the broker's CA. Set {CA_VARIABLE} to its PEM file.")
    text = read_text(Path(os.environ[CA_VARIABLE]), _CA_BYTES)
    try:
        ssl.create_default_context(cadata=text or " ")
    except (ssl.SSLError, TypeError):
        raise InputError(f"{os.environ[CA_VARIABLE]} holds no PEM certificate.") from None
    return text
