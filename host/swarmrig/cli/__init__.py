"""The `swarmrig` command. Each subcommand is a function, which may return an exit status.

Typer reads a subcommand's options from the function's signature, and its help from the docstring.
So that help comes at once, these modules import the rest of swarmrig only inside their functions.
"""

import gc
import os
import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

import swarmrig
from swarmrig.cli import check, doctor, flash, init, lab, run, stored_runs, sweep, theory
from swarmrig.cli.options import StrictCommand
from swarmrig.errors import SwarmrigError, for_the_shell

COMMANDS: list[Callable[..., int | None]] = [
    *(run.run, sweep.sweep, run.watch, init.init, check.check),
    *(stored_runs.report, stored_runs.replay, stored_runs.audit),
    *(stored_runs.export, stored_runs.compare),
    *(theory.theory, theory.reproduce, theory.cascade),
    *(flash.flash, lab.boards, lab.broker, lab.robots, doctor.doctor),
]
INTERRUPTED = 130


def program() -> int:
    """`main`, for a process that does nothing else."""
    # Searching the libraries' many objects for garbage would take a sixth of a short command.
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    """Carries out a command line, and returns its exit status."""
    # Nothing here multiplies large matrices, and idle BLAS threads spin on the robots' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        status = _invoke(list(sys.argv[1:] if arguments is None else arguments))
        print(end="", flush=True)
        return status
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except typer.TyperException as error:
        print(f"swarmrig: {error.format_message()}\nFor help, add --help.", file=sys.stderr)
        return error.exit_code
    except (SwarmrigError, OSError, MemoryError) as error:
        print(f"swarmrig: {for_the_shell(error) or 'out of memory.'}", file=sys.stderr)
        return getattr(error, "exit_status", 1)
    except KeyboardInterrupt:
        print("swarmrig: interrupted.", file=sys.stderr)
        return INTERRUPTED


def _invoke(arguments: list[str]) -> int:
    # Help is plain text, because loading rich to draw it would take longer than all the rest.
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    # Reading signatures takes time, so all are read only to list the commands or to suggest one.
    named = [function for function in COMMANDS if function.__name__ in arguments[:1]]
    for function in named or COMMANDS:
        app.command(cls=StrictCommand, short_help=function.__doc__)(function)
    name = "swarmrig"
    if named:  # An app of one command is that command, and does not expect its name.
        name += f" {arguments.pop(0)}"
    else:
        app.callback()(_swarmrig)
    command = typer.main.get_command(app)
    # Calling the app itself would hide Ctrl-C and a broken pipe from `main`.
    try:
        with command.make_context(name, arguments, help_option_names=["-h", "--help"]) as context:
            return int(command.invoke(context) or 0)
    except typer.Exit as finished:
        return finished.exit_code


def _print_version(is_asked_for: bool) -> None:
    if is_asked_for:
        print(f"swarmrig {swarmrig.__version__}")
        raise typer.Exit


_VERSION = typer.Option(
    "--version", callback=_print_version, is_eager=True, help="Show it and exit."
)


def _swarmrig(version: Annotated[bool, _VERSION] = False) -> None:
    """Robots find the best of K options by gossip. Start with `swarmrig run`."""
