"""A fake board's date: `machine.RTC`, `ntptime`, and `ssl` that judges certificates by it.

The clock starts in 2000 at each boot, and stands still. The unix port's own TLS goes by this
machine's date, so a certificate must hold on both. Nothing here uses the network.
"""

import errno
import time

import tls

PROTOCOL_TLS_CLIENT, CERT_REQUIRED = tls.PROTOCOL_TLS_CLIENT, tls.CERT_REQUIRED

has_time_server = False  # a body may set this

_UTC_TIME = 0x17
_SEQUENCE = 0x30

_now = (2000, 1, 1, 5, 0, 0, 0, 0)


class RTC:
    def datetime(self, date: tuple | None = None) -> tuple:
        global _now
        _now = date or _now
        return _now


def settime() -> None:
    if not has_time_server:
        raise OSError(errno.ETIMEDOUT)
    year, month, day, hour, minute, second, weekday = time.gmtime()[:7]
    RTC().datetime((year, month, day, weekday, hour, minute, second, 0))


class SSLContext:
    verify_mode = tls.CERT_NONE

    def __init__(self, protocol: int) -> None:
        self._context = tls.SSLContext(protocol)
        self.load_verify_locations = lambda cadata: self._context.load_verify_locations(cadata)

    def wrap_socket(self, socket: object, server_hostname: str) -> object:
        periods = []
        self._context.verify_mode = self.verify_mode
        self._context.verify_callback = lambda der, _: periods.append(_validity(bytes(der))) or 0
        wrapped = self._context.wrap_socket(socket, server_hostname=server_hostname)
        now = "".join(f"{part:02d}" for part in _now[:3] + _now[4:7])
        if any(now < start for start, _ in periods):
            raise ValueError("The certificate validity starts in the future")
        if any(now > end for _, end in periods):
            raise ValueError("The certificate validity has expired")
        return wrapped


def _validity(der: bytes) -> list[str]:
    """A certificate's first and last moments, as YYYYMMDDhhmmss."""
    _, at, _ = _field(der, 0)
    _, at, _ = _field(der, at)
    sequences = 0
    while sequences < 3:  # the algorithm, the issuer, and then the validity
        tag, start, at = _field(der, at)
        sequences += tag == _SEQUENCE
    moments = []
    for _ in range(2):
        tag, at, start = _field(der, start)
        text = der[at : start - 1].decode()
        moments.append(("19" if text >= "50" else "20") + text if tag == _UTC_TIME else text)
    return moments


def _field(der: bytes, at: int) -> tuple[int, int, int]:
    """The tag of the DER field here, and where its value starts and ends."""
    tag, size, start = der[at], der[at + 1], at + 2
    if size > 127:
        start += size - 128
        size = int.from_bytes(der[at + 2 : start], "big")
    return tag, start, start + size
