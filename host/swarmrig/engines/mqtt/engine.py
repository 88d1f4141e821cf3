"""Drives the coordinator and the emulated robots on the wall clock."""

import secrets
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

from swarmrig.coordinator.coordinator import Coordinator
from swarmrig.coordinator.phases import Phase
from swarmrig.coordinator.port import Timing
from swarmrig.engines.job import Job
from swarmrig.engines.mqtt.swarm import MqttSwarm, start_swarm
from swarmrig.errors import RunError, some_of
from swarmrig.experiment.plan import Plan
from swarmrig.lab.bodies import keep_bodies
from swarmrig.lab.broker.connection import exchange, microseconds
from swarmrig.lab.broker.local import allow_open_files, is_url, open_broker
from swarmrig.lab.broker.setup import load_secured
from swarmrig.record.folder import BOARDS, ENDINGS, TIMING, TURNS
from swarmrig.record.turns import TurnWriter

_SECOND = 1_000_000
_HOUSEKEEPING = _SECOND // 4
_FIRST_TURNS_A_SECOND = 300


@dataclass(frozen=True)
class Limits:
    """How long the host and the robots wait before they give up, in microseconds."""

    outage: int = 30 * _SECOND  # for the broker
    near_join: int = 15 * _SECOND  # for the next robot to join, if all are on this machine
    far_join: int = 30 * _SECOND
    drain: int = 7 * _SECOND  # for the next of the last reports
    missed_beats: int = 5  # before a robot takes its host to be gone; this one is a count


_LIMITS = Limits()


def run(job: Job, limits: Limits = _LIMITS) -> None:
    job.supervisor.show("starting the broker and the robots")
    robots = job.plan.experiment.robots
    allow_open_files(robots.micropython + len(robots.boards))
    if robots.boards and not is_url(job.broker):
        _refuse_outdated(robots.boards)
    with (
        open_broker(job.broker, for_lab=bool(robots.boards or robots.remote)) as broker,
        start_swarm(job.plan, broker) as swarm,
        closing(TurnWriter(job.folder / TURNS, job.folder / ENDINGS)) as writer,
    ):
        runner = _Runner(job, swarm, writer, limits)
        try:
            for replicate in range(job.plan.experiment.replicates):
                if not job.supervisor.stopping:
                    runner.run_replicate(replicate)
        finally:
            runner.save_boards()
            job.folder.write_json(TIMING, {"run_seconds": runner.seconds, "broker": broker.name})


def _refuse_outdated(boards: Sequence[str]) -> None:
    outdated = [board for board in load_secured().outdated if board in boards]
    if outdated:
        raise RunError(
            f"these boards were flashed before the lab's broker changed its address or its TLS, "
            f"and cannot reach it: {some_of(outdated)}. Run `swarmrig flash`."
        )


def _timing(plan: Plan, swarm: MqttSwarm, limits: Limits, last_period: float | None) -> Timing:
    experiment, robots = plan.experiment, plan.graph.robots
    is_local = swarm.broker.address.is_local and not swarm.host.distant
    if experiment.pace == "auto":
        seconds = max(0.25 if is_local else 1, robots / _FIRST_TURNS_A_SECOND)
        # Weights make robots wake more often.
        seconds *= max(1.0, float(plan.speeds.mean()))
        period = last_period or seconds * _SECOND
    else:
        period = _SECOND / (experiment.pace * experiment.rate)
    beat = max(2 * _SECOND, 1000 * robots)
    return Timing(
        period=period,
        adapts=experiment.pace == "auto",
        timeout=None,
        lead=_SECOND // (20 if is_local else 2) + 100 * robots,
        beat=beat,
        patience=limits.missed_beats * beat,
        retry=_SECOND // 4,
        join_limit=limits.near_join if is_local else limits.far_join,
        drain_limit=limits.drain,
        flush=_HOUSEKEEPING,
        distant=swarm.host.distant,
    )


class _Runner:
    """Runs one replicate after another on the same robots."""

    def __init__(self, job: Job, swarm: MqttSwarm, writer: TurnWriter, limits: Limits) -> None:
        self.seconds = 0.0
        self._run = self._saved_boots = 0
        self._job, self._swarm, self._writer, self._limits = job, swarm, writer, limits
        self._period: float | None = None
        self._watched = microseconds()
        self._offline_since: int | None = None

    def run_replicate(self, replicate: int) -> None:
        plan, host = self._job.plan, self._swarm.host
        earlier, self._run = self._run, secrets.randbelow(0xFFFFFFFF) + 1
        timing = _timing(plan, self._swarm, self._limits, self._period)
        coordinator = Coordinator(plan, replicate, self._run, host, timing, self._writer, earlier)
        host.serve(self._run, coordinator.on_message)
        coordinator.start(microseconds())
        try:
            self._loop(coordinator, replicate)
        finally:
            coordinator.abandon(microseconds())
            if start := coordinator.beats.clock.start:
                self.seconds += max(microseconds() - start, 0) / _SECOND
        self._period = coordinator.beats.period
        if coordinator.failure:
            processes = self._swarm.processes
            kinds = {host.members[robot].kind for robot in coordinator.blamed}
            if processes and "process" in kinds and (said := processes.last_words()):
                coordinator.failure.add(f" MicroPython said: {said}")
            raise coordinator.failure

    def save_boards(self) -> None:
        boards = self._swarm.host.boards.values()
        if (boots := sum(len(board.boots) for board in boards)) > self._saved_boots:
            self._saved_boots = boots
            for board in boards:
                keep_bodies(board, self._job.folder)
            self._job.folder.write_json(BOARDS, [board.model_dump() for board in boards])

    def _loop(self, coordinator: Coordinator, replicate: int) -> None:
        host, emulator = self._swarm.host, self._swarm.emulator
        connections = self._swarm.connections
        housekeeping = 0
        while coordinator.phase is not Phase.DONE:
            now = microseconds()
            self._watch_link(coordinator, now)
            if now >= host.due:
                coordinator.on_alarm(now)
            if now >= housekeeping:
                # Sooner near the horizon, so that a caller who waits for a late time sees it come.
                wait = max(coordinator.time_to_horizon(now) / 2, _SECOND // 200)
                housekeeping = now + int(min(wait, _HOUSEKEEPING))
                self._keep_house(coordinator, replicate, now)
            due = min(host.due, housekeeping, emulator.wake_due(now) if emulator else host.due)
            exchange(connections, max(due - microseconds(), 0) / _SECOND)

    def _watch_link(self, coordinator: Coordinator, now: int) -> None:
        """A host that was itself paused blames neither the broker nor the robots."""
        watched, self._watched = self._watched, now
        if all(connection.online for connection in self._swarm.connections):
            self._offline_since = None
        elif self._offline_since is None or now - watched > self._limits.outage / 2:
            # The outage begins, or begins anew after a long pause of the host. A shorter pause
            # counts, since it may be a slow attempt to connect.
            self._offline_since = now
        elif now - self._offline_since > self._limits.outage:
            raise RunError(
                f"the broker at {self._swarm.broker.address} has been out of reach for "
                f"{self._limits.outage // _SECOND} s."
            )
        is_deaf = now - watched > _SECOND or self._offline_since is not None
        if is_deaf and not self._job.supervisor.stopping:
            coordinator.was_deaf(now)

    def _keep_house(self, coordinator: Coordinator, replicate: int, now: int) -> None:
        swarm, experiment = self._swarm, self._job.plan.experiment
        self._writer.flush()
        self.save_boards()
        swarm.broker.check_alive()
        if swarm.processes and not swarm.processes.is_alive:
            raise RunError(f"the MicroPython robots have stopped: {swarm.processes.last_words()}")
        if swarm.host.boards and self._job.supervisor.was_halted():
            coordinator.halt(now)
        if self._job.supervisor.stopping:
            coordinator.stop("interrupted", now)
        if coordinator.phase is Phase.JOINING:
            waiting = len(coordinator.roster.joining.waiting)
            self._job.show(replicate, f"waiting for {waiting:,} robots")
        else:
            time = min(coordinator.beats.clock.time(now), experiment.horizon)
            pace = _SECOND / (coordinator.beats.period * experiment.rate)
            self._job.show(
                replicate + time / experiment.horizon, f"t = {time:.1f}, pace {pace:.2g}"
            )
