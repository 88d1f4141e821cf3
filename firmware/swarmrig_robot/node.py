"""One robot on MicroPython: its link, its clock, its body and the loop that joins them."""

import gc
import os
import select
import sys
import time

from swarmrig_protocol import topics
from swarmrig_protocol.messages import COMMAND, HALT, MALFORMED, REBOOT
from swarmrig_robot.body import Body
from swarmrig_robot.dialling import UNREACHABLE, BrokerSocket
from swarmrig_robot.link import Link
from swarmrig_robot.robot import Robot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from swarmrig_robot.driver import Driver

_LONGEST_SLEEP_MS = 1000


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
    """`settings` holds `id`, `host` and `port`, and may hold `username`, `password` and `ca`.

    `greeting` is printed each time that the robot comes online. A process has none, so that
    whatever it prints is trouble, which the host can pass on.
    """

    def __init__(
        self, settings: "dict[str, Any]", body: Body | None = None, greeting: str = ""
    ) -> None:
        self._settings, self._greeting = settings, greeting
        self._clock = Clock()
        self._up = topics.up(settings["id"])
        self._down = topics.down(settings["id"])
        self._peers = self._inbox = self._said = ""
        self._poller = select.poll()
        self.robot = Robot(int.from_bytes(os.urandom(4), "little"), self, self.facts)
        self.body = body or Body(None)
        self._driver: Driver | None = None
        if self.body.hooks:  # a robot with no body saves the heap
            from swarmrig_robot import driver

            self._driver = driver.Driver(self.body, self.robot, self.to_host, self._clock.now)
        self.link = Link(
            self.dial,
            self._on_message,
            self._on_change,
            settings.get("username"),
            settings.get("password"),
        )
        self.link.follow([self._down, topics.ROLL_CALL])

    def to_host(self, payload: bytes) -> None:
        self.link.publish(self._up, payload)

    def to_peer(self, index: int, payload: bytes) -> None:
        self.link.publish(self._peers + str(index), payload)

    def follow(self, run: int, index: int) -> None:
        self._peers = topics.peers(run)
        self._inbox = self._peers + str(index)
        self.link.follow([self._down, topics.ROLL_CALL, self._inbox, topics.beat(run)])

    def alarm(self, due: int) -> None:
        """The loop asks the robot for its next wake each time round."""

    def step(self) -> None:
        """Serves the link, the clock and the body once, then sleeps until one needs attention."""
        link = self.link
        link.service()
        self.robot.dropped[MALFORMED] += link.oversized
        link.oversized = 0
        due = self.robot.wake(self._clock.now())
        if self._driver is not None:
            due = min(due, self._driver.step())
        if self.body.needs_reset or (link.online and link.has_work()):
            return
        sleep_ms = min(_LONGEST_SLEEP_MS, max(0, (due - self._clock.now() + 999) // 1000))
        if link.socket is None:
            self._say(f"offline: {link.error}")
            time.sleep_ms(min(sleep_ms, 50))
        else:
            self._poller.poll(min(sleep_ms, 1) if link.is_backed_up() else sleep_ms)

    def facts(self) -> "dict[str, Any]":
        gc.collect()
        facts = {"platform": sys.platform, "free_heap": gc.mem_free(), "body": self.body.hooks}
        facts.update(self._settings.get("hashes", {}))
        return facts

    def dial(self) -> "Any":
        gc.collect()
        host, port = self._settings["host"], self._settings["port"]
        try:
            dialled = BrokerSocket(self._settings)
        except OSError as error:
            raise OSError(f"{UNREACHABLE}{host}:{port}: {error}")
        self._poller = select.poll()
        self._poller.register(dialled.stream, select.POLLIN)
        return dialled

    def restart(self) -> None:
        self.robot.restart(self._clock.now())

    def _on_message(self, topic: str, payload: bytes) -> None:
        action = payload[-1] if COMMAND.matches(payload) else None
        if topic == self._inbox:
            self.robot.on_peer(payload, self._clock.now())
        elif topic == topics.ROLL_CALL and action == HALT:
            self._halt()
        elif topic == self._down and action == REBOOT:
            self._stop_body()
            self.restart()
        elif topic == self._down and self._driver and self._driver.on_order(payload):
            pass
        elif topic in (self._down, topics.ROLL_CALL) or topic.endswith("/beat"):
            self.robot.on_host(payload, self._clock.now())

    def _on_change(self, online: bool) -> None:
        if online:
            self._say(self._greeting)
            self.robot.connected(self._clock.now())
        else:
            self.robot.disconnected()
            self._stop_body()  # now, because dialling again blocks for seconds

    def _stop_body(self) -> None:
        if self._driver is not None:
            self._driver.stop()

    def _halt(self) -> None:
        if self._driver is not None:
            self._driver.halt()
        else:
            self.to_host(COMMAND.pack(0, HALT))

    def _say(self, text: str) -> None:
        if text and text != self._said:
            print("swarmrig:", text)
        self._said = text
