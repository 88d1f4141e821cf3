import json
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client, LocalCluster

from support.running import ENDLESS, wait_until, write
from swarmrig import InputError
from swarmrig.sweep import run_sweep

RULE = """
    PARAMETERS = {"mu": 0.2}
    LIMITS = {"mu": (0, 1)}

    async def tick(me, p, world):
        arm = 1 + world.below(p.options) if world.random() < p.mu else await world.ask()
        if arm and await world.pull(arm):
            me.opinion = arm
"""


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers, in a folder where the user's relative paths lead nowhere."""
    home = tmp_path / "elsewhere"
    home.mkdir()
    with ExitStack() as stack:

        def start(*arguments):
            shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [sys.executable, "-m", "dask", *arguments, *shared]
            process = stack.enter_context(subprocess.Popen(command, cwd=home))
            stack.callback(process.kill)
            return process

        card = home / "scheduler.json"
        start("scheduler", "--port", "0", "--scheduler-file", card)
        wait_until(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        address = json.loads(card.read_text())["address"]
        options = ["--no-nanny", "--nthreads", "2", "--local-directory", home]
        workers = [start("worker", address, *options) for _ in range(2)]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, workers


@pytest.mark.long
def test_a_cluster_that_loses_a_worker_gives_the_local_table(cluster):
    address, workers = cluster
    experiment = ENDLESS | {
        "engine": "virtual",
        "seed": 1,
        "replicates": 4,
        "rule": {"file": write("mine.py", RULE)},
    }
    nets = [write("ring.txt", "a b\nb c\nc a\n"), write("path.txt", "a b\nb c\nc d\nd e\n")]
    vary = {"rule.mu": [7, *(step / 10 for step in range(11))], "topology.file": nets}

    def kill_a_worker(text, _):
        if text.startswith("3 of"):
            workers[0].kill()

    there = run_sweep(experiment, vary, out="there", scheduler=address, progress=kill_a_worker)
    here = run_sweep(experiment, vary, out="here", workers=2)
    assert workers[0].wait(10) and len(there.failures) == 2
    assert there.table["robots"].dropna().tolist() == [3, 5] * 11
    pd.testing.assert_frame_equal(there.table, here.table, check_exact=True)
    assert Path("there/table.csv").read_bytes() == Path("here/table.csv").read_bytes()


def test_a_cluster_gives_the_local_table():
    experiment, vary = {"engine": "virtual", "seed": 1, "horizon": 2}, {"rule.mu": [0.1, 0.9]}
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with LocalCluster(n_workers=1, processes=False, scheduler_port=0, **local) as cluster:
        there = run_sweep(experiment, vary, out="there", scheduler=cluster.scheduler_address)
    here = run_sweep(experiment, vary, out="here", workers=1)
    assert len(here.table) == 2 and not here.failures
    pd.testing.assert_frame_equal(there.table, here.table, check_exact=True)


def test_an_address_that_is_none_is_refused():
    with pytest.raises(InputError, match="Write tcp://HOST:PORT"):
        run_sweep(None, {"rate": [1]}, engine="kernel", scheduler="tcp://127.0.0.1:port")
