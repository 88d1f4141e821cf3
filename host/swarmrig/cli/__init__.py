"""The `swarmrig` command. Each subcommand is a module, imported only when it is called."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from swarmrig.cli.parser import build_parser
from swarmrig.errors import SwarmrigError

INTERRUPTED = 130


def program() -> int:
    """`main` with a process to itself. Collecting among libraries' objects took a sixth of it."""
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    # Nothing here multiplies large matrices, and idle BLAS threads spin on the robots' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        status = int(import_module(f"swarmrig.cli.{options.command}").main(options))
        print(end="", flush=True)
        return status
    except BrokenPipeError:  # `| head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (SwarmrigError, OSError, MemoryError) as error:
        text = error.for_the_shell() if isinstance(error, SwarmrigError) else str(error)
        print(f"swarmrig: {text or 'out of memory.'}", file=sys.stderr)
        return getattr(error, "exit_status", 1)
    except KeyboardInterrupt:
        print("swarmrig: interrupted.", file=sys.stderr)
        return INTERRUPTED
