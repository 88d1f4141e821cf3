"""Progress on standard error, and results on standard output."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from swarmrig.engines.supervisor import OnProgress, Supervisor
    from swarmrig.result import Result

_REDRAW_SECONDS = 0.2
_LOG_SECONDS = 10


@contextmanager
def progress_bar(or_log: bool = False) -> Iterator["Supervisor"]:
    """Without a terminal, as in a batch job, there is no bar. `or_log` then prints a few lines."""
    from swarmrig.engines.supervisor import Supervisor

    if not sys.stderr.isatty():
        log = _throttled(lambda text, _: print(text, file=sys.stderr), _LOG_SECONDS, _LOG_SECONDS)
        yield Supervisor(log if or_log else None)
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    # The engine's own loop redraws it, because a thread for that would take time from the robots.
    console = Console(stderr=True)
    with Progress(*columns, console=console, auto_refresh=False, transient=True) as bar:
        # A total just above 1 keeps the timer running while later steps follow a full bar.
        task = bar.add_task("", total=1.001)

        def draw(text: str, fraction: float | None) -> None:
            bar.update(task, description=text, completed=fraction, refresh=True)

        yield Supervisor(_throttled(draw, _REDRAW_SECONDS))


def _throttled(show: "OnProgress", seconds: float, first_wait: float = 0) -> "OnProgress":
    """Passes on a fraction only every so many seconds, and news that has no fraction at once."""
    due = time.monotonic() + first_wait

    def show_if_due(text: str, fraction: float | None) -> None:
        nonlocal due
        if fraction is None or time.monotonic() > due:
            show(text, fraction)
            due = time.monotonic() + seconds

    return show_if_due


def print_result(result: "Result", as_json: bool) -> None:
    from swarmrig.record.folder import FIGURE, REPORT

    if as_json:
        print(json.dumps(result.summary))
    else:
        print(f"{result}\nFigure: {result.folder / FIGURE}\nReport: {result.folder / REPORT}")


def print_table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    lines = [["-" if cell is None else str(cell) for cell in row] for row in [heading, *rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip(), flush=True)
