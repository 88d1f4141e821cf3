"""Puts each robot's reports in order, asks again for lost ones, and turns them into rows."""

from math import isfinite
from struct import Struct
from typing import NamedTuple

import numpy as np

from swarmrig.coordinator.clock import ModelClock
from swarmrig.coordinator.port import HostPort
from swarmrig.record.rows import END, LOST, ROW, START
from swarmrig.support.arrays import Rows
from swarmrig_protocol import messages
from swarmrig_protocol.messages import MALFORMED, NOBODY, REPORT, TIMEOUT, TURN, unwrap

_FIELDS = [field.split(":") for field in f"tag:B run:I {REPORT.fields}".split()]
_WIRE = np.dtype([(name, "<" + code) for name, code in _FIELDS])
_EVENT = Struct("<BIHI").size  # in a report it follows the tag, run, life and number
_ENDS_A_TURN = (TURN, TIMEOUT)
_COPIED = ("life", "number", "event", "asked", "answer", "arm", "opinion")
_unpack, _pack_note = REPORT.unpack, Struct("qqq").pack


class Status(NamedTuple):
    life: int
    reports: int
    beat: int
    opinion: int
    missed: int
    malformed: int
    repeated: int
    late: int
    foreign: int


class Recorder:
    def __init__(
        self,
        run: int,
        options: int,
        port: HostPort,
        lives: list[int],
        dropped: list[int],
        retry: int,
        first_number: int,
    ) -> None:
        self.opinions = [0] * len(lives)
        self.holders = [len(lives)] + [0] * options
        self._run, self._options, self._port, self._retry = run, options, port, retry
        self._robots, self._lives, self._dropped = len(lives), lives, dropped
        self._first_number = first_number
        self._next = [first_number] * len(lives)  # the number of each robot's next report
        self.stamps = [0] * len(lives)  # of each robot's latest row
        self.turn_ends = [0] * len(lives)  # of its latest row that ended a turn
        self.last_change = 0  # the latest stamp of a row that changed an opinion
        # Reports that came before an earlier one: by robot and number, with their stamps
        self._early: dict[int, dict[int, tuple[bytes, int]]] = {}
        self._sent: dict[int, int] = {}  # how many reports a robot is known to have made
        self._asked_again: dict[int, int] = {}  # until when a RESEND is given time to work
        self._payloads = bytearray()
        self._notes = bytearray()  # robot, stamp and earlier opinion of each payload

    @property
    def agreed(self) -> bool:
        opinion = self.opinions[0]
        return opinion != 0 and self.holders[opinion] == self._robots

    def on_report(self, robot: int, payload: bytes, now: int) -> bool:
        """Whether an opinion may have changed."""
        if len(payload) != REPORT.size:
            self._dropped[MALFORMED] += 1
            return False
        _, _, life, number, event, opinion, asked, answer, arm, reward, _, _, age = _unpack(payload)
        options = self._options
        if not (
            event <= TIMEOUT
            and opinion <= options
            and arm <= options
            and NOBODY <= answer <= options
            and NOBODY <= asked < self._robots
            and isfinite(reward)
        ):
            self._dropped[MALFORMED] += 1
        elif life != self._lives[robot]:
            self._dropped[messages.LATE] += 1
        elif number == self._next[robot] and robot not in self._sent:
            self._next[robot] = number + 1
            return self._keep(robot, payload, opinion, now - age)
        else:
            number = unwrap(number, self._next[robot])
            if number >= self._next[robot] and number not in self._early.get(robot, ()):
                self._early.setdefault(robot, {})[number] = (payload, now - age)
                self.expect(robot, number + 1, now)
                return True
            self._dropped[messages.REPEATED] += 1
        return False

    def expect(self, robot: int, reports: int, now: int, is_final: bool = False) -> bool:
        """Learns that a robot has made this many reports. Returns whether all are here."""
        sent = self._sent[robot] = max(unwrap(reports, self._next[robot]), self._sent.get(robot, 0))
        # A robot can resend only its latest reports, so older ones are given up. One that it
        # resent just before forgetting it may still be on its way, so allow twice as many, until
        # the robot has stopped and a RESEND has had its time.
        has_waited = is_final and now >= self._asked_again.get(robot, now + 1)
        hopeless = sent - messages.KEPT_REPORTS * (1 if has_waited else 2)
        self._release(robot, self._lives[robot], give_up_before=hopeless)
        first = self._next[robot]
        if first >= sent:
            del self._sent[robot]
            self._asked_again.pop(robot, None)
            return True
        if now >= self._asked_again.get(robot, 0):
            self._asked_again[robot] = now + self._retry
            self._ask_again(robot, max(first, sent - messages.KEPT_REPORTS), sent)
        return False

    def begin_life(self, robot: int, opinion: int, now: int) -> None:
        self._next[robot] = self._first_number
        self._note(robot, self._lives[robot], START, opinion, 0, now)

    def end_life(self, robot: int, life: int, status: Status | None, now: int) -> None:
        """Gives up whatever is still missing. `status` is the robot's last word, if it had one."""
        self._release(robot, life, give_up_before=self._sent.pop(robot, 0))
        if status is not None:
            self._note(robot, life, END, status.opinion, status.missed, now)

    def take_rows(self, replicate: int, clock: ModelClock, tick_seconds: float) -> Rows:
        wire = np.frombuffer(self._payloads, _WIRE)
        robots, stamps, before = np.frombuffer(self._notes, np.int64).reshape(-1, 3).T
        self._payloads, self._notes = bytearray(), bytearray()
        rows = np.empty(len(wire), ROW)
        for name in _COPIED:
            rows[name] = wire[name]
        rows["replicate"], rows["robot"], rows["before"] = replicate, robots, before
        rows["time"] = times = clock.times(stamps)
        rows["duration"] = times - clock.times(stamps - wire["took_us"])
        rows["wall"] = (stamps - clock.start) * tick_seconds
        rows["latency"] = wire["took_us"] * tick_seconds
        is_paid = (wire["arm"] > 0) & (wire["event"] != TIMEOUT)
        rows["reward"] = np.where(is_paid, wire["reward"], np.nan)
        rows["lost"] = wire["missed"] * (wire["event"] == LOST)
        rows["missed"] = wire["missed"] - rows["lost"]
        return rows

    def _keep(self, robot: int, payload: bytes, opinion: int, stamp: int) -> bool:
        # A robot's rows never go back in time, whatever the network did to its reports.
        if stamp < self.stamps[robot]:
            stamp = self.stamps[robot]
        self.stamps[robot] = stamp
        if payload[_EVENT] in _ENDS_A_TURN:
            self.turn_ends[robot] = stamp
        before = self.opinions[robot]
        self._payloads += payload
        self._notes += _pack_note(robot, stamp, before)
        if opinion == before:
            return False
        self.opinions[robot] = opinion
        self.last_change = max(self.last_change, stamp)
        self.holders[before] -= 1
        self.holders[opinion] += 1
        return True

    def _note(self, robot: int, life: int, event: int, opinion: int, count: int, now: int) -> None:
        """Adds a row that no robot sent. `count` is of missed wakes, or of lost reports."""
        number, count = self._next[robot] & messages.MAX_COUNT, min(count, messages.MAX_COUNT)
        fields = life, number, event, opinion, NOBODY, NOBODY, 0, 0.0, count, 0, 0
        self._keep(robot, REPORT.pack(self._run, *fields), opinion, now)

    def _release(self, robot: int, life: int, give_up_before: int) -> None:
        """Records the early reports whose turn has come, and a LOST row for those given up."""
        early = self._early.pop(robot, {})
        while self._next[robot] in early or self._next[robot] < give_up_before:
            number = self._next[robot]
            if number in early:
                payload, stamp = early.pop(number)
                self._keep(robot, payload, REPORT.unpack(payload)[5], stamp)
                self._next[robot] += 1
            else:
                resume = min([give_up_before, *early])
                self._note(robot, life, LOST, self.opinions[robot], resume - number, now=0)
                self._next[robot] = resume
        if early:
            self._early[robot] = early

    def _ask_again(self, robot: int, first: int, end: int) -> None:
        early = self._early.get(robot, {})
        missing = [number for number in range(first, end) if number not in early]
        if missing:
            count = missing[-1] + 1 - missing[0]
            request = messages.RESEND.pack(
                self._run, self._lives[robot], missing[0] & messages.MAX_COUNT, count
            )
            self._port.to_robot(robot, request)
