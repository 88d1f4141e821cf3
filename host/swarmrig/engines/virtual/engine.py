"""Runs virtual replicates into the record, here and on worker processes."""

import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import closing, suppress

from swarmrig.engines.job import Job
from swarmrig.engines.virtual.spool import Spool
from swarmrig.engines.virtual.swarm import play
from swarmrig.errors import SwarmrigError
from swarmrig.experiment.plan import Plan
from swarmrig.record.folder import ENDINGS, TIMING, TURNS
from swarmrig.record.turns import Sink, TurnWriter
from swarmrig.support.processes import scratch_folder
from swarmrig.support.workers import worker_pool

_WAKES_A_WORKER = 50_000  # fewer are done before a process has started
_CHUNK_WAKES = 100_000  # about two seconds of work
_SETUP_WAKES = 100  # setting up a replicate takes about as long as this many
_CHUNKS_A_WORKER = 25


def run(job: Job) -> None:
    began = time.perf_counter()
    try:
        with closing(TurnWriter(job.folder / TURNS, job.folder / ENDINGS)) as writer:
            record(job, writer)
    finally:
        job.folder.write_json(TIMING, {"run_seconds": time.perf_counter() - began})


def record(job: Job, sink: Sink) -> None:
    """Replicates reach the sink in order, whoever ran them."""
    plan, count = job.plan, job.plan.experiment.replicates
    workers = min(job.workers, count, int(count * plan.wakes / _WAKES_A_WORKER))
    if workers < 2:
        _play_here(job, range(count), sink)
        return
    with scratch_folder() as folder:
        spool, chunks = Spool(plan, folder), list(_chunks(plan, workers))
        with worker_pool(spool.fill, chunks, workers - 1) as futures:  # this process is one too
            # This process takes a chunk by cancelling it, which fails once a worker has begun it.
            tasks = list(zip(chunks, futures, strict=True))
            unclaimed = (chunk for chunk, future in tasks if not future.done() and future.cancel())
            for chunk, future in tasks:
                if not future.cancel():
                    _work_ahead(job, spool, unclaimed, chunk, future)
                if job.supervisor.stopping:
                    return
                # A chunk that failed elsewhere is run again here, to record it up to its error.
                if not spool.drain(chunk, sink):
                    _play_here(job, chunk, sink)


def _chunks(plan: Plan, workers: int) -> Iterator[range]:
    """A worker idles for some milliseconds between chunks, so a chunk has several replicates.

    Chunks shrink towards the end, so that all workers finish at nearly the same time.
    """
    first, count = 0, plan.experiment.replicates
    by_wakes = int(_CHUNK_WAKES / (plan.wakes + _SETUP_WAKES))
    # Replicates that stop at consensus may be far shorter than their wakes suggest.
    largest = max(by_wakes, count // (_CHUNKS_A_WORKER * workers))
    while first < count:
        size = max(1, min(largest, (count - first) // (2 * workers)))
        yield range(first, first + size)
        first += size


def _play_here(job: Job, replicates: range, sink: Sink) -> None:
    horizon = job.plan.experiment.horizon

    def should_stop(replicate: int, now: float) -> bool:
        job.show(replicate + min(now / horizon, 1), f"t = {now:.1f}")
        return job.supervisor.stopping

    for replicate in replicates:
        if not job.supervisor.stopping:
            play(job.plan, replicate, sink, should_stop)


def _work_ahead(
    job: Job, spool: Spool, unclaimed: Iterator[range], awaited: range, future: Future[None]
) -> None:
    """Runs later chunks until a worker has finished the one that the record needs next."""

    def should_stop(*_: object) -> bool:
        job.show(awaited.start)
        return job.supervisor.stopping

    while not future.done() and not should_stop():
        if chunk := next(unclaimed, None):
            with suppress(SwarmrigError):  # it is raised when the record reaches this chunk
                spool.fill(chunk, should_stop)
        else:
            wait([future], timeout=0.05)
