"""Running an experiment from start to report, and opening a stored run."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from swarmrig.analysis.check.once import check_once
from swarmrig.analysis.reading import NothingRecorded, Reading, read_run
from swarmrig.analysis.summary import summarise
from swarmrig.analysis.verdict.verdict import Verdict, judge, without_ideal
from swarmrig.engines.descriptor import ENGINES
from swarmrig.engines.job import Job
from swarmrig.engines.planning import plan_run
from swarmrig.engines.supervisor import OnProgress, Supervisor
from swarmrig.errors import BROKER, Argument, InputError, RunError, naming
from swarmrig.experiment.loading import Source, load_experiment
from swarmrig.experiment.plan import Plan
from swarmrig.record import folder as folders
from swarmrig.record.folder import SUMMARY, VERDICT, RunFolder
from swarmrig.record.manifest import describe
from swarmrig.result import PathLike
from swarmrig.result import Result as Result
from swarmrig.support.files import new_file, refuse_unless_page
from swarmrig.theory.mean_field import mean_field


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped the run. What it had recorded is in `result`."""

    def __init__(self, result: Result) -> None:
        super().__init__(f"the run so far is in {result.folder}")
        self.result = result

    def __reduce__(self) -> tuple[object, ...]:
        return Interrupted, (self.result,)


def run(
    experiment: Source = None,
    /,
    *,
    out: PathLike | None = None,
    broker: str | None = None,
    workers: int | None = None,
    progress: OnProgress | None = None,
    report: bool = True,
    **overrides: Any,
) -> Result:
    """Runs an experiment file or a mapping of its keys; with neither, Figure 1 of the paper.

    Overrides are keys of the file: `engine="kernel"`, `topology={"n": 500}`. `topology` may also be
    a networkx graph, an adjacency matrix or a data frame. `report=False` leaves out the verdict,
    the figure and the page, which `swarmrig report` can add later.
    """
    supervisor = Supervisor(progress)
    return run_supervised(experiment, overrides, supervisor, out, broker, workers, report)


def run_supervised(
    source: Source,
    overrides: Mapping[str, Any],
    supervisor: Supervisor,
    out: PathLike | None = None,
    broker: str | None = None,
    workers: int | None = None,
    report: bool = True,
) -> Result:
    file = Path(source) if isinstance(source, str | os.PathLike) else None
    workers, out = worker_count(workers), None if out is None else Path(out)
    if out is not None:
        folders.refuse_if_taken(out)
    with naming(file):
        experiment = load_experiment(source, overrides)
        engine = ENGINES[experiment.engine]
        if broker is not None and not engine.keeps_wall_time:
            raise InputError(BROKER, f": the {engine.name} engine uses none. Remove it.")
        supervisor.show("building the graph")
        plan = plan_run(experiment)
        manifest = describe(plan, *mean_field(plan))
    check_once(plan, supervisor)
    name = file.stem if file else "run"
    folder = folders.create_folder(out, name, manifest, plan, engine.keeps_turns)
    reading = _carry_out(Job(plan, folder, supervisor, workers, broker))
    if report:
        verdict = _judge(plan, folder, reading, supervisor, workers)
    else:
        verdict = without_ideal(reading, "No verdict was asked for")
    result = _conclude(folder, reading, verdict, report)
    if supervisor.stopping:
        raise Interrupted(result)
    return result


def load(path: PathLike) -> Result:
    """Opens a run's folder, finished or not. It changes nothing and executes nothing in it."""
    folder = folders.open_folder(Path(path))
    reading = read_run(folder)
    no_verdict = "`swarmrig report` has not been run"
    verdict = Verdict.stored_in(folder) or without_ideal(reading, no_verdict)
    return Result(folder.path, summarise(folder, reading, verdict), folder, reading.tally, verdict)


def compare(*runs: Result | PathLike, out: PathLike = "comparison.html") -> Path:
    """Writes one page that shows results, or runs' folders, side by side."""
    from swarmrig.views.report.comparison import comparison_page  # matplotlib is slow to import

    if not runs:
        raise InputError("there is nothing to compare. Give some runs.")
    refuse_unless_page(path := Path(out))
    results = [each if isinstance(each, Result) else load(each) for each in runs]
    page = comparison_page(results)
    with new_file(path) as file:
        file.write(page.encode())
    return path


def rebuild_report(path: PathLike, supervisor: Supervisor) -> Result:
    folder = folders.open_folder(Path(path))
    reading = read_run(folder)
    verdict = Verdict.stored_in(folder)
    if verdict is None and not ENGINES[folder.manifest.engine].keeps_turns:
        verdict = Verdict.of_the_ideal()
    if verdict is None and (experiment := folder.trusted_experiment()):
        plan = plan_run(experiment, folder.graph())
        verdict = _judge(plan, folder, reading, supervisor, worker_count(None))
    if verdict is None:
        reason = "A verdict needs the rule's code, and a report never executes code from a folder"
        verdict = without_ideal(reading, reason)
    return _conclude(folder, reading, verdict, True)


def worker_count(workers: int | None) -> int:
    if workers is None:
        usable = getattr(os, "sched_getaffinity", None)
        return len(usable(0)) if usable else os.cpu_count() or 1
    if workers not in range(1, 1025):
        raise InputError(Argument("workers", repr(workers)), ": it should be 1 to 1,024.")
    return int(workers)


def _carry_out(job: Job) -> Reading:
    folder = job.folder
    try:
        with job.supervisor.catching_signals():
            ENGINES[job.plan.experiment.engine].run(job)
        job.supervisor.show("reading the record")
        return read_run(folder)
    except BaseException as error:
        if not folder.has_results:
            folders.discard(folder)
            if isinstance(error, NothingRecorded):
                raise KeyboardInterrupt from None
        elif isinstance(error, RunError | OSError):
            failure = error if isinstance(error, RunError) else RunError(str(error))
            failure.folder = folder.path
            raise failure from None
        raise


def _judge(
    plan: Plan, folder: RunFolder, reading: Reading, supervisor: Supervisor, workers: int
) -> Verdict:
    def show() -> None:
        supervisor.show("running the ideal model for the verdict")

    show()
    try:
        verdict = judge(plan, folder, reading, workers, show)
    except KeyboardInterrupt:
        supervisor.stopping = True
        return without_ideal(reading, "Run `swarmrig report` for one")
    except InputError as error:  # the rule failed in the ideal model, though not in the run
        verdict = without_ideal(reading, f"The ideal model stopped at {error}")
    if reading.is_complete:  # an unfinished run may still be going on
        folder.write(VERDICT, verdict.model_dump_json().encode())
    supervisor.show("writing the report")
    return verdict


def _conclude(folder: RunFolder, reading: Reading, verdict: Verdict, report: bool) -> Result:
    summary = summarise(folder, reading, verdict)
    folder.write_json(SUMMARY, summary)
    result = Result(folder.path, summary, folder, reading.tally, verdict)
    if report:
        from swarmrig.views.report.page import write_report  # matplotlib is slow to import

        write_report(result)
    return result
