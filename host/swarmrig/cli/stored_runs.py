"""The subcommands that work on the folder of an earlier run."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import swarmrig
from swarmrig.cli.options import Json, RunFolder, Workers
from swarmrig.cli.terminal import print_result, print_table, progress_bar

_MOST_SHOWN = 30


def report(run: RunFolder, as_json: Json = False) -> None:
    """Write the summary, figure and report of a run, finished or not."""
    from swarmrig.api import rebuild_report

    with progress_bar() as supervisor:
        result = rebuild_report(run, supervisor)
    print_result(result, as_json)


def replay(run: RunFolder, workers: Workers = None) -> None:
    """Run a virtual run again and confirm that its record is the same."""
    from swarmrig.api import worker_count
    from swarmrig.engines.virtual.replay import replay
    from swarmrig.record.folder import open_folder

    with progress_bar() as supervisor:
        rows = replay(open_folder(run), supervisor, worker_count(workers))
    print(f"The replay is identical to the record, byte for byte: {rows:,} rows.")


def audit(run: RunFolder, as_json: Json = False) -> int:
    """Name the robots whose record does not fit the rule."""
    from swarmrig.analysis.audit.audit import ERROR_RATE, audit
    from swarmrig.record.folder import open_folder

    result = audit(open_folder(run))
    findings = result["findings"]
    if as_json:
        print(json.dumps(result))
        return int(bool(findings))
    for finding in findings[:_MOST_SHOWN]:
        board = f" (board {finding['board']})" if finding["board"] else ""
        print(f"Robot {finding['name']}{board}, {finding['check']}: {finding['text']}.")
    if len(findings) > _MOST_SHOWN:
        print(f"And {len(findings) - _MOST_SHOWN:,} more findings, which --json lists.")
    faulty = len({finding["robot"] for finding in findings})
    print(
        f"{faulty or 'None'} of {result['robots']:,} robots at fault, with a {ERROR_RATE:.0%} "
        f"chance of any false alarm. Checked: {', '.join(result['checks'])}."
    )
    if speed := result["least_noticed_speed"]:
        print(f"A run of this length could detect a clock {speed:.2g} times too fast.\n")
    rows = [
        [name, f"{e['value']:.3g}", "{:.3g} to {:.3g}".format(*e["interval"]), f"{e['declared']:g}"]
        for name, e in result["estimates"].items()
    ]
    print_table(["", "Estimate", "95% interval", "Declared"], rows)
    return int(bool(findings))


def export(
    run: RunFolder,
    format: Literal["csv", "parquet", "gif"] = "csv",
    out: Annotated[Path | None, Option(metavar="DIR", help="default: export/ in the run")] = None,
) -> None:
    """Write a run's turns and series as tables, or as an animation."""
    from swarmrig.engines.descriptor import ENGINES

    result = swarmrig.load(run)
    for path in result.export(format, out):
        print(path)
    if not ENGINES[result.summary["engine"]].keeps_turns:
        print("The kernel records no turns. The virtual and mqtt engines do.")
    if not result.summary["complete"]:
        print("The run is unfinished: this is what it has recorded so far.")


def compare(
    runs: Annotated[list[Path], Argument(metavar="RUN", help="the runs' folders")],
    out: Annotated[Path, Option(metavar="FILE")] = Path("comparison.html"),
) -> None:
    """Write one page that shows several runs side by side."""
    print(f"Comparison: {swarmrig.compare(*runs, out=out)}")
