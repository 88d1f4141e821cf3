"""Runs virtual replicates into the record, here or on worker processes."""

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from swarmrig.engines.job import Job
from swarmrig.engines.virtual.swarm import VirtualSwarm
from swarmrig.experiment.plan import Plan
from swarmrig.record.folder import ENDINGS, TIMING, TURNS
from swarmrig.record.turns import Sink, TurnWriter
from swarmrig.supervisor import Supervisor


def run(job: Job) -> None:
    began = time.perf_counter()
    try:
        with closing(TurnWriter(job.folder / TURNS, job.folder / ENDINGS)) as writer:
            record(job, writer)
    finally:
        job.folder.write_json(TIMING, {"run_seconds": time.perf_counter() - began})
