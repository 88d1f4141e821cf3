"""Progress on standard error, and results on standard output."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from swarmrig.engines.supervisor import Supervisor
    from swarmrig.result import Result

_REDRAW_SECONDS = 0.2


@contextmanager
def progress_bar() -> Iterator["Supervisor"]:
    from swarmrig.engines.supervisor import Supervisor

    if not sys.stderr.isatty():
        yield Supervisor()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    # The engine's own loop redraws it, because a thread for that would take time from the robots.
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
