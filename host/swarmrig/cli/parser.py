"""Every command and option."""

from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Callable
from pathlib import Path

_BROKER = "mqtt[s]://[USER@]HOST[:PORT], mosquitto or embedded"


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="swarmrig",
        description="Robots find the best of K options by gossip. Start with `swarmrig run`.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str) -> ArgumentParser:
        # No abbreviations: --wifi-password SECRET would be taken for a file, and be echoed.
        sentence = text[0].upper() + text[1:] + "."
        return commands.add_parser(name, help=text, description=sentence, allow_abbrev=False)

    run = command("run", "run an experiment; with no file, Figure 1 of the paper")
    _add_experiment(run, "default: a new folder in runs/")
    run.add_argument("--watch", action="store_true", help="show the run live in a browser")
    _add_view(run)
    _add_json(run)

    sweep = command(
        "sweep",
        "run a grid of experiments into one table, with plots; FILE may be a sweep's folder",
    )
    sweep.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="KEY=A,B,C",
        help="a key and its values, or KEY=START:STOP:STEP; repeat it for a grid",
    )
    _add_experiment(sweep, "an earlier sweep there is resumed (default: a folder in runs/)")
    sweep.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    sweep.add_argument("--json", action="store_true", help="print the table alone, as JSON")

    watch = command("watch", "show a run in a browser, live or played back")
    watch.add_argument("run", type=Path, metavar="RUN")
    _add_view(watch)

    init = command("init", "write a commented experiment or rule to start from")
    init.add_argument("example", nargs="?", default="experiment", metavar="EXAMPLE")
    init.add_argument("--list", action="store_true", help="list the examples")
    init.add_argument("--out", type=Path, default=Path(), metavar="DIR")

    report = command("report", "write the summary, figure and report of a run, finished or not")
    report.add_argument("run", type=Path, metavar="RUN")
    _add_json(report)

    replay = command("replay", "run a virtual run again and confirm that its record is the same")
    replay.add_argument("run", type=Path, metavar="RUN")
    _add_workers(replay)

    check = command("check", "try a rule on CPython, MicroPython and the kernel, and compare them")
    check.add_argument("rule", type=Path, metavar="RULE.py")
    check.add_argument("--options", type=int, default=3, metavar="K", help="default: 3")
    _add_settings(check, "set a parameter of the rule, such as mu=0.5")

    audit = command("audit", "name the robots whose record does not fit the rule")
    audit.add_argument("run", type=Path, metavar="RUN")
    _add_json(audit)

    export = command("export", "write a run's turns and series as tables, or as an animation")
    export.add_argument("run", type=Path, metavar="RUN")
    export.add_argument("--format", choices=["csv", "parquet", "gif"], default="csv")
    export.add_argument("--out", type=Path, metavar="DIR", help="default: export/ in the run")

    compare = command("compare", "write one page that shows several runs side by side")
    compare.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    compare.add_argument("--out", type=Path, default=Path("comparison.html"), metavar="FILE")

    _add_theory_commands(command)
    _add_fleet_commands(command)

    doctor = command("doctor", "look for problems with this machine's set-up")
    doctor.add_argument("--broker", metavar="URL", help="try this broker too")
    return parser


def _add_theory_commands(command: Callable[[str, str], ArgumentParser]) -> None:
    theory = command("theory", "say what the theory predicts for an experiment")
    theory.add_argument("file", nargs="?", type=Path, metavar="FILE")
    _add_settings(theory, "set any key of the file, such as topology.n=500")
    theory.add_argument(
        "--sure",
        type=float,
        metavar="CHANCE",
        help="also search for how many robots, and how long, give the best option this surely",
    )
    _add_json(theory)

    reproduce = command("reproduce", "check the sources' results, claim by claim, in one report")
    reproduce.add_argument("--out", type=Path, default=Path("reproduction.html"), metavar="FILE")
    _add_workers(reproduce)

    cascade = command("cascade", "simulate agents who act in turn on a signal and on what they see")
    cascade.add_argument("--accuracy", type=float, default=0.7, metavar="Q", help="default: 0.7")
    cascade.add_argument("--agents", type=int, default=50, metavar="N", help="default: 50")
    cascade.add_argument("--view", type=int, metavar="V", help="see only the last V (default: all)")
    cascade.add_argument("--seed", type=int, default=1, metavar="S")
    _add_json(cascade)


def _add_fleet_commands(command: Callable[[str, str], ArgumentParser]) -> None:
    flash = command("flash", "make robots of ESP32 boards, all at once")
    flash.add_argument("ports", nargs="*", metavar="PORT", help="default: every board on USB")
    flash.add_argument("--wifi", metavar="NAME", help="the network; it is remembered")
    flash.add_argument(
        "--wifi-password-file",
        type=Path,
        metavar="FILE",
        help="default: $SWARMRIG_WIFI_PASSWORD, or a prompt",
    )
    _add_listener(flash)
    flash.add_argument("--broker", metavar="URL", help="your own broker, until --host is given")
    flash.add_argument(
        "--image",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="MicroPython for one kind of chip (default: the official image, downloaded)",
    )
    rule, body, watchdog = (flash.add_mutually_exclusive_group() for _ in range(3))
    rule.add_argument("--rule", type=Path, metavar="FILE", help="your own rule; it is kept")
    rule.add_argument("--no-rule", action="store_true", help="remove the rule")
    body.add_argument("--body", type=Path, metavar="FILE", help="see `swarmrig init body`")
    body.add_argument("--no-body", action="store_true", help="remove the body")
    watchdog.add_argument(
        "--watchdog",
        type=int,
        metavar="SECONDS",
        help="reset a robot that hangs (default: as it is, or 10 for a body with `act`)",
    )
    watchdog.add_argument(
        "--no-watchdog", action="store_const", const=0, dest="watchdog", help="remove the watchdog"
    )
    flash.add_argument("--erase", action="store_true", help="install MicroPython in any case")
    flash.add_argument("--yes", action="store_true", help="erase without asking")
    flash.add_argument("--dry-run", action="store_true", help="only say what would be done")

    boards = command("boards", "list the boards on USB and on the broker")
    boards.add_argument("--broker", metavar="URL", help=f"{_BROKER} (default: the lab's)")
    boards.add_argument("--wait", type=float, default=8, metavar="SECONDS", help="default: 8")
    action = boards.add_mutually_exclusive_group()
    action.add_argument("--blink", metavar="ID", help="blink this board, to find it")
    action.add_argument("--stop", action="store_true", help="halt every board's body")
    action.add_argument("--forget", metavar="ID", help="take away this board's login")
    action.add_argument("--virtual", type=int, metavar="N", help="offer N virtual boards")
    action.add_argument("--json", action="store_true", help="print the list as JSON")

    broker = command("broker", "keep the lab's broker running, for boards and remote robots")
    broker.add_argument("kind", nargs="?", choices=["mosquitto", "embedded"])
    _add_listener(broker)

    robots = command("robots", "offer emulated robots to runs on another machine")
    robots.add_argument("--broker", required=True, metavar="URL")
    robots.add_argument("--count", type=int, default=100, metavar="N", help="default: 100")
    robots.add_argument("--rule", type=Path, metavar="FILE", help="your own rule")


def _add_experiment(parser: ArgumentParser, out: str) -> None:
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE")
    parser.add_argument("--engine", metavar="E", help="mqtt, virtual or kernel")
    parser.add_argument("--seed", type=int, metavar="S")
    parser.add_argument("--replicates", type=int, metavar="R")
    _add_workers(parser)
    _add_settings(parser, "set any key of the file, such as topology.n=500")
    parser.add_argument("--broker", metavar="URL", help=f"{_BROKER} (default: a private one)")
    parser.add_argument("--out", type=Path, metavar="DIR", help=out)


def _add_view(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=0, help="of the live view (default: any free)")
    parser.add_argument("--no-browser", action="store_true", help="only print the view's address")


def _add_listener(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--host", metavar="HOST[:PORT]", help="this machine as the boards reach it, or auto"
    )
    parser.add_argument(
        "--tls",
        action=BooleanOptionalAction,
        help="encrypt (default: unless on loopback); it is remembered",
    )


def _add_workers(parser: ArgumentParser) -> None:
    parser.add_argument("--workers", type=int, metavar="W", help="default: all cores")


def _add_settings(parser: ArgumentParser, text: str) -> None:
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=text)


def _add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the summary alone, as JSON")
