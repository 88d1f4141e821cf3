"""Runs virtual replicates into the record, here and on worker processes."""

import time
from contextlib import closing

from swarmrig.engines.job import Job
from swarmrig.engines.virtual.spool import Spool, chunks, start_workers
from swarmrig.engines.virtual.swarm import play
from swarmrig.record.folder import ENDINGS, TIMING, TURNS
from swarmrig.record.turns import Sink, TurnWriter
from swarmrig.support.processes import ProcessGroup

_WAKES_A_WORKER = 50_000  # fewer are done before a process has started


def run(job: Job) -> None:
    began = time.perf_counter()
    try:
        with closing(TurnWriter(job.folder / TURNS, job.folder / ENDINGS)) as writer:
            record(job, writer)
    finally:
        job.folder.write_json(TIMING, {"run_seconds": time.perf_counter() - began})


def record(job: Job, sink: Sink) -> None:
    """Replicates reach the sink in order, whoever ran them."""
    plan = job.plan
    replicates = range(plan.experiment.replicates)
    worth = int(len(replicates) * plan.wakes / _WAKES_A_WORKER)
    others = min(job.workers, len(chunks(plan)), worth) - 1
    if others < 1:
        _play_here(job, replicates, sink)
        return
    with ProcessGroup() as group:
        spool = start_workers(group, plan, others)
        for chunk in chunks(plan):
            if job.supervisor.stopping:
                return
            is_spooled = not spool.claim(chunk) and _await_chunk(job, spool, group, chunk)
            # A chunk that failed elsewhere is run again here, where its error can be raised.
            if not (is_spooled and spool.drain(chunk, sink)):
                _play_here(job, chunk, sink)


def _play_here(job: Job, replicates: range, sink: Sink) -> None:
    horizon = job.plan.experiment.horizon

    def should_stop(replicate: int, now: float) -> bool:
        job.show(replicate + min(now / horizon, 1), f"t = {now:.1f}")
        return job.supervisor.stopping

    for replicate in replicates:
        if not job.supervisor.stopping:
            play(job.plan, replicate, sink, should_stop)


def _await_chunk(job: Job, spool: Spool, group: ProcessGroup, chunk: range) -> bool:
    """Works ahead in the meantime. Returns False if the chunk will never come."""

    def should_stop(*_: object) -> bool:
        job.show(chunk.start)
        return job.supervisor.stopping

    while not spool.has(chunk) and group.is_alive and not should_stop():
        if not spool.fill_next(should_stop):
            time.sleep(0.005)
    return spool.has(chunk)
