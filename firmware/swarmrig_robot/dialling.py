"""A connected socket in the shape that the MQTT client wants, with TLS if there is a CA."""

import errno
import socket
from binascii import a2b_base64

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# How dialling can fail. The self-test tells them apart by these words.
NO_WIFI = "Wi-Fi: "
UNREACHABLE = "cannot reach the broker at "
NO_ROOM = "no room for TLS: "
BAD_CERTIFICATE = "its certificate is refused: "
NO_HANDSHAKE = "no TLS handshake: "

_SECONDS = 5
_IPPROTO_TCP = 6
_TCP_NODELAY = 1


class BrokerSocket:
    def __init__(self, settings: "dict[str, Any]") -> None:
        host, port, ca = settings["host"], settings["port"], settings.get("ca")
        is_board = "ntp" in settings  # a process has its machine's clock
        if is_board:
            from swarmrig_robot import date

            date.set_date(settings)
        family, kind, _, _, address = socket.getaddrinfo(host, port, 0, socket.SOCK_STREAM)[0]
        plain: Any = socket.socket(family, kind)
        try:
            plain.settimeout(_SECONDS)
            plain.connect(address)
            plain.setsockopt(_IPPROTO_TCP, _TCP_NODELAY, 1)
            self.stream: Any = _secure(plain, host, ca) if ca else plain
            self.stream.setblocking(False)
        except BaseException as error:
            plain.close()  # an ESP32 has few sockets, and would run out
            if is_board and BAD_CERTIFICATE in str(error):
                date.doubt_date()
            raise

    def send(self, packet: bytes) -> int:
        return _unless_waiting(self.stream.write(packet))

    def recv_into(self, buffer: memoryview, size: int) -> int:
        return _unless_waiting(self.stream.readinto(buffer, size))

    def close(self) -> None:
        self.stream.close()


def _secure(plain: "Any", host: str, ca: str) -> "Any":
    try:
        import ssl

        context: Any = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.verify_mode = ssl.CERT_REQUIRED
        for certificate in ca.split("-----")[2::4]:  # not every port reads PEM
            context.load_verify_locations(cadata=a2b_base64(certificate))
        return context.wrap_socket(plain, server_hostname=host)
    except (OSError, ValueError, MemoryError) as error:
        said = " ".join(str(error).split())
        if isinstance(error, MemoryError) or "ENOMEM" in said or "alloc" in said.lower():
            raise OSError(NO_ROOM + said)
        is_certificate = isinstance(error, ValueError) or "X509" in said
        raise OSError((BAD_CERTIFICATE if is_certificate else NO_HANDSHAKE) + said)


def _unless_waiting(count: int | None) -> int:
    if count is None:
        raise OSError(errno.EAGAIN)
    return count
