import os
import sys
from argparse import Namespace
from datetime import datetime
from pathlib import Path
from typing import Any

from swarmrig.api import Interrupted, run_supervised
from swarmrig.cli.terminal import print_result, progress_bar
from swarmrig.cli.watch import announce, serve_until_interrupted
from swarmrig.errors import InputError
from swarmrig.experiment.loading import parse_settings
from swarmrig.record.folder import refuse_if_taken
from swarmrig.views.live.launching import watching


def main(options: Namespace) -> int:
    if not options.watch:
        if options.port or options.no_browser:
            raise InputError("--port and --no-browser are for the live view. Add --watch.")
        _run(options, options.out)
        return 0
    # The view starts first, so that starting costs the run nothing, and must be told the folder.
    name = options.file.stem if options.file else "run"
    out = options.out or Path("runs", f"{name}-{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}")
    refuse_if_taken(out)
    with watching(out, options.port) as view:
        announce(view, options, sys.stderr)
        _run(options, out)
        if sys.stderr.isatty():  # a script must not be kept waiting
            serve_until_interrupted(view)
    return 0


def overrides_of(options: Namespace) -> dict[str, Any]:
    flags = {key: getattr(options, key) for key in ("engine", "seed", "replicates")}
    overrides = parse_settings(options.set)
    return overrides | {key: value for key, value in flags.items() if value is not None}


def _run(options: Namespace, out: Path | None) -> None:
    overrides = overrides_of(options)
    try:
        with progress_bar() as supervisor:
            result = run_supervised(
                options.file, overrides, supervisor, out, options.broker, options.workers
            )
    except Interrupted as interruption:
        print_result(interruption.result, options.json)
        raise
    print_result(result, options.json)
