"""Where a broker is, and how to log in to it."""

import os
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from swarmrig.errors import InputError

PASSWORD_VARIABLE = "SWARMRIG_BROKER_PASSWORD"


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    username: str | None = None
    password: str | None = field(default=None, repr=False)

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"mqtt://{host}:{self.port}"

    @property
    def is_local(self) -> bool:
        return self.host in ("127.0.0.1", "localhost", "::1")


def parse_address(url: str) -> Address:
    advice = "Write mqtt://HOST:PORT, embedded or mosquitto."
    try:
        parts = urlsplit(url.strip() if "://" in url else f"mqtt://{url.strip()}")
        host, port = parts.hostname, parts.port
    except ValueError:
        raise InputError(f"--broker is not a valid address. {advice}") from None
    if parts.scheme not in ("mqtt", "tcp"):
        raise InputError(f"--broker: {parts.scheme}:// is not supported. {advice}")
    if not host or parts.path.strip("/") or parts.query:
        raise InputError(f"--broker needs a host, and nothing after the port. {advice}")
    username = unquote(parts.username) if parts.username else None
    password = unquote(parts.password) if parts.password else os.environ.get(PASSWORD_VARIABLE)
    return Address(host, port or 1883, username, password if username else None)
