"""One robot on a bench: the test plays the host and the neighbours, and holds the clock."""

import json
import struct

from swarmrig_protocol import messages as m
from swarmrig_robot.robot import Robot

RUN, BOOT, INDEX = 7, 99, 3
PERIOD, TIMEOUT, PATIENCE_MS = 1_000_000, 1000, 100_000
INTERVAL = 5 * PERIOD  # between beats


def setup_message(run=RUN, life=0, boot=BOOT, opinion=0, ranges=1, periodic=0, mu=0.0):
    rule = json.dumps({"rule": "best-option", "robots": 9, "parameters": {"mu": mu}}).encode()
    return (
        m.SETUP.pack(run, life, boot, INDEX, 2, opinion, periodic, ranges, PATIENCE_MS, b"k") + rule
    )


def beat_message(
    number, phase, period=PERIOD, timeout=TIMEOUT, *, sent=0, time=0, delay=0, drift=0.5
):
    """A model second lasts one period."""
    timing = sent, time, 1 / period, INTERVAL, drift, 1
    return m.BEAT.pack(RUN, number, phase, period, delay, timeout) + m.MODEL_TIME.pack(RUN, *timing)


def fields(layout, payload):
    names = [field.split(":")[0] for field in layout.fields.split()]
    return dict(zip(names, layout.unpack(payload)[2:], strict=True))


class Bench:
    def __init__(self, neighbours=((5, 1),), rules=None, **setup):
        self.up, self.peers, self.now, self.beats = [], [], 0, 0
        self.robot = Robot(BOOT, self, **({"rules": lambda name: rules} if rules else {}))
        self.equip()
        self.robot.connected(0)
        self.from_host(setup_message(ranges=len(neighbours), **setup))
        if neighbours:
            ranges = b"".join(struct.pack(m.RANGE, *pair) for pair in neighbours)
            self.from_host(m.NEIGHBOURS.pack(RUN, 0, 0) + ranges)
        self.beat(m.RUN)

    def equip(self):
        """Called before the robot joins the run."""

    def to_host(self, payload):
        self.up.append(payload)

    def to_peer(self, index, payload):
        self.peers.append((index, payload))

    def follow(self, run, index):
        pass

    def alarm(self, due):
        pass

    @property
    def player(self):
        return self.robot.player

    @property
    def dropped(self):
        return {k: n for k, n in zip(m.DROP_REASONS, self.robot.dropped, strict=True) if n}

    def from_host(self, payload):
        self.robot.on_host(payload, self.now)

    def from_peer(self, payload):
        self.robot.on_peer(payload, self.now)

    def beat(self, phase, period=PERIOD, timeout=TIMEOUT):
        self.beats += 1
        self.from_host(beat_message(self.beats, phase, period, timeout, sent=self.now))

    def wake(self):
        self.now = max(self.now, self.player.clock.due)
        self.robot.wake(self.now)

    def answer(self, opinion):
        asked, payload = self.peers[-1]
        answer = m.ANSWER.pack(RUN, 0, fields(m.ASK, payload)["request"], asked, opinion)
        self.from_peer(answer)
        return answer

    def reward(self, reward):
        message = m.REWARD.pack(RUN, 0, self.sent(m.PULL)[-1]["request"], reward)
        self.from_host(message)
        return message

    def sent(self, layout):
        return [fields(layout, payload) for payload in self.up if layout.begins(payload)]
