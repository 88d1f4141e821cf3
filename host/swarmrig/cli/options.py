"""The options that several subcommands share, and the checks that typer does not make."""

from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand, TyperOption

from swarmrig.errors import InputError

BROKERS = "mqtt[s]://[USER@]HOST[:PORT], mosquitto or embedded"

RunFolder = Annotated[Path, Argument(metavar="RUN", help="a run's folder")]
ExperimentFile = Annotated[Path | None, Argument(metavar="FILE", help="an experiment, in TOML")]
Settings = Annotated[
    tuple[str, ...],
    Option("--set", metavar="KEY=VALUE", help="set any key of the file, such as topology.n=500"),
]
Engine = Annotated[str | None, Option(metavar="E", help="mqtt, virtual or kernel")]
Seed = Annotated[int | None, Option(metavar="S")]
Replicates = Annotated[int | None, Option(metavar="R")]
Workers = Annotated[int | None, Option(metavar="W", help="default: all cores")]
Broker = Annotated[str | None, Option(metavar="URL", help=f"{BROKERS} (default: a private one)")]
Json = Annotated[bool, Option("--json", help="print the result alone, as JSON")]
ViewPort = Annotated[int, Option(metavar="N", help="of the live view; 0 takes any free one")]
NoBrowser = Annotated[bool, Option("--no-browser", help="only print the view's address")]
Host = Annotated[
    str | None, Option(metavar="HOST[:PORT]", help="this machine as the boards reach it, or auto")
]
Tls = Annotated[bool | None, Option(help="encrypt (default: unless on loopback); it is remembered")]


class StrictCommand(TyperCommand):
    """Typer alone would take `flash --wifi --dry-run` for a network's name, and really flash."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = [option for option in self.params if isinstance(option, TyperOption)]
        need_values = {flag for option in options if not option.is_flag for flag in option.opts}
        for flag, value in pairwise(args):
            if flag in need_values and value.startswith(("--", "-h")) and " " not in value:
                ctx.fail(f"Option {flag!r} requires an argument.")
        return super().parse_args(ctx, args)


def at_most_one(**flags: object) -> None:
    given = [name for name, value in flags.items() if value is not None and value is not False]
    if len(given) > 1:
        raise InputError(f"give --{given[0]} or --{given[1]}, not both.".replace("_", "-"))


def overrides_of(settings: tuple[str, ...], **flags: object) -> dict[str, Any]:
    """What the command line changes in the experiment. A key's own flag wins over --set."""
    from swarmrig.experiment.loading import parse_settings

    given = {key: value for key, value in flags.items() if value is not None}
    return parse_settings(settings) | given
