"""The host's beat, which tells the robots whether to run, how often to wake, and the model time."""

from collections.abc import Collection

from swarmrig.coordinator.clock import ModelClock
from swarmrig.coordinator.faults import Faults
from swarmrig.coordinator.pacer import Pacer, reply_timeout
from swarmrig.coordinator.port import HostPort, Timing
from swarmrig.experiment.plan import Plan
from swarmrig.support.arrays import Rows
from swarmrig_protocol.messages import BEAT, HOLD, MODEL_TIME, RUN

_START_BEATS = 3  # so that a robot that loses one still starts with the others


class Beats:
    def __init__(
        self, plan: Plan, run: int, port: HostPort, timing: Timing, faults: Faults
    ) -> None:
        self.clock = ModelClock(0, 0.0)
        self.period = timing.period
        self.number = 0  # of the latest beat
        self.due = 0  # when the next should go out
        self._phase = HOLD
        self._run, self._port, self._timing, self._faults = run, port, timing, faults
        self._rate, self._tells_time = plan.experiment.rate, plan.rule.traits.needs_wake_time
        self._pacer = Pacer(plan.graph.robots, timing.distant) if timing.adapts else None
        # Edge weights make robots wake more often than the beat's period says.
        self._speed = max(1.0, float(plan.speeds.mean()))

    def start_clock(self, now: int) -> None:
        """Time 0 is a little ahead, so that the first beat reaches every robot before it."""
        self.clock = ModelClock(now + self._timing.lead, 0.0)

    def announce(self, phase: int, now: int) -> None:
        self._phase = phase
        if phase == RUN:
            self._set_period(self.period, now)
        for _ in range(_START_BEATS if phase == RUN else 1):
            self.send(now)

    def adapt_pace(self, rows: Rows, absent: Collection[int], now: int) -> None:
        if self._pacer:
            between_wakes = self.period / self._speed
            wanted = self._pacer.next_period(between_wakes, rows, absent)
            if wanted != between_wakes:
                self._set_period(wanted * self._speed, now)
                self.send(now)

    def send(self, now: int) -> None:
        self.due = now + self._timing.beat
        self._port.to_all(self._next_message(now))

    def send_to(self, robot: int, now: int) -> None:
        self._port.to_robot(robot, self._next_message(now))

    def _set_period(self, period: float, now: int) -> None:
        self.period = period
        self.clock.set_speed(1 / (period * self._rate), now)

    def _next_message(self, now: int) -> bytes:
        timing, clock, between_wakes = self._timing, self.clock, self.period / self._speed
        timeout = timing.timeout or reply_timeout(between_wakes, bool(self._faults.crashed))
        self.number += 1
        delay = max(clock.start - now, 0)
        beat = BEAT.pack(self._run, self.number, self._phase, self.period, delay, timeout)
        if self._tells_time:
            time = now, clock.time(now), clock.speed, timing.beat
            beat += MODEL_TIME.pack(self._run, *time, timing.clock_drift, timing.clock_speed)
        return beat
