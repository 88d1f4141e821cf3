import json
import re
import signal
import socket
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

from support.platforms import needs_posix
from support.running import SWARMRIG, run, wait_until
from swarmrig.cli import main


@contextmanager
def started(*arguments):
    with psutil.Popen([*SWARMRIG, *arguments], stdout=PIPE, stderr=PIPE, text=True) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def address(stream):
    return re.fullmatch(r"Live view: (\S+)\n", stream.readline())[1]


def ask(url):
    with build_opener(ProxyHandler({})).open(url, timeout=60) as response:
        return json.load(response)


@needs_posix
def test_a_watched_run_has_a_low_priority_server_that_cannot_outlive_it():
    endless = ["--set", "stop_at_consensus=false", "--set", "pace=0.1", "--set", "topology.n=4"]
    with started("run", "--watch", "--broker", "embedded", *endless) as process:
        url = address(process.stderr)
        [server] = [
            child for child in process.children() if "swarmrig.support.workers" in child.cmdline()
        ]
        assert server.nice() == 19
        assert wait_until(lambda: ask(url + "setting"))["engine"] == "mqtt"
    wait_until(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE)


@pytest.mark.long
def test_in_a_script_a_watched_run_ends_by_itself_with_the_same_result(capsys):
    assert main(["run", "--watch", "--engine", "virtual", "--seed", "1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["shares"] == run("virtual").summary["shares"]


@pytest.mark.long
@needs_posix
def test_watch_serves_until_ctrl_c_and_changes_nothing():
    folder = run("virtual", topology={"n": 4}).folder
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    with started("watch", folder) as process:
        assert ask(address(process.stdout) + "news?replicate=0&first=0")["finished"]
        assert "Ctrl-C" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert before == {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_a_taken_port_or_a_wrong_folder_is_one_message(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["run", "--watch", "--port", str(taken.getsockname()[1])]) == 2
    assert main(["watch", "."]) == 2 and not Path("runs").exists()
    port, folder = capsys.readouterr().err.splitlines()
    assert "Choose another" in port and "not a run's folder" in folder
