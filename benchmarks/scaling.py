"""Times one job from the shell and from Python, on an input and on one ten times as large."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tomli_w

from benchmarks.commands import measure
from benchmarks.measure import heading, row, run, seconds

SCALES = (1, 10)


def scaling_heading(first: str) -> None:
    heading(first, "Shell", "Ten times", "Python", "Ten times")


def time_job(
    name: str, command: Callable[[int], str] | None, call: Callable[[int], object] | None = None
) -> None:
    """Each is given the scale. Python is timed with its imports done."""
    cells = [""] * 4
    if command:
        results = [measure(command(scale)) for scale in SCALES]
        cells[:2] = [f"{time:.1f} s, {memory / 1e6:,.0f} MB" for time, memory, _ in results]
    if call:
        call(1)
        cells[2:] = [f"{seconds(lambda scale=scale: call(scale)):.2f} s" for scale in SCALES]
    row(name, *cells)


def time_run(name: str, settings: Callable[[int], dict[str, Any]], report: bool = False) -> None:
    """The shell always adds the verdict and the report."""
    with TemporaryDirectory() as folder:

        def command(scale: int) -> str:
            (path := Path(folder, "experiment.toml")).write_text(tomli_w.dumps(settings(scale)))
            return f"run {path}"

        time_job(name, command, lambda x: run(**settings(x), seed=1, workers=None, report=report))
