"""One MQTT connection that mends itself. Only this module knows the client library."""

from os import urandom

from chumicro_mqtt import MQTTBackpressureError, MQTTClient, MQTTError, ProtocolState
from chumicro_timing import ticks_add, ticks_diff, ticks_ms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_FIRST_RETRY_MS = 100
_LONGEST_RETRY_MS = 3000
_STABLE_MS = 5000
_WANTS_TO_WRITE = 2


class Link:
    """`dial` opens a socket to the broker or raises OSError.

    `on_change` hears True once the link is connected and subscribed, and False when it is lost.
    What is published in between is dropped: the protocol repairs what matters.
    """

    def __init__(
        self,
        dial: "Callable[[], Any]",
        on_message: "Callable[[str, bytes], None]",
        on_change: "Callable[[bool], None]",
        username: str | None = None,
        password: str | None = None,
        buffer_size: int = 512,
    ) -> None:
        self.online = False
        self.socket: Any = None
        self.error: Exception | None = None
        self.oversized = 0
        self._dial = dial
        self._on_message = on_message
        self._on_change = on_change
        self._options = {
            # Random, so that no one can take over this connection by claiming its name
            "client_id": "swarmrig-" + urandom(6).hex(),
            "username": username,
            "password": password,
            "keep_alive_seconds": 20,
            "ack_timeout_seconds": 10,
            "rx_buffer_size": buffer_size,
            "recv_budget_per_tick": buffer_size,
        }
        self._client: Any = None
        self._wanted: list[str] = []
        self._subscribed: list[str] = []
        self._unconfirmed = 0
        self._outbox: list[tuple[str, bytes]] = []
        self._retry_ms = _FIRST_RETRY_MS
        self._dial_at = ticks_ms()

    def follow(self, topics: list[str]) -> None:
        """Replaces the subscriptions. Nothing is published until the broker has confirmed them."""
        self._wanted = topics

    def publish(self, topic: str, payload: bytes) -> None:
        # Queued, because the client must not be entered from its own message callback.
        if self.online:
            self._outbox.append((topic, payload))

    def has_work(self) -> bool:
        """Whether `service` has more to do than read and keep the connection alive."""
        return not self.online or bool(self._outbox) or self._subscribed != self._wanted

    def is_backed_up(self) -> bool:
        return self._client is not None and bool(self._client.io_interest(0) & _WANTS_TO_WRITE)

    def service(self) -> None:
        """Reads what has come, sends what is queued, and dials again when it is time."""
        now = ticks_ms()
        if self._client is None and not self._connect(now):
            return
        client = self._client
        try:
            client.handle(now)
            self._flush(client, now)
        except (MQTTError, UnicodeError) as error:
            self.drop(error)
        else:
            if client.state == ProtocolState.FAILED:
                self.drop(client.last_error)

    def drop(self, error: Exception | None = None) -> None:
        """Closes the connection; `service` dials again after a while."""
        if self._client is None:
            return
        self._client.disconnect()
        self._client = self.socket = None
        self._outbox = []
        # Only a connection that lasted earns a quick retry: refused robots would storm.
        if ticks_diff(ticks_ms(), self._dial_at) > _STABLE_MS:
            self._retry_ms = _FIRST_RETRY_MS
        self._back_off(error)
        if self.online:
            self.online = False
            self._on_change(False)

    def _connect(self, now: int) -> bool:
        if 0 < ticks_diff(self._dial_at, now) <= 2 * _LONGEST_RETRY_MS:
            return False
        self._dial_at = now
        try:
            self.socket = self._dial()
            self._client = MQTTClient(self.socket, **self._options)
        except (OSError, MemoryError) as error:
            if self.socket is not None:
                self.socket.close()
            self.socket = None
            self._back_off(error)
            return False
        self._client.on_message = self._on_message
        self._client.on_subscribe = self._on_subscribe
        self._client.on_oversized = self._on_oversized
        self._client.connect()
        self._subscribed = []
        self._unconfirmed = 0
        return True

    def _back_off(self, error: Exception | None) -> None:
        self.error = error
        jittered = self._retry_ms * (128 + urandom(1)[0]) // 256
        self._dial_at = ticks_add(ticks_ms(), jittered)
        self._retry_ms = min(2 * self._retry_ms, _LONGEST_RETRY_MS)

    def _on_subscribe(self, topic: str, granted: object) -> None:
        self._unconfirmed -= 1

    def _on_oversized(self, size: int, topic: str) -> None:
        self.oversized += 1

    def _flush(self, client: "Any", now: int) -> None:
        # `handle` sends one packet a call, and may deliver messages that queue more.
        while client.state == ProtocolState.CONNECTED:
            if self._subscribed != self._wanted:
                self._change_one_subscription(client)
                client.handle(now)
            elif self._unconfirmed:
                return
            elif not self.online:
                self.online = True
                self._on_change(True)
            elif not self._outbox or not self._send_outbox(client, now):
                return

    def _change_one_subscription(self, client: "Any") -> None:
        stale = [topic for topic in self._subscribed if topic not in self._wanted]
        fresh = [topic for topic in self._wanted if topic not in self._subscribed]
        if stale:
            client.unsubscribe(stale[0])
            self._subscribed.remove(stale[0])
        elif fresh:
            client.subscribe(fresh[0])
            self._subscribed.append(fresh[0])
            self._unconfirmed += 1
        else:
            self._subscribed = self._wanted[:]

    def _send_outbox(self, client: "Any", now: int) -> bool:
        batch, self._outbox = self._outbox, []
        sent = 0
        try:
            for topic, payload in batch:
                client.publish(topic, payload)
                sent += 1
                client.handle(now)
        except MQTTBackpressureError:
            self._outbox = batch[sent:] + self._outbox
            return False
        return True
