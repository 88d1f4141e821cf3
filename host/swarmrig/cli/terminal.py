"""Progress on standard error, and results on standard output."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from swarmrig.api import Result
from swarmrig.engines.supervisor import Supervisor
from swarmrig.record.folder import FIGURE, REPORT

_REDRAW_SECONDS = 0.2


@contextmanager
def progress_bar() -> Iterator[Supervisor]:
    if not sys.stderr.isatty():
        yield Supervisor()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    # Redrawn by the engine's own loop: another thread would take its turn at the robots' expense.
    with Progress(
        *columns, console=Console(stderr=True), auto_refresh=False, transient=True
    ) as bar:
        task, drawn = bar.add_task("", total=1.001), 0.0

        def show(text: str, fraction: float | None) -> None:
            nonlocal drawn
            if fraction is None or time.monotonic() - drawn > _REDRAW_SECONDS:
                bar.update(task, description=text, completed=fraction, refresh=True)
                drawn = time.monotonic()

        yield Supervisor(show)


def print_result(result: Result, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result.summary))
    else:
        print(f"{result}\nFigure: {result.folder / FIGURE}\nReport: {result.folder / REPORT}")
