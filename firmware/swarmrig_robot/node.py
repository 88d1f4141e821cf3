"""One robot on MicroPython: its link, its clock and the loop that joins them."""

import gc
import json
import os
import select
import socket
import sys
import time

import chumicro_sockets

from swarmrig_protocol import topics
from swarmrig_protocol.messages import MALFORMED
from swarmrig_robot.link import Link
from swarmrig_robot.robot import Robot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LONGEST_SLEEP_MS = 1000
_DIAL_TIMEOUT_MS = 5000
_IPPROTO_TCP = 6
_TCP_NODELAY = 1


class Clock:
    """Microseconds since boot. `ticks_us` wraps every 18 minutes on an ESP32; this does not."""

    def __init__(self) -> None:
        self._ticks = time.ticks_us()
        self._total = 0

    def now(self) -> int:
        ticks = time.ticks_us()
        self._total += time.ticks_diff(ticks, self._ticks)
        self._ticks = ticks
        return self._total


class Node:
    """`settings` holds `id`, `host` and `port`, and may hold `username` and `password`."""

    def __init__(self, settings: "dict[str, Any]") -> None:
        self._settings = settings
        self._clock = Clock()
        self._up = topics.up(settings["id"])
        self._down = topics.down(settings["id"])
        self._peers = self._inbox = ""
        self._poller = select.poll()
        self.robot = Robot(int.from_bytes(os.urandom(4), "little"), self, self._facts)
        self.link = Link(
            self._dial,
            "swarmrig-" + settings["id"].replace("/", "-"),
            self._on_message,
            self._on_change,
            settings.get("username"),
            settings.get("password"),
        )
        self.link.follow([self._down])

    def to_host(self, payload: bytes) -> None:
        self.link.publish(self._up, payload)

    def to_peer(self, index: int, payload: bytes) -> None:
        self.link.publish(self._peers + str(index), payload)

    def follow(self, run: int, index: int) -> None:
        self._peers = topics.peers(run)
        self._inbox = self._peers + str(index)
        self.link.follow([self._down, self._inbox, topics.beat(run)])

    def alarm(self, due: int) -> None:
        """The loop asks the robot for its next wake each time round."""

    def step(self) -> None:
        """Serves the link and the clock once, then sleeps until either needs attention."""
        self.robot.wake(self._clock.now())
        self.link.service()
        self.robot.dropped[MALFORMED] += self.link.oversized
        self.link.oversized = 0
        player = self.robot.player
        sleep_ms = _LONGEST_SLEEP_MS
        if player is not None:
            sleep_ms = min(sleep_ms, max(0, (player.due - self._clock.now() + 999) // 1000))
        if self.link.socket is None:
            time.sleep_ms(min(sleep_ms, 50))
        else:
            self._poller.poll(min(sleep_ms, 1) if self.link.is_backed_up() else sleep_ms)

    def _facts(self) -> "dict[str, Any]":
        return {"runtime": "micropython", "platform": sys.platform, "free_heap": gc.mem_free()}

    def _on_message(self, topic: str, payload: bytes) -> None:
        if topic == self._inbox:
            self.robot.on_peer(payload, self._clock.now())
        elif topic == self._down or topic.endswith("/beat"):
            self.robot.on_host(payload, self._clock.now())

    def _on_change(self, online: bool) -> None:
        if online:
            self.robot.connected(self._clock.now())
        else:
            self.robot.disconnected()

    def _dial(self) -> "Any":
        connector = chumicro_sockets.connector(self._settings["host"], self._settings["port"])
        for _ in range(_DIAL_TIMEOUT_MS // 2):
            connector.tick(0)
            if connector.state == "failed":
                break
            if connector.state == "ready":
                raw: socket.socket = connector.socket.sock
                raw.setsockopt(_IPPROTO_TCP, _TCP_NODELAY, 1)
                self._poller = select.poll()
                self._poller.register(raw, select.POLLIN)
                return connector.socket
            time.sleep_ms(2)
        connector.cancel()
        raise OSError(f"cannot reach the broker: {connector.last_error}")


def run_process() -> None:
    """Runs a robot on the unix port. Its settings come by environment, where `ps` cannot look."""
    node = Node(json.loads(os.getenv("SWARMRIG_ROBOT") or ""))
    while True:
        node.step()
