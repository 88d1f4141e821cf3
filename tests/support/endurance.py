"""For MicroPython: the firmware takes turns, with stand-ins for the link and the time."""

import gc
import json
import struct
import time as real_time

from swarmrig_protocol import messages as m

PERIOD = 20_000
# Replies are spliced around the request's number, so that the time measured is the firmware's.
ANSWER_HEAD, REWARD_HEAD = m.ANSWER.pack(1, 0, 0, 0, 0)[:7], m.REWARD.pack(1, 0, 0, 0)[:7]
STRANGER, PAID = struct.pack("<I", 7), struct.pack("<f", 1)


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
    from swarmrig_robot.robot import Robot

    node.time = clock = WrappingTime()
    robot_node = node.Node({"id": "boards/0", "host": "", "port": 0})
    robot = robot_node.robot = Robot(5, robot_node, first_count=first_count)
    now, outbox = node.Clock().now, []
    robot_node.link.publish = lambda topic, payload: outbox.append(payload)
    robot.connected(now())
    rule = b'{"rule": "best-option", "robots": 10000, "parameters": {"mu": 0.2}}'
    boot = m.HELLO.unpack(outbox.pop())[2]
    robot.on_host(m.SETUP.pack(1, 0, boot, 5000, 2, 0, 0, len(ranges), 60_000, b"k") + rule, now())
    pieces = b"".join(struct.pack(m.RANGE, *pair) for pair in ranges)
    robot.on_host(m.NEIGHBOURS.pack(1, 0, 0) + pieces, now())
    player = robot.player
    heaps, reported, began = [], 0, real_time.ticks_us()
    for turn in range(turns):
        if turn % 100 == 0:
            robot.on_host(m.BEAT.pack(1, 1 + turn, m.RUN, PERIOD, 0, 500_000), now())
        if turn % (turns // 10) == turns // 20:
            heaps.append(heap())
        clock.now = player.clock.due
        robot.wake(time := now())
        while outbox:
            payload = outbox.pop()
            tag, request = payload[0], payload[7:11]
            if tag == m.ASK.tag:
                robot.on_peer(payload[:11] + STRANGER, time)
                answer = struct.pack("<IB", player.turn.asked, 1 + turn % 2)
                robot.on_peer(ANSWER_HEAD + request + answer, time)
            elif tag == m.PULL.tag:
                robot.on_host(REWARD_HEAD + request + PAID, time)
            elif tag == m.REPORT.tag:
                number, event = struct.unpack_from("<IB", payload, 7)
                reported += event == m.TURN and number == (first_count + turn) & m.MAX_COUNT
    microseconds = real_time.ticks_diff(real_time.ticks_us(), began) / turns
    print(json.dumps([reported, heaps, clock.now >> 30, microseconds]))
