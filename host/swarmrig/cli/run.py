"""The subcommands that run one experiment, and show it live."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from threading import Thread
from typing import Annotated, TextIO

from typer import Option

from swarmrig.cli import options
from swarmrig.cli.terminal import print_result, progress_bar
from swarmrig.errors import InputError, RunError


def run(
    file: options.ExperimentFile = None,
    engine: options.Engine = None,
    seed: options.Seed = None,
    replicates: options.Replicates = None,
    workers: options.Workers = None,
    settings: options.Settings = (),
    broker: options.Broker = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="default: a new one in runs/")] = None,
    watch: Annotated[bool, Option("--watch", help="show the run live in a browser")] = False,
    port: options.ViewPort = 0,
    no_browser: options.NoBrowser = False,
    as_json: options.Json = False,
) -> None:
    """Run an experiment; with no file, Figure 1 of the paper."""
    from swarmrig.api import Interrupted, run_supervised
    from swarmrig.record.folder import refuse_if_taken

    overrides = options.overrides_of(settings, engine=engine, seed=seed, replicates=replicates)
    with ExitStack() as stack:
        if watch:
            # The view starts first, so that starting it takes no time from the robots.
            # It must be told the folder, which therefore gets its name here.
            name = file.stem if file else "run"
            out = out or Path("runs", f"{name}-{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}")
            refuse_if_taken(out)
            # The view outlasts the run only at a terminal, since a script must not be kept waiting.
            stack.enter_context(live_view(out, port, no_browser, sys.stderr, sys.stderr.isatty()))
        elif port or no_browser:
            raise InputError("--port and --no-browser are for the live view. Add --watch.")
        try:
            with progress_bar() as supervisor:
                result = run_supervised(file, overrides, supervisor, out, broker, workers)
        except Interrupted as interruption:
            print_result(interruption.result, as_json)
            raise
        print_result(result, as_json)


def watch(
    run: options.RunFolder, port: options.ViewPort = 0, no_browser: options.NoBrowser = False
) -> None:
    """Show a run in a browser, live or played back."""
    from swarmrig.record.folder import open_folder

    with live_view(open_folder(run).path, port, no_browser, sys.stdout, stays=True):
        pass


@contextmanager
def live_view(run: Path, port: int, no_browser: bool, out: TextIO, stays: bool) -> Iterator[None]:
    """Serves the view during the block. If it `stays`, it then goes on until Ctrl-C."""
    import webbrowser

    from swarmrig.engines.supervisor import Supervisor
    from swarmrig.views.live.launching import watching

    with watching(run, port) as view:
        print(f"Live view: {view.url}", file=out, flush=True)
        if out.isatty() and not no_browser:
            # Some browsers do not return until they are closed.
            Thread(target=webbrowser.open, args=[view.url], daemon=True).start()
        yield
        if stays:
            supervisor = Supervisor()
            with supervisor.catching_signals():
                print("Ctrl-C ends the live view.", file=sys.stderr, flush=True)
                while not supervisor.stopping:
                    if (status := view.process.poll()) is not None:
                        raise RunError(f"the live view stopped, with status {status}.")
                    time.sleep(0.1)
