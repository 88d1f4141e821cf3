"""Whole commands from the shell: wall time, and the peak memory of all their processes together."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from tempfile import TemporaryDirectory, TemporaryFile

import psutil

from benchmarks.measure import heading, row

_MILLION = "--set topology.kind=random-regular --set topology.n=1e6 --set topology.degree=8"
COMMANDS = {
    "`--help`": "--help",
    "Figure 1, kernel": "run --engine kernel",
    "Figure 1, virtual": "run --engine virtual",
    "Figure 1, embedded broker": "run --broker embedded",
    "Figure 1, 200 MicroPython processes": "run --broker mosquitto --set robots.micropython=200",
    "1,000 robots, embedded broker": "run --broker embedded --set topology.n=1000",
    "5,000 robots, Mosquitto": "run --broker mosquitto --set topology.n=5000",
    "10^6 robots of degree 8, kernel": f"run --engine kernel {_MILLION}",
}


def main() -> None:
    measure("run --engine kernel")  # compiles the rule
    heading("Command", "Seconds", "MB", "Pace", "Missed wakes", "Log gaps", "Verdict")
    for name, command in COMMANDS.items():
        seconds, memory, printed = measure(command)
        cells = [""] * 4
        if printed.startswith("{") and (summary := json.loads(printed))["engine"] == "mqtt":
            missed = f"{summary['missed'] / summary['turns']:.1%}"
            cells = [f"{summary['pace']:.2g}", missed, summary["log_gaps"], summary["verdict"]]
        row(name, f"{seconds:.2f}", f"{memory / 1e6:.0f}", *cells)


def measure(command: str) -> tuple[float, int, str]:
    arguments = command.split() + ["--json", "--seed", "1"] * command.startswith("run")
    with TemporaryDirectory() as folder, TemporaryFile("w+") as output:
        began, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [sys.executable, "-m", "swarmrig", *arguments], cwd=folder, stdout=output
        )
        while process.poll() is None:
            family = []
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.02 * max(len(family), 1))
        if process.returncode and not command.startswith("audit"):  # a finding is no failure here
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return time.perf_counter() - began, peak, output.read()
