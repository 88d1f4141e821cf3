"""For MicroPython: the firmware takes turns, with stand-ins for the link and the time."""

import gc
import json
import struct
import time as real_time

from swarmrig_protocol import messages as m

PERIOD = 20_000


class WrappingTime:
    """Ticks as on an ESP32, which wrap at 2**30."""

    now = 0

    def ticks_us(self):
        return self.now & 0x3FFFFFFF

    def ticks_diff(self, new, old):
        return ((new - old + 0x20000000) & 0x3FFFFFFF) - 0x20000000


def heap():
    gc.collect()
    return gc.mem_alloc()


def take_turns(turns, ranges, first_count=0):
    from swarmrig_robot import node

    node.time = clock = WrappingTime()
    robot_node = node.Node({"id": "boards/0", "host": "", "port": 0})
    robot, now, outbox = robot_node.robot, robot_node._clock.now, []
    robot_node.link.publish = lambda topic, payload: outbox.append(payload)
    robot.connected(now())
    rule = b'{"rule": "best-option", "robots": 10000, "parameters": {"mu": 0.2}}'
    boot = m.HELLO.unpack(outbox.pop())[2]
    robot.on_host(m.SETUP.pack(1, 0, boot, 5000, 2, 0, 0, len(ranges), 60_000, b"k") + rule, now())
    pieces = b"".join(struct.pack(m.RANGE, *pair) for pair in ranges)
    robot.on_host(m.NEIGHBOURS.pack(1, 0, 0) + pieces, now())
    player = robot.player
    player.request = player.reports = first_count
    heaps, reported, began = [], 0, real_time.ticks_us()
    for turn in range(turns):
        if turn % 100 == 0:
            robot.on_host(m.BEAT.pack(1, 1 + turn, m.RUN, PERIOD, 0, 500_000), now())
        if turn % (turns // 10) == turns // 20:
            heaps.append(heap())
        clock.now = player.due
        robot.wake(now())
        while outbox:
            payload = outbox.pop()
            if m.ASK.matches(payload):
                request = m.ASK.unpack(payload)[3]
                robot.on_peer(m.ASK.pack(1, 0, request, 7), now())
                robot.on_peer(m.ANSWER.pack(1, 0, request, player.asked, 1 + turn % 2), now())
            elif m.PULL.matches(payload):
                robot.on_host(m.REWARD.pack(1, 0, m.PULL.unpack(payload)[3], 1), now())
            elif m.REPORT.matches(payload):
                _, _, _, number, event = m.REPORT.unpack(payload)[:5]
                reported += event == m.TURN and number == (first_count + turn) & m.MAX_COUNT
    microseconds = real_time.ticks_diff(real_time.ticks_us(), began) / turns
    print(json.dumps([reported, heaps, clock.now >> 30, microseconds]))
