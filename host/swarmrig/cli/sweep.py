import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from swarmrig.cli import options
from swarmrig.cli.terminal import progress_bar
from swarmrig.errors import for_the_shell

if TYPE_CHECKING:
    from swarmrig.sweep.running import Sweep

_MOST_FAILURES = 10
_VARY = "a key and its values, or KEY=START:STOP:STEP; repeat it for a grid"
_OUT = "an earlier sweep there is resumed (default: a folder in runs/)"


def sweep(
    file: options.ExperimentFile = None,
    vary: Annotated[tuple[str, ...], Option(metavar="KEY=A,B,C", help=_VARY)] = (),
    engine: options.Engine = None,
    seed: options.Seed = None,
    replicates: options.Replicates = None,
    workers: options.Workers = None,
    settings: options.Settings = (),
    broker: options.Broker = None,
    out: Annotated[Path | None, Option(metavar="DIR", help=_OUT)] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="use a Dask cluster")] = None,
    as_json: options.Json = False,
) -> int:
    """Run a grid of experiments into one table, with plots; FILE may be a sweep's folder."""
    import logging

    from swarmrig.sweep.axes import parse_vary
    from swarmrig.sweep.running import sweep_supervised

    axes = parse_vary(vary)
    overrides = options.overrides_of(settings, engine=engine, seed=seed, replicates=replicates)
    where = out, scheduler, workers, broker
    # Dask would print a traceback for a lost scheduler, which we report in a sentence.
    logging.getLogger("distributed.client").disabled = True
    try:
        with progress_bar(or_log=True) as supervisor:
            sweep = sweep_supervised(file, axes, overrides, supervisor, *where)
    except KeyboardInterrupt:
        print("Finished cells are kept. The same command resumes.", file=sys.stderr)
        raise
    print(_as_json(sweep) if as_json else _as_text(sweep))
    for error in sweep.errors[:_MOST_FAILURES]:
        print(f"swarmrig: failed: {for_the_shell(error)}", file=sys.stderr)
    if len(sweep.failures) > _MOST_FAILURES:
        print("swarmrig: the table's error column has the other failures.", file=sys.stderr)
    return int(bool(sweep.failures))


def _as_json(sweep: "Sweep") -> str:
    rows = sweep.table.astype(object).where(sweep.table.notna(), None).to_dict("records")
    counts = {"failed": len(sweep.failures), "reused": sweep.reused, "outdated": sweep.outdated}
    return json.dumps({"folder": str(sweep.folder), **counts, "cells": rows})


def _as_text(sweep: "Sweep") -> str:
    from swarmrig.sweep.folder import CSV, HEAT_MAP, JOURNAL, LINES, PARQUET
    from swarmrig.sweep.table import percent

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
