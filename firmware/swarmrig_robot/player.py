"""One robot's part in one run: its clock, its turns and its reports.

Times are microseconds on the robot's own clock, which never wraps.
"""

import json
from array import array
from math import log
from struct import pack

from swarmrig_protocol.messages import (
    ASK,
    FAULT,
    KEPT_REPORTS,
    MAX_COUNT,
    MAX_SIZE,
    NOBODY,
    PULL,
    REPORT,
    SETUP,
    STEP,
    TIMEOUT,
    TURN,
    unwrap,
)
from swarmrig_robot.neighbours import Neighbours
from swarmrig_robot.port import Port
from swarmrig_robot.stream import Stream
from swarmrig_robot.world import (
    ASKING,
    ENDLESS,
    MOST_STEPS,
    Parameters,
    World,
    check_opinion,
    first_memory,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

NEVER = 1 << 62

# Looked up once, because every turn needs them
_pack_ask, _pack_pull, _pack_report = ASK.pack_tagged, PULL.pack_tagged, REPORT.pack_tagged


def fault_message(run: int, life: int, error: Exception) -> bytes:
    text, place = f"{type(error).__name__}: {error}".encode(), _place_in_rule(error).encode()
    return (FAULT.pack(run, life) + text)[: MAX_SIZE - len(place)] + place


def _place_in_rule(error: Exception) -> str:
    """Empty on MicroPython, whose errors have no traceback to walk."""
    place, trace = "", getattr(error, "__traceback__", None)
    while trace is not None:
        if "tick" in trace.tb_frame.f_globals:
            file = trace.tb_frame.f_code.co_filename.replace("\\", "/").split("/")[-1]
            place = f" ({file}, line {trace.tb_lineno})"
        trace = trace.tb_next
    return place


class Player:
    # CPython looks attributes up slowly once an instance has more than thirty.
    __slots__ = (
        "_began",
        "_fields",
        "_kept",
        "_kept_times",
        "_parameters",
        "_period",
        "_periodic",
        "_periods_left",
        "_port",
        "_saved",
        "_sets_waits",
        "_speed",
        "_steps",
        "_stream",
        "_tick",
        "_waits",
        "_world",
        "abandoned",
        "answer",
        "arm",
        "asked",
        "deadline",
        "due",
        "index",
        "lies",
        "life",
        "me",
        "missed",
        "neighbours",
        "opinion",
        "options",
        "patience",
        "pulling",
        "reports",
        "request",
        "reward",
        "run",
        "spoke",
        "timeout",
        "turn",
    )

    def __init__(self, setup: bytes, port: Port, load_rule: "Callable[[str], Any]") -> None:
        _, run, life, _, index, options, opinion, periodic, ranges, patience_ms, key = SETUP.unpack(
            setup
        )
        described = json.loads(setup[SETUP.size :])
        rule = load_rule(described["rule"])
        self.run: int = run
        self.life: int = life
        self.index: int = index
        self.options: int = options
        self.patience: int = patience_ms * 1000
        self.neighbours = Neighbours(index, described["robots"], ranges, "weighted" in described)
        self.lies: list[int] | None = described.get("lies")  # the lowest, highest and one left out
        self._speed: float = described.get("speed", 1)
        self._port = port
        self._stream = Stream(key)
        # Apart from the rule's draws, so that robots which share a key give themselves away.
        self._waits = Stream(key + b"clock")
        self._tick = rule.tick
        self._parameters = Parameters(options, described["parameters"])
        self._world = World(self._stream, options, self.neighbours)
        self.me = first_memory(rule, opinion, self._parameters)
        self._fields = [name for name in self.me.__dict__ if name != "opinion"]
        self._saved: list[Any] = []
        self.opinion: int = opinion  # what neighbours hear: that of the last finished turn

        self.due = NEVER
        self.timeout = 0
        self.missed = 0
        self._period = 0.0
        self._periodic: int = periodic
        phase = self._waits.random()
        self._sets_waits = "wait" in self._fields
        self._periods_left = phase if periodic else -log(1 - phase)
        self._periods_left *= self.me.wait if self._sets_waits else 1

        self.turn: Any = None
        self.request = 0
        self.abandoned = 0
        self.deadline = 0
        self.asked = self.answer = NOBODY
        self.arm = 0
        self.reward = 0.0
        self.pulling = False
        self._began = self._steps = 0

        self.reports = 0
        self.spoke = 0
        self._kept = [b""] * KEPT_REPORTS
        self._kept_times = array("q", [0] * KEPT_REPORTS)

    def set_period(self, period: float, now: int) -> None:
        """Stretches the wait for the next wake to a new mean period; 0 stops the clock."""
        period = period / self._speed if self._speed else 0
        if period == self._period:
            return
        if self._period:
            if self.due < now and period:  # an overdue wake stays overdue
                self._period = period
                return
            self._skip_overdue(now)
            self._periods_left = max(self.due - now, 0) / self._period
        self._period = period
        self.due = now + int(self._periods_left * period) if period else NEVER
        self._port.alarm(self.due)

    def wake(self, now: int, can_play: bool) -> None:
        # The next wake counts from when this one was due, so lateness never slows the clock.
        due = self.due
        if self._periodic or self._sets_waits:  # a rule that sets waits does so when the turn ends
            self.due = due + int(self._period)
        else:
            self.due = due - int(self._period * log(1.0 - self._waits.random()))
        if self.turn is not None or not can_play:
            self.expire(now)
            if self.turn is not None or not can_play:
                self.missed += 1
                self._skip_overdue(now)
                return
        if self._fields:
            self._saved = [_copy(getattr(self.me, name)) for name in self._fields]
        self._began, self._steps = due, 0
        self.turn = self._tick(self.me, self._parameters, self._world)
        self.step(None, now)

    def step(self, reply: float | None, now: int) -> None:
        """Runs the rule until it needs the next reply, or to the end of the turn."""
        try:
            wanted = self.turn.send(reply)
            while wanted == ASKING and not self.neighbours.degree:
                self._count_step()
                wanted = self.turn.send(0)
            # A report holds one ask and then one pull; anything further starts another report.
            if self.arm or (wanted <= ASKING and self.asked != NOBODY):
                self._count_step()
                self._report(STEP, now)
        except StopIteration:
            self._finish(now)
            return
        except Exception as error:
            self.fail(error, now)
            return
        self.request = (self.request + 1) & MAX_COUNT
        self.deadline = now + self.timeout
        if wanted <= ASKING:
            self.pulling = False
            neighbours = self.neighbours
            self.asked = neighbours.nth(-1 - wanted) if wanted else neighbours.choose(self._stream)
            self._port.to_peer(
                self.asked, _pack_ask(ASK.tag, self.run, self.life, self.request, self.index)
            )
        else:
            self.pulling = True
            self.arm = wanted
            self._port.to_host(_pack_pull(PULL.tag, self.run, self.life, self.request, wanted))

    def lie(self, lies: list[int]) -> int:
        lowest, highest, left_out = lies
        option = lowest + self._stream.below(highest - lowest + (0 if left_out else 1))
        return option + (0 < left_out <= option)

    def awaits(self, run: int, life: int, request: int, now: int) -> bool:
        return (
            request == self.request
            and run == self.run
            and life == self.life
            and self.turn is not None
            and now <= self.deadline
        )

    def expire(self, now: int) -> None:
        """Abandons a turn whose reply is overdue."""
        if self.turn is not None and now > self.deadline:
            self.abandoned = self.request
            self._undo_turn()
            self._report(TIMEOUT, self.deadline, now - self.deadline)

    def resend(self, first: int, count: int, now: int) -> None:
        first = unwrap(first, self.reports)
        oldest = max(first, self.reports - KEPT_REPORTS, 0)
        for number in range(oldest, min(first + count, self.reports)):
            slot = number % KEPT_REPORTS
            age = min(now - self._kept_times[slot], MAX_COUNT)
            self._port.to_host(self._kept[slot][:-4] + pack("<I", age))

    def _count_step(self) -> None:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise ValueError(ENDLESS)

    def _skip_overdue(self, now: int) -> None:
        """A robot that has fallen far behind counts the wakes it owes, rather than take each."""
        behind = int((now - self.due) / self._period)
        if behind > 0:
            self.missed += behind
            self.due += int(behind * self._period)

    def _finish(self, now: int) -> None:
        if self._sets_waits and not self._wait_again(now):
            return
        opinion = self.me.opinion
        if opinion is not self.opinion:
            try:
                check_opinion(opinion, self.options)
            except ValueError as error:
                self.fail(error, now)
                return
            self.opinion = opinion
        self.turn = None
        self._report(TURN, now)

    def _wait_again(self, now: int) -> bool:
        wait = self.me.wait
        if not 0 < wait < 1e9:
            self.fail(ValueError(f"me.wait must be above 0 and below 1e9, not {wait}"), now)
            return False
        self._periods_left = -wait * log(1 - self._waits.random())
        if self._period:
            self.due = self._began + 1 + int(self._periods_left * self._period)
            self._port.alarm(self.due)
        return True

    def _undo_turn(self) -> None:
        self.turn = None
        self.me.opinion = self.opinion
        for name, value in zip(self._fields, self._saved):
            setattr(self.me, name, value)

    def fail(self, error: Exception, now: int) -> None:
        if self.turn is not None:
            self._undo_turn()
            self._report(TIMEOUT, now)
        self._port.to_host(fault_message(self.run, self.life, error))

    def _report(self, event: int, ended: int, age: int = 0) -> None:
        number, missed, took = self.reports, self.missed, ended - self._began
        if (missed | took | age) > MAX_COUNT:
            missed, took, age = min(missed, MAX_COUNT), min(took, MAX_COUNT), min(age, MAX_COUNT)
        payload = _pack_report(
            REPORT.tag,
            self.run,
            self.life,
            number & MAX_COUNT,
            event,
            self.opinion,
            self.asked,
            self.answer,
            self.arm,
            self.reward,
            missed,
            took,
            age,
        )
        slot = number % KEPT_REPORTS
        self._kept[slot] = payload
        self._kept_times[slot] = self.spoke = ended
        self.reports = number + 1
        self.asked = self.answer = NOBODY
        self.missed = self.arm = 0
        self.reward = 0.0
        self._port.to_host(payload)


def _copy(value: "Any") -> "Any":
    return value[:] if isinstance(value, list) else value
