"""Faults of the machine during a run over MQTT. It recovers, or stops with the cause."""

import re
import signal
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import swarmrig
from support.brokers import OwnBroker
from support.limits import limit
from support.running import ENDLESS, SWARMRIG, run, wait_until
from swarmrig import RunError
from swarmrig.engines.mqtt.host import HostLink
from swarmrig.record.rows import END
from swarmrig_protocol.messages import BEAT, OVER, TURN

MIXED = {"topology": {"n": 20}, "horizon": 30, "pace": 5, "robots": {"micropython": 4}, **ENDLESS}


def once(action, at=0.1):
    done = []

    def progress(text, fraction):
        if (fraction or 0) > at and not done:
            done.append(action())

    return progress


def child(program):
    return next(
        c for c in psutil.Process().children(recursive=True) if program in " ".join(c.cmdline())
    )


def assert_recovered(result):
    rows = result.turns()
    assert result.summary["log_gaps"] == 0 and (rows["event"] == END).sum() == 20
    assert len(np.unique(rows["robot"][(rows["event"] == TURN) & (rows["time"] > 20)])) == 20


def in_turn(*callbacks):
    return lambda *progress: [callback(*progress) for callback in callbacks]


@pytest.mark.long
def test_the_broker_is_killed_and_restarted_with_reports_in_it(micropython, broker_name):
    with OwnBroker(broker_name) as broker:
        outage = in_turn(once(broker.swallow, 0.05), once(broker.restart, 0.13))
        settings = MIXED | {"horizon": 50, "broker": str(broker.address)}
        assert_recovered(run("mqtt", **settings, progress=outage))
    assert broker.restarts == 1


@pytest.mark.long
def test_faults_that_fall_in_an_outage_still_strike():
    faults = [{"at": 4, "crash": [3], "reboot": [4]}]
    with OwnBroker("embedded") as broker:
        outage = in_turn(once(broker.kill, 0.01), once(broker.restart, 0.1))
        settings = MIXED | {"robots": {}, "horizon": 60, "broker": str(broker.address)}
        result = run("mqtt", **settings, faults=faults, progress=outage)
    rows = result.turns()
    assert result.summary["reboots"] == 1 and rows["time"][rows["robot"] == 3].max() < 50


@pytest.mark.long
def test_an_outage_between_replicates_is_not_held_against_the_robots(monkeypatch):
    limit(monkeypatch, near_join=2_000_000)
    with OwnBroker("embedded") as broker:

        def vanish_while_they_join(text, fraction):
            if "replicate 2 of 2, waiting" in text and not broker.restarts:
                broker.kill()
                threading.Timer(3, broker.restart).start()
                broker.restarts += 1

        settings = MIXED | {"robots": {}, "horizon": 1, "broker": str(broker.address)}
        result = run("mqtt", **settings, replicates=2, progress=vanish_while_they_join)
    assert result.summary["complete"] and broker.restarts == 2


def test_robots_that_missed_the_end_of_a_replicate_join_the_next(micropython, monkeypatch):
    to_all = HostLink.to_all

    def lose_the_last_beat(host, beat):
        if BEAT.unpack(beat)[3] != OVER:
            to_all(host, beat)

    limit(monkeypatch, missed_beats=500)
    monkeypatch.setattr(HostLink, "to_all", lose_the_last_beat)
    summary = run("mqtt", **MIXED | {"horizon": 1}, replicates=3).summary
    assert summary["complete"] and summary["log_gaps"] == 0


@pytest.mark.long
@pytest.mark.parametrize("pause_at", [0.1, 0.15], ids=["while online", "while offline"])
def test_a_host_that_was_paused_does_not_blame_the_broker(pause_at, monkeypatch):
    limit(monkeypatch, outage=3_000_000)
    with OwnBroker("embedded") as broker:
        back = once(lambda: (broker.restart(), time.sleep(3.5)), pause_at)
        pause = in_turn(once(broker.kill), back)
        settings = MIXED | {"robots": {}, "horizon": 40, "broker": str(broker.address)}
        assert run("mqtt", **settings, progress=pause).summary["complete"]


@pytest.mark.long
def test_ctrl_c_in_an_outage_does_not_wait_for_the_broker(monkeypatch):
    limit(monkeypatch, drain=1_000_000)
    with OwnBroker("embedded") as broker, pytest.raises(swarmrig.Interrupted):
        stop = in_turn(once(broker.kill), once(lambda: signal.raise_signal(signal.SIGINT), 0.2))
        run("mqtt", **MIXED | {"robots": {}}, broker=str(broker.address), progress=stop)


@pytest.mark.long
def test_a_crash_right_after_a_reboot_is_not_forgotten():
    faults = [{"at": 1, "reboot": [3]}, {"at": 1, "crash": [3]}]
    rows = run("mqtt", **MIXED | {"robots": {}, "horizon": 40}, faults=faults).turns()
    assert END not in rows["event"][rows["robot"] == 3]


@pytest.mark.long
def test_the_runs_own_broker_dies(broker_name):
    program = "mosquitto.conf" if broker_name == "mosquitto" else "broker.json"
    with pytest.raises(RunError, match=f"the {broker_name} broker has stopped(.|\n)*record so far"):
        run(
            "mqtt",
            **MIXED | {"robots": {}},
            broker=broker_name,
            out="run",
            progress=once(lambda: child(program).kill()),
        )
    assert swarmrig.load("run").summary["turns"] > 0


@pytest.mark.long
def test_a_robot_freezes_for_a_while(micropython, broker_name):
    freezing, thawing = (
        once(lambda: child("run_process").suspend()),
        once(lambda: [c.resume() for c in psutil.Process().children(True)], 0.4),
    )
    result = run("mqtt", **MIXED, broker=broker_name, progress=in_turn(freezing, thawing))
    assert_recovered(result)
    assert result.summary["timeouts"] + result.summary["missed"] > 0


@pytest.mark.long
def test_a_robots_process_is_killed(micropython, broker_name, monkeypatch):
    limit(monkeypatch, drain=2_000_000)
    result = run(
        "mqtt",
        **MIXED | {"horizon": 10},
        faults=[{"at": 1, "reboot": [1]}],  # which excuses no other trouble
        broker=broker_name,
        progress=once(lambda: child("run_process").kill()),
    )
    assert result.summary["verdict"] == "distorted"
    assert "no last report came from robot" in result.summary["verdict_sentence"]


@pytest.mark.long
def test_the_host_stalls(micropython, broker_name):
    result = run("mqtt", **MIXED, broker=broker_name, progress=once(lambda: time.sleep(2.5)))
    assert_recovered(result)
    assert result.summary["missed"] > 60 and result.summary["verdict"] == "distorted"


def run_limited(kind, value, *arguments):
    resource = pytest.importorskip("resource", reason="needs POSIX: its limits on a process")

    def restrict():
        resource.setrlimit(getattr(resource, kind), (value, value))

    done = subprocess.run(
        [*SWARMRIG, "run", "--out=run", *arguments],
        preexec_fn=restrict,
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr
    return done


@pytest.mark.long
def test_the_disk_fills(broker_name):
    """A limit on the size of files makes writes fail as a full disk does."""
    endless = ["--set=stop_at_consensus=false", "--set=horizon=500"]
    done = run_limited("RLIMIT_FSIZE", 120_000, "--broker", broker_name, *endless, "--set=pace=10")
    assert (
        done.returncode == 1 and "File too large" in done.stderr and "record so far" in done.stderr
    )
    summary = swarmrig.load("run").summary
    # On a busy machine the broker falls behind, and the rows that fill the disk are time-outs.
    assert summary["turns"] + summary["timeouts"] > 1000 and not summary["complete"]


@pytest.mark.long
def test_too_few_open_files_are_refused_at_once(micropython, broker_name):
    done = run_limited("RLIMIT_NOFILE", 40, "--broker", broker_name, "--set=robots.micropython=60")
    assert done.returncode == 1 and "ulimit -n" in done.stderr and not Path("run").exists()


@pytest.mark.long
@pytest.mark.parametrize(
    "settings, key",
    [
        (["topology.n=2e7"], "topology.n"),
        (["topology.n=1e7", "topology.kind=random-regular", "topology.degree=100"], "topology"),
        (["topology.n=1e6", "topology.kind=erdos-renyi", "topology.p=0.5"], "topology"),
        (["topology.n=1e6", "topology.kind=geometric", "topology.radius=0.5"], "topology"),
        (["topology.n=1e6", "topology.kind=cliques", "topology.size=1e5"], "topology"),
        (["sample_every=1e-9"], "sample_every"),
        (["rule.name=voter", "arms.count=1e9"], "arms.count"),
        (["topology.n=1e7", "rule.name=ucb", f"arms.p={[0.5] * 255}"], "topology"),
        (["topology.file=huge.csv"], "huge.csv"),
    ],
)
def test_input_past_a_limit_is_refused_before_it_is_allocated(settings, key):
    with open("huge.csv", "wb") as file:
        file.truncate(3 << 30)
    arguments = ["--engine=kernel", *(f"--set={setting}" for setting in settings)]
    done = run_limited("RLIMIT_DATA", 900 << 20, *arguments)
    assert done.returncode == 2 and key in done.stderr and re.search("limit|less than", done.stderr)


@pytest.mark.long
def test_a_kernel_run_that_is_killed_in_its_first_replicate_keeps_its_samples():
    settings = ["stop_at_consensus=false", "horizon=1e8", "topology.n=1e4"]
    arguments = ["run", "--engine=kernel", "--out=run", *(f"--set={s}" for s in settings)]
    with subprocess.Popen([*SWARMRIG, *arguments]) as host:
        try:
            wait_until(Path("run/tally.npz").exists, 120)
        finally:
            host.kill()
    summary = swarmrig.load("run").summary
    assert not summary["complete"] and summary["times"][-1] > 1 and summary["shares"][-1][1] > 0


@pytest.mark.long
def test_after_the_host_is_killed_its_robots_serve_the_next_run(broker_name):
    with OwnBroker(broker_name) as broker:
        url = f"--broker={broker.address}"
        settings = [
            "robots.remote=10",
            "topology.n=10",
            "stop_at_consensus=false",
            "horizon=1e3",
            "pace=10",
        ]
        guests = subprocess.Popen(
            [*SWARMRIG, "robots", url, "--count=10"], stdout=subprocess.DEVNULL
        )
        host = subprocess.Popen(
            [
                *SWARMRIG,
                "run",
                url,
                "--out=run",
                "--set=sample_every=0.5",
                *(f"--set={s}" for s in settings),
            ]
        )
        try:
            turns = Path("run/turns.arrows")
            wait_until(lambda: turns.exists() and turns.stat().st_size > 20_000)
            host.kill()
            assert swarmrig.load("run").summary["turns"] > 50
            again = run(
                "mqtt",
                broker=str(broker.address),
                topology={"n": 10},
                robots={"remote": 10},
                horizon=5,
            )
        finally:
            for process in (guests, host):
                process.kill()
                process.wait()
    assert again.summary["complete"] and again.summary["turns"] > 10
