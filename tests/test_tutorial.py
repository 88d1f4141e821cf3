"""Follows docs/tutorial.md from top to bottom, as its reader does.

A block whose first line is a file's name in a comment is saved as that file. Other `sh` and
`python` blocks are run, and a `text` block is what the block before it must have printed.
"""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path

import pytest

import swarmrig
from support.running import ROOT, SWARMRIG
from swarmrig.cli import main
from swarmrig.lab.broker.local import free_port
from swarmrig.lab.interpreter import INSTALL_MICROPYTHON
from swarmrig.lab.settings import Lab

TUTORIAL = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
# On the wall clock, the outcome depends on chance and on the machine's load.
OUTCOMES = ("Consensus on", "Verdict:")


@pytest.fixture
def second_terminal(micropython, monkeypatch):
    """Starts the fake boards and returns what that printed. Nothing real is within their reach."""
    monkeypatch.setenv("SWARMRIG_WIFI_PASSWORD", "any")
    monkeypatch.setattr("serial.tools.list_ports.comports", list)
    monkeypatch.setattr("swarmrig.lab.broker.setup.lan_address", lambda: pytest.fail("no --host"))
    lab = Lab.load()
    lab.port = free_port()  # The usual port may belong to a real lab.
    lab.save()

    def start(arguments):
        process = subprocess.Popen([*SWARMRIG, *arguments], stdout=subprocess.PIPE, text=True)
        stack.enter_context(process)
        stack.callback(process.send_signal, signal.SIGINT)
        printed = ""
        while "Ctrl-C" not in printed and (line := process.stdout.readline()):
            printed += line
        return printed

    with ExitStack() as stack:
        yield start


def type_in(line, second_terminal, monkeypatch):
    match shlex.split(line):
        case ["make", target]:
            # The Python that runs the tests stands in for .venv, so nothing is installed.
            Path(".venv").symlink_to(sys.prefix)
            make = ["make", "-f", ROOT / "Makefile", "-o", ".venv/installed", target]
            # A make that runs these tests would otherwise pass its own ARGS on.
            subprocess.run(make, check=True, env=os.environ | {"MAKEFLAGS": "", "ARGS": ""})
        case [".", _]:
            if Path(sys.prefix, "pyvenv.cfg").exists():
                subprocess.run(f"{line} && swarmrig --version", shell=True, check=True)
        case ["mkdir", folder]:
            os.mkdir(folder)
        case ["cd", folder]:
            monkeypatch.chdir(folder)
        case ["swarmrig", "boards", "--virtual", count]:
            print(second_terminal(["boards", "--virtual", count]))
        case ["swarmrig", *arguments]:
            assert main(arguments) == 0, line
        case _:
            pytest.fail(f"this test cannot run {line!r}")


def assert_shown(shown, printed):
    for line in shown.splitlines():
        if " on mqtt " in printed and line.startswith(OUTCOMES):
            continue
        pattern = ".*".join(map(re.escape, line.split("...")))
        assert re.search(f"^{pattern}$", printed, re.M), f"{line!r} is not in:\n{printed}"


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_each_step_prints_what_the_tutorial_shows(second_terminal, monkeypatch, capfd):
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", TUTORIAL, re.M | re.S):
        if language == "text":
            assert_shown(code, capfd.readouterr().out)
        elif file := re.match(r"# (\w+\.\w+)\n", code):
            Path(file[1]).write_text(code, "utf-8")
        elif language == "python":
            exec(code, {})
        else:
            assert language == "sh"
            for line in code.splitlines():
                type_in(line, second_terminal, monkeypatch)
    flashed, took_part = Lab.load().boards, str(swarmrig.load("on-boards").summary["boards"])
    assert len(flashed) == 3 and all(board in took_part for board in flashed)


def test_what_the_tutorial_says_to_install_exists():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    (extra,) = re.findall(r'pip install .*?"\.\[(\w+)\]"', TUTORIAL)
    assert extra in project["optional-dependencies"]
    assert INSTALL_MICROPYTHON in TUTORIAL.replace("`", "")
