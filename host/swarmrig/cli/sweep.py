import json
import logging
import sys
import time
from argparse import Namespace

from swarmrig.cli.run import overrides_of
from swarmrig.cli.terminal import progress_bar
from swarmrig.engines.supervisor import OnProgress
from swarmrig.sweep.axes import parse_vary
from swarmrig.sweep.folder import CSV, HEAT_MAP, JOURNAL, LINES, PARQUET
from swarmrig.sweep.running import Sweep, sweep_supervised
from swarmrig.sweep.table import percent

_LOG_SECONDS = 10
_MOST_FAILURES = 10


def main(options: Namespace) -> int:
    vary, overrides = parse_vary(options.vary), overrides_of(options)
    where = options.out, options.scheduler, options.workers, options.broker
    # It would print a traceback for a lost scheduler, which we report in a sentence.
    logging.getLogger("distributed.client").disabled = True
    try:
        with progress_bar() as supervisor:
            supervisor.on_progress = supervisor.on_progress or _log()
            sweep = sweep_supervised(options.file, vary, overrides, supervisor, *where)
    except KeyboardInterrupt:
        print("Finished cells are kept. The same command resumes.", file=sys.stderr)
        raise
    print(_as_json(sweep) if options.json else _as_text(sweep))
    for failure in sweep.failures[:_MOST_FAILURES]:
        print(f"swarmrig: failed: {failure}", file=sys.stderr)
    if len(sweep.failures) > _MOST_FAILURES:
        print("swarmrig: the table's error column has the other failures.", file=sys.stderr)
    return int(bool(sweep.failures))


def _log() -> OnProgress:
    """Without a terminal, as in a batch job, progress is an occasional line."""
    last = time.monotonic()

    def show(text: str, fraction: float | None) -> None:
        nonlocal last
        if fraction is None or time.monotonic() - last > _LOG_SECONDS:
            print(text, file=sys.stderr)
            last = time.monotonic()

    return show


def _as_json(sweep: Sweep) -> str:
    rows = sweep.table.astype(object).where(sweep.table.notna(), None).to_dict("records")
    counts = {"failed": len(sweep.failures), "reused": sweep.reused, "outdated": sweep.outdated}
    return json.dumps({"folder": str(sweep.folder), **counts, "cells": rows})


def _as_text(sweep: Sweep) -> str:
    total, failed = len(sweep.table), len(sweep.failures)
    ran = total - failed - sweep.reused
    lines = [f"Cells: {ran:,} run, {sweep.reused:,} finished earlier, {failed:,} failed."]
    if sweep.outdated:
        lines.append(
            "Earlier cells left out, as settings, files or swarmrig's version changed: "
            f"{sweep.outdated:,}. They stay in {JOURNAL}."
        )
    unfinished = sweep.table["unfinished"]
    if unfinished.any():
        lines.append(
            f"Unfinished: in {(unfinished > 0).sum():,} of {total:,} cells, up to "
            f"{percent(unfinished.max())} of the replicates reached no consensus by the horizon. "
            "The mean time leaves them out."
        )
    if len(seeds := sweep.table["seed"].dropna().unique()) == 1:
        lines.append(f"Seed: {seeds[0]}")
    plots = [str(path) for name in (LINES, HEAT_MAP) if (path := sweep.folder / name).exists()]
    lines.append(f"Table: {sweep.folder / CSV}, {sweep.folder / PARQUET}")
    return "\n".join([*lines, f"Plots: {', '.join(plots)}"])
