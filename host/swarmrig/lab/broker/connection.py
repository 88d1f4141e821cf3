"""The firmware's own MQTT link on CPython, with many packets to each system call."""

import errno
import select
import socket
import ssl
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial

from swarmrig.errors import RunError
from swarmrig.lab.broker.address import Address
from swarmrig_robot.link import Link

OnMessage = Callable[[str, bytes], None]  # It is given the topic and the payload.

_CONNECT_SECONDS = 5
_READ_BYTES = 1 << 14


def microseconds() -> int:
    return time.perf_counter_ns() // 1000


class _BatchedSocket:
    """The MQTT client writes and reads once for each packet. Buffering saves those system calls."""

    def __init__(self, address: Address) -> None:
        self.raw = socket.create_connection((address.host, address.port), _CONNECT_SECONDS)
        self.raw.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if address.ca:
            context = ssl.create_default_context(cadata=address.ca)
            self.raw = context.wrap_socket(self.raw, server_hostname=address.host)
        self.raw.setblocking(False)
        self.close = self.raw.close
        self.unsent = bytearray()
        self.is_readable = False

    def send(self, packet: bytes) -> int:
        self.unsent += packet
        return len(packet)

    def recv_into(self, buffer: memoryview, size: int) -> int:
        if not self.is_readable:
            raise OSError(errno.EAGAIN, "")
        self.is_readable = False
        try:
            return self.raw.recv_into(buffer, size)
        except (ssl.SSLWantReadError, ssl.SSLWantWriteError):
            raise OSError(errno.EAGAIN, "") from None

    def has_decrypted_input(self) -> bool:
        """`select` cannot see what TLS has read already."""
        return isinstance(self.raw, ssl.SSLSocket) and self.raw.pending() > 0

    def flush(self) -> None:
        try:
            while self.unsent:
                del self.unsent[: self.raw.send(self.unsent)]
        except (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError):
            pass


class Connection(Link):
    def __init__(
        self,
        address: Address,
        on_message: OnMessage,
        on_change: Callable[[bool], None] = lambda online: None,
    ) -> None:
        self.address = address
        dial, login = partial(_BatchedSocket, address), (address.username, address.password)
        super().__init__(dial, on_message, on_change, *login, _READ_BYTES)

    def service(self) -> None:
        super().service()
        while self.socket is not None and self.socket.has_decrypted_input():
            self.socket.is_readable = True
            super().service()
        if self.socket is not None and self.socket.unsent:
            try:
                self.socket.flush()
            except OSError as error:
                self.drop(error)

    def establish(self) -> None:
        """The first connection must work at once; later ones are tried again and again."""
        deadline = time.monotonic() + 2 * _CONNECT_SECONDS
        while not self.online:
            exchange([self], 0.05)
            if self.error or time.monotonic() > deadline:
                cause = getattr(self.error, "strerror", None) or self.error or "no MQTT reply"
                raise RunError(
                    f"cannot connect to the broker at {self.address}: {cause}. Check the address "
                    "and the login, and that what listens there is that broker."
                )

    def close(self) -> None:
        self.service()
        if self.socket is not None:
            # Closing with unread input resets the connection, and may lose our last word.
            raw = self.socket.raw
            with suppress(OSError):
                raw.shutdown(socket.SHUT_WR)
                raw.settimeout(0.5)
                while raw.recv(1 << 16):
                    pass
        self.drop()


@contextmanager
def connected(
    address: Address, *topics: str, on_message: OnMessage = lambda topic, payload: None
) -> Iterator[Connection]:
    """A connection that is logged in and subscribed to the topics. Raises RunError if it fails."""
    with closing(Connection(address, on_message)) as connection:
        connection.follow([*topics])
        connection.establish()
        yield connection


def exchange(connections: Sequence[Connection], timeout: float) -> None:
    """Sends what is queued, waits at most `timeout` for input, and delivers it."""
    for connection in connections:
        if connection.has_work():
            connection.service()
    sockets = {c.socket.raw: c for c in connections if c.socket is not None}
    if not sockets:
        time.sleep(timeout)
        return
    unsent = [raw for raw, connection in sockets.items() if connection.socket.unsent]
    readable = select.select(sockets, unsent, [], timeout)[0]
    for raw, connection in sockets.items():
        if raw in readable or not readable:
            connection.socket.is_readable = raw in readable
            connection.service()
