"""One replicate from the host's side: gather the robots, start them, and stop them."""

from collections.abc import Callable
from enum import Enum, auto
from math import inf

from swarmrig.coordinator.bandit import Bandit
from swarmrig.coordinator.canvass import Canvass
from swarmrig.coordinator.clock import ModelClock
from swarmrig.coordinator.faults import Faults
from swarmrig.coordinator.lookout import Lookout
from swarmrig.coordinator.pacer import Pacer, reply_timeout
from swarmrig.coordinator.permits import Permits
from swarmrig.coordinator.port import HostPort, Timing
from swarmrig.coordinator.recorder import Recorder, Status
from swarmrig.coordinator.roster import Roster
from swarmrig.coordinator.stopping import ConsensusStop
from swarmrig.errors import Halted, RunError
from swarmrig.experiment.plan import Plan
from swarmrig.record.ending import Ending, Reason
from swarmrig.record.turns import Sink
from swarmrig_protocol import messages
from swarmrig_protocol.messages import (
    BEAT,
    CALL,
    COMMAND,
    FAULT,
    HELLO,
    PERMIT,
    PULL,
    REPORT,
    STATUS,
)

_START_BEATS = 3  # a robot that loses one still starts with the others
_DRAIN_WINDOW = 100


class Phase(Enum):
    JOINING = auto()
    RUNNING = auto()
    HOLDING = auto()  # clocks stand still while the last reports come in
    DONE = auto()


class Coordinator:
    def __init__(
        self,
        plan: Plan,
        replicate: int,
        run: int,
        port: HostPort,
        timing: Timing,
        sink: Sink,
        earlier_run: int = 0,
    ) -> None:
        """`earlier_run` is that of the last replicate on the same robots."""
        self.phase = Phase.JOINING
        self.period = timing.period
        self.clock = ModelClock(0, 0.0)
        self.failure: RunError | None = None
        self._experiment, self._replicate, self._run = plan.experiment, replicate, run
        self._port, self._timing, self._sink = port, timing, sink
        self._robots = range(plan.graph.robots)
        self._dropped = [0] * len(messages.DROP_REASONS)
        self.roster = Roster(plan, replicate, run, port, timing.patience, earlier_run)
        lives = self.roster.lives
        self.recorder = Recorder(run, plan.options, port, lives, self._dropped, timing.retry)
        self._bandit = Bandit(plan, replicate, port, lives, self._dropped)
        self._permits = Permits(port, lives, self._dropped)
        self._pacer = Pacer(plan.graph.robots, timing.distant) if timing.adapts else None
        # Edge weights make robots wake more often than the beat's period says.
        self._speed = max(1.0, float(plan.cast.speeds(plan.graph).mean()))
        self._draining = Canvass(self._ask_for_status, _DRAIN_WINDOW)
        self._lookout = Lookout(self._call, self.recorder.stamps)
        self._canvasses = self.roster.joining, self._draining, self._lookout.quiet
        self._faults, rule = Faults(plan, port), plan.rule
        self._consensus = ConsensusStop(plan, self.recorder, self._faults, timing.timeout or 0)
        self._advice = (
            "" if rule.is_built_in else f". `swarmrig check {rule.path}` may name the line."
        )
        self._statuses: dict[int, Status] = {}
        self._beats = self._hold_beat = 0
        self._next_beat = self._next_nudge = self._next_flush = self._held = 0
        self._reason: Reason = "horizon"
        # One look-up checks a message's version, kind and run.
        prefix = CALL.pack(run)[1:]
        self._handlers: dict[bytes, Callable[[int, bytes, int], object]] = {
            bytes([STATUS.tag]) + prefix: self._on_status,
            bytes([FAULT.tag]) + prefix: self._on_fault,
            bytes([PERMIT.tag]) + prefix: self._on_permit,
        }
        self._turn_handlers: dict[bytes, Callable[[int, bytes, int], object]] = {
            bytes([PULL.tag]) + prefix: self._bandit.on_pull,
            bytes([REPORT.tag]) + prefix: self.recorder.on_report,
        }

    def start(self, now: int) -> None:
        self.roster.joining.add(self._robots, now)
        self.roster.joining.nudge()
        self._next_beat = now + self._timing.beat
        self._next_nudge = now + self._timing.retry
        self._set_alarm()

    def stop(self, reason: Reason, now: int) -> None:
        """Ends the run early, after collecting the last reports."""
        if self.phase is Phase.JOINING:
            self.abandon(now)
        elif self.phase is Phase.RUNNING:
            self._hold(reason, now)
        self._permits.revoke()

    def halt(self, now: int) -> None:
        """Ends the run for an emergency stop."""
        self._fail(Halted(), now)

    def abandon(self, now: int) -> None:
        """Ends the run at once, keeping what has been reported."""
        if self.phase is Phase.RUNNING:
            self._hold("failed", now)
        if self.phase is Phase.HOLDING:
            self._finish(now)
        elif self.phase is Phase.JOINING:
            self._dismiss(now)

    def time_to_horizon(self, now: int) -> float:
        """In ticks, at the present pace."""
        if self.phase is not Phase.RUNNING:
            return inf
        return self.clock.tick(self._experiment.horizon) - now

    def was_deaf(self, now: int) -> None:
        """The host could not listen until now, so no robot's silence counts against it."""
        self.roster.joining.progressed = self._draining.progressed = now

    def on_message(self, robot: int, payload: bytes, now: int) -> None:
        handler = self._handlers.get(payload[:5], self._on_other)
        if handler(robot, payload, now):
            self._check_consensus(now)

    def on_alarm(self, now: int) -> None:
        if self.phase is Phase.RUNNING:
            while self._faults.coming and now >= self.clock.tick(self._faults.coming[0].at):
                self._faults.inflict_next(now)
                if self._timing.timeout is None:  # it depends on who has crashed
                    self._next_beat = now
                self._check_consensus(now)
        if self.phase is Phase.RUNNING and now >= self.clock.tick(self._experiment.horizon):
            self._hold("horizon", now)
        if self.phase is Phase.RUNNING and self._consensus.is_proven():
            self._hold("consensus", now)
        if self.phase is not Phase.JOINING and now >= self._next_flush:
            self._flush(now)
        if now >= self._next_beat:
            self._beat(now)
            self._take_stock(now)
        if now >= self._next_nudge:
            self._nudge(now)
        self._set_alarm()

    def _on_other(self, robot: int, payload: bytes, now: int) -> bool:
        if messages.is_halt(payload):  # also once it is done, or the next replicate would begin
            if COMMAND.unpack(payload)[1] in (0, self._run):
                self.halt(now)
            return False
        if self.phase is Phase.DONE:
            return False
        if not messages.is_kind(payload, HELLO):
            is_ours = any(kind.begins(payload) for kind in (PULL, REPORT, STATUS, FAULT, PERMIT))
            self._dropped[messages.FOREIGN if is_ours else messages.MALFORMED] += 1
            return False
        if refusal := self._port.vet(robot, payload):
            self._fail(RunError(f"{self._port.label(robot)} is refused: {refusal}"), now)
            return False
        if not HELLO.begins(payload):
            self._dropped[messages.MALFORMED] += 1
            return False
        self._lookout.hear(robot, now)
        if robot in self._faults.crashed:  # a board may reset to stop its body, and stays out
            return False
        life, has_started = self.roster.lives[robot], self.phase is not Phase.JOINING
        if not self.roster.on_hello(robot, payload, now, has_started) or not has_started:
            return False
        self._faults.on_return(robot)
        self._retire(robot, life, None, now)
        self.recorder.begin_life(robot, self.roster.opinions[robot], now)
        self._bandit.on_reboot(robot)
        if self.phase is Phase.HOLDING:
            self._draining.add([robot], now)
        self._set_alarm()
        return True

    def _on_status(self, robot: int, payload: bytes, now: int) -> bool:
        status = Status(*STATUS.unpack(payload)[2:]) if STATUS.matches(payload) else None
        if status is None or status.opinion >= len(self.recorder.holders):
            self._dropped[messages.MALFORMED] += 1
            return False
        if status.life != self.roster.lives[robot]:
            self._dropped[messages.LATE] += 1
            return False
        self._lookout.hear(robot, now)
        if self.phase is not Phase.HOLDING or robot in self._draining.waiting:
            self._statuses[robot] = status
        if robot in self.roster.joining.waiting:
            self._on_ready(robot, now)
        elif self.phase is not Phase.JOINING:
            is_final = self.phase is Phase.HOLDING and status.beat >= self._hold_beat
            is_whole = self.recorder.expect(robot, status.reports, now, is_final)
            self._check_consensus(now)
            if is_whole and is_final and robot in self._draining.waiting:
                self._draining.replied(robot, now)
                if not self._draining.waiting:
                    self._finish(now)
        return False

    def _on_permit(self, robot: int, payload: bytes, now: int) -> None:
        if self.phase is Phase.RUNNING and robot not in self._faults.crashed:
            self._permits.grant(robot, payload)
            self._consensus.expect_actions()

    def _on_fault(self, robot: int, payload: bytes, now: int) -> None:
        if not FAULT.begins(payload):
            self._dropped[messages.MALFORMED] += 1
        else:
            text = payload[FAULT.size :].decode(errors="replace")
            message = f"{self._port.label(robot)} failed in its rule or body: {text}{self._advice}"
            self._fail(RunError(message), now)

    def _fail(self, error: RunError, now: int) -> None:
        if self.failure is None:
            self.failure = error
            self.stop("failed", now)

    def _on_ready(self, robot: int, now: int) -> None:
        self.roster.joining.replied(robot, now)
        if self.phase is not Phase.JOINING:
            self._port.to_robot(robot, self._beat_message(now))
        elif not self.roster.joining.waiting:
            self.clock = ModelClock(now + self._timing.lead, 0.0)
            self._handlers |= self._turn_handlers
            for robot, opinion in enumerate(self.roster.opinions):
                self.recorder.begin_life(robot, opinion, self.clock.start)
            self._next_flush = now
            self._resume(now)
            self._check_consensus(now)

    def _check_consensus(self, now: int) -> None:
        if self.phase is Phase.RUNNING:
            if self._consensus.is_due():
                self._hold("consensus", now)
        elif self.phase is Phase.HOLDING and self._reason == "consensus":  # noqa: SIM102
            if not self.recorder.agreed:  # a turn that was under way has broken it
                self._resume(now)

    def _resume(self, now: int) -> None:
        self.phase = Phase.RUNNING
        self._draining.clear()
        self._set_period(self.period, now)
        for _ in range(_START_BEATS - 1):
            self._beat(now)
        self._set_alarm()

    def _set_period(self, period: float, now: int) -> None:
        self.period = period
        self.clock.set_speed(1 / (period * self._experiment.rate), now)
        self._beat(now)

    def _hold(self, reason: Reason, now: int) -> None:
        self.phase, self._reason, self._held = Phase.HOLDING, reason, now
        if reason == "consensus":
            self.clock.set_speed(0.0, now)
        self._beat(now)
        self._hold_beat = self._beats
        self._lookout.quiet.clear()
        crashed = self._faults.crashed
        self._draining.add((robot for robot in self._robots if robot not in crashed), now)
        self._next_nudge = now + self._timing.retry
        self._set_alarm()
        if not self._draining.waiting:
            self._finish(now)

    def _finish(self, now: int) -> None:
        silent = self._draining.waiting | self._faults.crashed
        for robot, life in enumerate(self.roster.lives):
            self._retire(robot, life, None if robot in silent else self._statuses[robot], now)
        self._flush(now)
        ending = Ending(
            replicate=self._replicate,
            reason=self._reason if self.failure is None else "failed",
            time=min(self.clock.time(self._held), self._experiment.horizon),
            wall=max(self._held - self.clock.start, 0) * self._timing.tick_seconds,
            dropped=dict(zip(messages.DROP_REASONS, self._dropped, strict=True)),
            silent=sorted(silent),
        )
        self._sink.end(ending)
        self._dismiss(now)

    def _retire(self, robot: int, life: int, last_word: Status | None, now: int) -> None:
        self.recorder.end_life(robot, life, last_word, now)
        if status := self._statuses.pop(robot, None):
            for reason, name in enumerate(messages.DROP_REASONS):
                self._dropped[reason] += getattr(status, name)

    def _dismiss(self, now: int) -> None:
        self.phase = Phase.DONE
        self._handlers = {}
        self._beat(now)
        self._set_alarm()

    def _flush(self, now: int) -> None:
        self._next_flush = now + self._timing.flush
        rows = self.recorder.take_rows(self._replicate, self.clock, self._timing.tick_seconds)
        self._sink.write(rows)
        if self._pacer and self.phase is Phase.RUNNING:
            absent = self._faults.crashed | self._lookout.quiet.waiting
            between_wakes = self.period / self._speed
            wanted = self._pacer.next_period(between_wakes, rows, absent)
            if wanted != between_wakes:
                self._set_period(wanted * self._speed, now)

    def _nudge(self, now: int) -> None:
        timing, joining, draining = self._timing, self.roster.joining, self._draining
        if self.phase is Phase.JOINING and now - joining.progressed > timing.join_limit:
            self.failure = RunError(self.roster.explain_absence())
            self.abandon(now)
        elif self.phase is Phase.HOLDING and now - draining.progressed > timing.drain_limit:
            self._finish(now)
        for canvass in self._canvasses:
            if self.phase is not Phase.DONE and now - canvass.progressed >= timing.retry:
                canvass.nudge()
        # Longer silence earns longer waits, so that a slow broker is not buried in repeats.
        quiet = now - max(canvass.progressed for canvass in self._canvasses)
        self._next_nudge = now + min(max(timing.retry, quiet // 8), timing.beat)

    def _take_stock(self, now: int) -> None:
        if self.phase is Phase.RUNNING:
            timing = self._timing
            self._faults.insist(self._lookout.last_heard, timing.beat, now)
            since = now - timing.patience // 4 - 2 * timing.beat
            self._lookout.look(since, self._faults.crashed, now)

    def _call(self, robot: int) -> None:
        self._port.to_robot(robot, CALL.pack(self._run))

    def _ask_for_status(self, robot: int) -> None:
        self._port.to_robot(robot, self._beat_message(self._held))
        self._call(robot)

    def _beat(self, now: int) -> None:
        self._next_beat = now + self._timing.beat
        self._port.to_all(self._beat_message(now))

    def _beat_message(self, now: int) -> bytes:
        phases = {Phase.RUNNING: messages.RUN, Phase.DONE: messages.OVER}
        phase = phases.get(self.phase, messages.HOLD)
        between_wakes = self.period / self._speed
        timeout = self._timing.timeout or reply_timeout(between_wakes, bool(self._faults.crashed))
        self._beats += 1
        delay = max(self.clock.start - now, 0)
        return BEAT.pack(self._run, self._beats, phase, self.period, delay, timeout)

    def _set_alarm(self) -> None:
        times = [self._next_beat]
        if any(canvass.waiting for canvass in self._canvasses):
            times.append(self._next_nudge)
        if self.phase is Phase.RUNNING:
            coming = self._faults.coming
            next_event = coming[0].at if coming else self._experiment.horizon
            times += [self._next_flush, self.clock.tick(next_event)]
        self._port.alarm(0 if self.phase is Phase.DONE else min(times))
