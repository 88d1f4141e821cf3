"""Running swarmrig as its users do."""

import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import psutil

import swarmrig
from swarmrig.engines.planning import plan_run
from swarmrig.experiment.loading import load_experiment
from swarmrig.lab.interpreter import micropython_command
from swarmrig.record.turns import read_rows

ROOT = Path(__file__).parents[2]
SWARMRIG = [sys.executable, "-m", "swarmrig"]
ENDLESS = {"arms": {"p": [0.8, 0.8]}, "stop_at_consensus": False}


def run(engine, **settings):
    """Seeded, and without the verdict, the figure or further workers unless they are asked for."""
    return swarmrig.run(**{"engine": engine, "seed": 1, "report": False, "workers": 1, **settings})


def plan_of(**settings):
    return plan_run(load_experiment({"seed": 1, **settings}))


def rows_of(folder):
    return np.concatenate(list(read_rows(Path(folder) / "turns.arrows")))


def write(name, text):
    Path(name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return name


def on_micropython(program, bundle, code, heap="128K"):
    arguments, environment = micropython_command(program, bundle, textwrap.dedent(code), heap)
    done = subprocess.run(arguments, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def have_ended(processes):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(has_ended, processes))
