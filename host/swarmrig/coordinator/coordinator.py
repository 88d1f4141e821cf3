"""One replicate from the host's side: gather the robots, start them, and stop them.

This joins the parts of the package. What it does in each phase is in the table in phases.py.
"""

from collections.abc import Callable
from math import inf

from swarmrig.coordinator.beats import Beats
from swarmrig.coordinator.drain import Drain
from swarmrig.coordinator.faults import Faults
from swarmrig.coordinator.heartbeats import HeartbeatMonitor
from swarmrig.coordinator.payer import Payer
from swarmrig.coordinator.permits import Permits
from swarmrig.coordinator.phases import PHASES, Event, Phase
from swarmrig.coordinator.port import HostPort, Timing
from swarmrig.coordinator.recorder import Recorder, Status
from swarmrig.coordinator.roster import Roster
from swarmrig.coordinator.stopping import ConsensusStop
from swarmrig.errors import Halted, RunError
from swarmrig.experiment.plan import Plan
from swarmrig.record.ending import Ending, Reason
from swarmrig.record.turns import Sink
from swarmrig_protocol import messages
from swarmrig_protocol.messages import CALL, COMMAND, ERROR, HELLO, PERMIT, PULL, REPORT, STATUS

# Takes the robot, its message and the time. Returns true if an opinion may have changed.
Handler = Callable[[int, bytes, int], bool | None]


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
        first_count: int = 0,
    ) -> None:
        """`earlier_run` is the last replicate's on these robots, and `first_count` is `Robot`'s."""
        self.failure: RunError | None = None
        self.blamed: set[int] = set()  # the robots that the failure is about
        self._plan, self._replicate, self._run = plan, replicate, run
        self._port, self._timing, self._sink = port, timing, sink
        self._dropped = dropped = [0] * len(messages.DROP_REASONS)
        self._next_retry = self._next_flush = self._held = 0
        self._reason: Reason = "horizon"

        self.roster = Roster(plan, replicate, run, port, timing.patience, earlier_run)
        lives = self.roster.lives
        self.recorder = Recorder(run, plan.options, port, lives, dropped, timing.retry, first_count)
        self._payer = Payer(plan, replicate, port, lives, dropped, first_count)
        self._permits = Permits(port, lives, dropped)
        self._faults = Faults(plan, port)
        self.beats = Beats(plan, run, port, timing, self._faults)
        self._consensus = ConsensusStop(plan, self.recorder, self._faults, timing.timeout or 0)
        self._heartbeats = HeartbeatMonitor(self._call, self.recorder.stamps)
        self._drain = Drain(self._ask_for_status, self.recorder, dropped)
        self._all_pending = self.roster.joining, self._drain.pending, self._heartbeats.quiet
        self._enter(Phase.JOINING)

    # What an engine calls

    def start(self, now: int) -> None:
        self.roster.joining.add(range(len(self.roster.lives)), now)
        self.roster.joining.retry(now)
        self.beats.due = now + self._timing.beat
        self._next_retry = now + self._timing.retry
        self._set_alarm()

    def stop(self, reason: Reason, now: int) -> None:
        """Ends the run early, after collecting the last reports."""
        self._on_event(reason, now)
        self._permits.revoke()

    def halt(self, now: int) -> None:
        """Ends the run for an emergency stop."""
        self.failure = self.failure or Halted()
        self.stop("failed", now)

    def abandon(self, now: int) -> None:
        """Ends the run at once, keeping what has been reported."""
        self._on_event("failed", now)
        self._on_event("drained", now)

    def time_to_horizon(self, now: int) -> float:
        """In ticks, at the present pace."""
        if "steer" not in self._rules.duties:
            return inf
        return self.beats.clock.tick(self._plan.experiment.horizon) - now

    def was_deaf(self, now: int) -> None:
        """The host could not listen until now, so no robot's silence counts against it."""
        self.roster.joining.progressed = self._drain.pending.progressed = now

    def on_message(self, robot: int, payload: bytes, now: int) -> None:
        handler = self._handlers.get(payload[:5]) or self._on_other
        if handler(robot, payload, now):
            self._check_consensus(now)

    def on_alarm(self, now: int) -> None:
        # Each duty may change the phase, and so the rules that the next one finds.
        if "steer" in self._rules.duties:
            self._inflict_faults(now)
        if self.time_to_horizon(now) <= 0:
            self._on_event("horizon", now)
        elif self._consensus.is_proven():
            self._on_event("consensus", now)
        if "record" in self._rules.duties and now >= self._next_flush:
            self._flush(now)
        if now >= self.beats.due:
            self.beats.send(now)
            if "steer" in self._rules.duties:
                self._faults.repeat_orders(self._heartbeats.last_heard, self._timing.beat, now)
                self._heartbeats.look(self._timing, self._faults.crashed, now)
        if "retry" in self._rules.duties and now >= self._next_retry:
            self._retry(now)
        self._set_alarm()

    # Changes of phase

    def _enter(self, phase: Phase) -> None:
        self.phase, self._rules = phase, PHASES[phase]
        handlers: dict[messages.Layout, Handler] = {
            STATUS: self._on_status,
            ERROR: self._on_error,
            PERMIT: self._on_permit,
            PULL: self._payer.on_pull,
            REPORT: self.recorder.on_report,
        }
        # A message begins with its tag and its run, so one look-up of five bytes checks both.
        # After a tag of two bytes, the handler must check the run's last byte itself.
        self._handlers = {
            kind.head(self._run)[:5]: handler if kind in self._rules.messages else _ignore
            for kind, handler in handlers.items()
        }

    def _on_event(self, event: Event, now: int) -> None:
        before = self._rules
        if event not in before.next:
            return
        self._enter(before.next[event])
        if event == "ready":
            self._begin_record(now)
        elif event == "dissent":
            self._drain.cancel()
        elif event == "drained":
            self._end_record(now)
        elif before.beat == messages.RUN:
            self._hold(event, now)
        if self._rules.beat != before.beat:
            self.beats.announce(self._rules.beat, now)
        self._set_alarm()
        if "drained" in self._rules.next and not self._drain.pending.waiting:  # all have crashed
            self._on_event("drained", now)

    def _check_consensus(self, now: int) -> None:
        if not self.recorder.agreed:
            if "dissent" in self._rules.next:  # nearly every change of opinion comes this way
                self._on_event("dissent", now)
        elif self._consensus.is_due():
            self._on_event("consensus", now)

    def _fail(self, error: RunError, blamed: set[int], now: int) -> None:
        if self.failure is None:
            self.failure, self.blamed = error, blamed
            self.stop("failed", now)

    def _begin_record(self, now: int) -> None:
        self.beats.start_clock(now)
        for robot, opinion in enumerate(self.roster.opinions):
            self.recorder.begin_life(robot, opinion, self.beats.clock.start)
        self._next_flush = now

    def _hold(self, reason: Reason, now: int) -> None:
        self._reason, self._held = reason, now
        if reason == "consensus":  # the run may go on, and must then have lost no model time
            self.beats.clock.set_speed(0.0, now)
        self._heartbeats.quiet.clear()
        alive = (n for n in range(len(self.roster.lives)) if n not in self._faults.crashed)
        self._drain.begin(alive, self.beats.number + 1, now)  # the next beat announces the hold
        self._next_retry = now + self._timing.retry

    def _end_record(self, now: int) -> None:
        silent, clock = self._drain.pending.waiting | self._faults.crashed, self.beats.clock
        for robot, life in enumerate(self.roster.lives):
            self._drain.end_life(robot, life, robot in silent, now)
        self._flush(now)
        ending = Ending(
            replicate=self._replicate,
            reason=self._reason if self.failure is None else "failed",
            time=min(clock.time(self._held), self._plan.experiment.horizon),
            wall=max(self._held - clock.start, 0) * self._timing.tick_seconds,
            dropped=dict(zip(messages.DROP_REASONS, self._dropped, strict=True)),
            silent=sorted(silent),
        )
        self._sink.end(ending)

    # Messages

    def _on_other(self, robot: int, payload: bytes, now: int) -> bool:
        """A halt or a HELLO need not name this run. Anything else that does not is dropped."""
        # A halt counts even after this replicate is done, to keep the next one from starting.
        if messages.is_halt(payload):
            if COMMAND.unpack(payload)[1] in (0, self._run):
                self.halt(now)
        elif not messages.is_kind(payload, HELLO):
            is_ours = any(kind.begins(payload) for kind in PHASES[Phase.RUNNING].messages)
            self._dropped[messages.FOREIGN if is_ours else messages.MALFORMED] += 1
        elif HELLO in self._rules.messages:
            return self._on_hello(robot, payload, now)
        return False

    def _on_hello(self, robot: int, payload: bytes, now: int) -> bool:
        if refusal := self._port.vet(robot, payload):
            self._fail(RunError(f"{self._port.label(robot)} is refused: {refusal}"), {robot}, now)
            return False
        if not HELLO.begins(payload):
            self._dropped[messages.MALFORMED] += 1
            return False
        self._heartbeats.hear(robot, now)
        if robot in self._faults.crashed:  # a board may reset to stop its body, and stays out
            return False
        life, has_started = self.roster.lives[robot], "record" in self._rules.duties
        if not self.roster.on_hello(robot, payload, now, has_started) or not has_started:
            return False
        self._faults.on_return(robot)
        self._drain.on_reboot(robot, life, now)
        self.recorder.begin_life(robot, self.roster.opinions[robot], now)
        self._payer.on_reboot(robot)
        self._set_alarm()
        return True

    def _on_status(self, robot: int, payload: bytes, now: int) -> None:
        status = Status(*STATUS.unpack(payload)[2:]) if STATUS.matches(payload) else None
        if status is None or status.opinion >= len(self.recorder.holders):
            self._dropped[messages.MALFORMED] += 1
            return
        if status.life != self.roster.lives[robot]:
            self._dropped[messages.LATE] += 1
            return
        self._heartbeats.hear(robot, now)
        is_final, draining = self._drain.note(robot, status), self._drain.pending
        if robot in self.roster.joining.waiting:
            self._on_ready(robot, now)
        elif "record" in self._rules.duties:
            is_whole = self.recorder.expect(robot, status.reports, now, is_final)
            self._check_consensus(now)
            if is_whole and is_final and robot in draining.waiting:
                draining.replied(robot, now)
                if not draining.waiting:
                    self._on_event("drained", now)

    def _on_ready(self, robot: int, now: int) -> None:
        self.roster.joining.replied(robot, now)
        if "ready" not in self._rules.next:  # it is back from a reboot
            self.beats.send_to(robot, now)
        elif not self.roster.joining.waiting:
            self._on_event("ready", now)
            self._check_consensus(now)

    def _on_permit(self, robot: int, payload: bytes, now: int) -> None:
        if robot not in self._faults.crashed:
            self._permits.grant(robot, payload)
            self._consensus.expect_actions()

    def _on_error(self, robot: int, payload: bytes, now: int) -> None:
        if not ERROR.begins(payload):
            self._dropped[messages.MALFORMED] += 1
            return
        rule, text = self._plan.rule, payload[ERROR.size :].decode(errors="replace")
        advice = "" if rule.is_built_in else f". `swarmrig check {rule.path}` may name the line."
        message = f"{self._port.label(robot)} failed in its rule or body: {text}{advice}"
        self._fail(RunError(message), {robot}, now)

    # Duties

    def _inflict_faults(self, now: int) -> None:
        while self._faults.coming and now >= self.beats.clock.tick(self._faults.coming[0].at):
            self._faults.inflict_next(now)
            if self._timing.timeout is None:  # the beat's time-out then depends on who has crashed
                self.beats.due = now
            self._check_consensus(now)

    def _flush(self, now: int) -> None:
        self._next_flush = now + self._timing.flush
        rows = self.recorder.take_rows(self._replicate, self.beats.clock, self._timing.tick_seconds)
        self._sink.write(rows)
        if "steer" in self._rules.duties:
            self.beats.adapt_pace(rows, self._faults.crashed | self._heartbeats.quiet.waiting, now)

    def _retry(self, now: int) -> None:
        timing, joining = self._timing, self.roster.joining
        if "ready" in self._rules.next and now - joining.progressed > timing.join_limit:
            self._fail(RunError(self.roster.explain_absence()), joining.waiting, now)
        elif now - self._drain.pending.progressed > timing.drain_limit:
            self._on_event("drained", now)
        for pending in self._all_pending:
            if "retry" in self._rules.duties and now - pending.progressed >= timing.retry:
                pending.retry(now)
        # Longer silence earns longer waits, so that a slow broker is not buried in repeats.
        quiet = now - max(pending.progressed for pending in self._all_pending)
        self._next_retry = now + min(max(timing.retry, quiet // 8), timing.beat)

    def _call(self, robot: int, now: int) -> None:
        self._port.to_robot(robot, CALL.pack(self._run))

    def _ask_for_status(self, robot: int, now: int) -> None:
        """The robot may have missed the beat that stopped the others."""
        self.beats.send_to(robot, now)
        self._call(robot, now)

    def _set_alarm(self) -> None:
        times = [self.beats.due]
        if any(pending.waiting for pending in self._all_pending):
            times.append(self._next_retry)
        if "steer" in self._rules.duties:
            coming = self._faults.coming
            next_event = coming[0].at if coming else self._plan.experiment.horizon
            times += [self._next_flush, self.beats.clock.tick(next_event)]
        self._port.alarm(min(times) if self._rules.duties else 0)


def _ignore(robot: int, payload: bytes, now: int) -> None:
    pass
