"""Runs the ideal model's replicates into a tally."""

import time

from swarmrig.engines.job import Job
from swarmrig.engines.kernel.ideal import Ideal
from swarmrig.record.folder import TALLY, TIMING
from swarmrig.record.tally import Tallies, Tally

_SAVE_SECONDS = 0.8


def run(job: Job) -> None:
    plan, manifest = job.plan, job.folder.manifest
    job.supervisor.show("compiling the rule")
    ideal = Ideal(plan, plan.times, "kernel")
    began = saved = time.perf_counter()
    tallies = Tallies()
    part: Tally | None = None

    def save() -> None:
        nonlocal saved
        total = tallies.total() or part
        if total is None and (series := ideal.so_far()):
            total = Tally.of(series, manifest)
        if total:
            job.folder.write(TALLY, total.to_bytes())
            job.folder.write_json(TIMING, {"run_seconds": time.perf_counter() - began})
        saved = time.perf_counter()

    def on_wait() -> None:
        job.show(ideal.progress)
        if job.supervisor.stopping:
            ideal.cancel()
        if time.perf_counter() - saved > _SAVE_SECONDS:
            save()

    for tally in ideal.replicates(
        plan.experiment.replicates, job.workers, lambda series: Tally.of(series, manifest), on_wait
    ):
        if tally.samples == len(plan.times):
            tallies.add(tally)
        else:
            part = part or tally
    save()
