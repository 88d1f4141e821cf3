"""Every command and option."""

from argparse import ArgumentParser
from pathlib import Path

_BROKER = "mqtt://[USER@]HOST[:PORT], mosquitto or embedded"


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="swarmrig",
        description="Robots find the best of K options by gossip. Start with `swarmrig run`.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str) -> ArgumentParser:
        return commands.add_parser(name, help=text, description=text[0].upper() + text[1:] + ".")

    run = command("run", "run an experiment; with no file, Figure 1 of the paper")
    run.add_argument("file", nargs="?", type=Path, metavar="FILE")
    run.add_argument("--engine", metavar="E", help="mqtt, virtual or kernel")
    run.add_argument("--seed", type=int, metavar="S")
    run.add_argument("--replicates", type=int, metavar="R")
    _add_workers(run)
    _add_settings(run, "set any key of the file, such as topology.n=500")
    run.add_argument("--broker", metavar="URL", help=f"{_BROKER} (default: a private one)")
    run.add_argument("--out", type=Path, metavar="DIR", help="default: a new folder in runs/")
    _add_json(run)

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

    doctor = command("doctor", "look for problems with this machine's set-up")
    doctor.add_argument("--broker", metavar="URL", help="try this broker too")
    return parser


def _add_workers(parser: ArgumentParser) -> None:
    parser.add_argument("--workers", type=int, metavar="W", help="default: all cores")


def _add_settings(parser: ArgumentParser, text: str) -> None:
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=text)


def _add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the summary alone, as JSON")
