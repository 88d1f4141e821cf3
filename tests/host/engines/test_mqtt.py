"""Real brokers and real MicroPython. Nothing here depends on how fast the machine is."""

import os
import signal
import socket
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest

import swarmrig
from support.limits import limit
from support.observer import observing
from support.running import ENDLESS, SWARMRIG, have_ended, rows_of, run, wait_until, write
from swarmrig import RunError
from swarmrig.cli import main
from swarmrig.lab.broker.local import open_broker
from swarmrig.record.rows import END
from swarmrig_protocol import messages as m

SMALL = {"topology": {"n": 20}, "horizon": 10, **ENDLESS}
LONG_RUN = ["run", "--out=run", "--set=stop_at_consensus=false", "--set=horizon=1e5"]


def assert_whole(result):
    rows = rows_of(result.folder)
    ends = rows[rows["event"] == END]
    assert result.summary["complete"] and result.summary["log_gaps"] == 0
    assert len(ends) == result.summary["robots"] * result.summary["replicates"]
    assert (ends["before"] == ends["opinion"]).all()


def test_figure_1_reaches_the_best_arm(broker_name):
    result = run("mqtt", broker=broker_name, horizon=100)
    assert_whole(result)
    assert result.summary["consensus"] == [0, 1, 0]
    assert result.summary["broker"] == broker_name and result.summary["pace"] > 0


@pytest.mark.long
def test_every_ask_answer_pull_and_reward_crosses_the_broker(broker_name):
    seen = []
    with (
        open_broker(broker_name) as broker,
        observing(broker.address, lambda _, topic, payload: seen.append((topic, payload))),
    ):
        ring = {"kind": "ring", "n": 20}
        result = run("mqtt", **SMALL | {"topology": ring}, pace=5, broker=str(broker.address))
        wait_until(lambda: any(m.BEAT.matches(p) and p[9] == m.OVER for _, p in seen[:]))
    rows, kinds = rows_of(result.folder), Counter(payload[0] for _, payload in seen)
    assert kinds[m.ASK.tag] == kinds[m.ANSWER.tag] == (rows["asked"] >= 0).sum() > 50
    assert kinds[m.PULL.tag] == kinds[m.REWARD.tag] == (rows["arm"] > 0).sum() > 0
    for topic, payload in seen:
        if m.ASK.matches(payload):
            assert (int(topic.split("/")[-1]) - m.ASK.unpack(payload)[-1]) % 20 in (1, 19)
        if m.SETUP.begins(payload):
            assert b"0.8" not in payload[m.SETUP.size :]


@pytest.mark.long
def test_two_runs_on_one_broker_do_not_disturb_each_other(broker_name):
    with open_broker(broker_name) as broker, ThreadPoolExecutor() as pool:

        def agreed_on(option):
            states = {"states": [option] * 20}
            return run("mqtt", **SMALL, pace=5, start=states, broker=str(broker.address))

        results = list(pool.map(agreed_on, (1, 2)))
    for option, result in enumerate(results, 1):
        assert_whole(result)
        assert set(rows_of(result.folder)["answer"]) == {-1, option}
        assert result.summary["dropped"]["foreign"] == 0


@pytest.mark.long
def test_junk_on_the_runs_topics_is_counted_and_harmless(mosquitto):
    def echo_junk(client, topic, payload):
        if m.ASK.matches(payload) or m.PULL.matches(payload) or m.REWARD.matches(payload):
            for junk in (b"", payload[:-1], b"\xff" * 600):
                client.publish(topic, junk)

    with open_broker("mosquitto") as broker, observing(broker.address, echo_junk):
        result = run("mqtt", **SMALL, pace=5, broker=str(broker.address))
    assert_whole(result)
    assert result.summary["dropped"]["malformed"] > 100


@pytest.mark.long
def test_replicates_follow_one_another_on_the_same_robots():
    result = run("mqtt", **SMALL, replicates=3, broker="embedded")
    assert_whole(result)
    assert set(rows_of(result.folder)["replicate"]) == {0, 1, 2}


def test_micropython_robots_gossip_with_emulated_ones(micropython, broker_name):
    result = run("mqtt", **SMALL, pace=5, robots={"micropython": 10}, broker=broker_name)
    assert_whole(result)
    rows = rows_of(result.folder)
    answered = rows[rows["answer"] >= 0]
    assert len({*zip(answered["robot"] % 2, answered["asked"] % 2, strict=True)}) == 4


@pytest.mark.long
def test_a_swarm_of_micropython_alone_runs_the_users_rule(micropython, mosquitto):
    rule = write("rule.py", "async def tick(me, p, world):\n me.opinion = await world.ask() or 3")
    settings = {"arms": {"count": 3}, "topology": {"n": 30}, "robots": {"micropython": 30}}
    result = run("mqtt", rule={"file": rule}, **settings)
    assert_whole(result)
    assert result.summary["consensus"] == [0, 0, 0, 1]


@pytest.mark.long
def test_a_pace_that_no_transport_can_keep_is_called_distorted():
    summary = run("mqtt", **ENDLESS, pace=1000, horizon=500, broker="embedded").summary
    assert summary["verdict"] == "distorted" and summary["missed"] > summary["turns"]


def test_an_unreachable_broker_is_named_and_leaves_no_folder(capsys):
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert main(["run", "--broker", f"mqtt://me:hunter2@{address}", "--out", "run"]) == 1
    message = capsys.readouterr().err
    assert f"cannot connect to the broker at mqtt://{address}" in message
    assert "hunter2" not in message and not Path("run").exists()


@pytest.mark.long
def test_a_robot_that_never_joins_is_named_with_what_it_said(micropython, monkeypatch):
    stuck = f"""
        #!/bin/sh
        [ "$SWARMRIG_ROBOT" ] && set -- -c "import time; print('stuck'); time.sleep(600)"
        exec {micropython} "$@"
    """
    Path(write("micropython", stuck)).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=os.pathsep)
    limit(monkeypatch, near_join=3_000_000)
    named = r"1 of 20 robots did not join: robot 0 \(MicroPython\).* MicroPython said: stuck"
    with pytest.raises(RunError, match=named):
        run("mqtt", **SMALL, robots={"micropython": 1})


def test_a_process_that_has_printed_nothing_is_not_quoted(micropython):
    fails_late = """
        def start(me, p):
            me.turns = 0

        async def tick(me, p, world):
            me.turns += 1
            me.opinion = 9 if me.turns > 3 else 0
    """
    rule = write("rule.py", fails_late)
    with pytest.raises(RunError, match=r"\(MicroPython\) failed") as raised:
        run("mqtt", rule={"file": rule}, topology={"n": 2}, robots={"micropython": 2})
    assert "MicroPython said" not in str(raised.value)


def start_recording(*arguments):
    process = psutil.Popen(
        [*SWARMRIG, *LONG_RUN, "--set=sample_every=1.25", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    turns = Path("run/turns.arrows")
    wait_until(lambda: turns.exists() and turns.stat().st_size > 60_000)
    return process, process.children(recursive=True)


def all_gone(children):
    return wait_until(lambda: have_ended(children))


@pytest.mark.long
def test_ctrl_c_leaves_a_usable_folder_and_no_process(micropython, broker_name):
    process, children = start_recording("--broker", broker_name, "--set=robots.micropython=3")
    listening = [c for child in children for c in child.net_connections() if c.status == "LISTEN"]
    assert [connection.laddr.ip for connection in listening] == ["127.0.0.1"]
    os.killpg(process.pid, signal.SIGINT)
    printed, complaint = process.communicate()
    assert process.returncode == 130 and "Traceback" not in complaint
    assert "unfinished" in printed and "0 log gaps" in printed
    assert Path("run/report.html").exists() and len(children) >= 4 and all_gone(children)


@pytest.mark.long
def test_after_a_kill_the_record_is_readable_and_no_process_is_left(broker_name):
    process, children = start_recording("--broker", broker_name)
    process.kill()
    process.communicate()
    assert all_gone(children)
    assert main(["report", "run"]) == 0
    summary = swarmrig.load("run").summary
    assert summary["turns"] > 500 and not summary["complete"]


@pytest.mark.long
def test_the_record_on_disk_is_less_than_a_second_behind():
    lags = []

    def look(text, fraction):
        if (now := 3 * (fraction or 0)) > 1:
            lags.append(now - rows_of("run")["time"].max())

    run("mqtt", **ENDLESS, topology={"n": 50}, pace=1, horizon=3, out="run", progress=look)
    # The median, since a busy machine may stall the host. The next write is a quarter second on.
    assert np.median(lags) < 0.75


def test_faults_crash_and_reboot_both_kinds_of_robot(micropython):
    faults = [{"at": 2, "crash": [0, 1, 2]}, {"at": 6, "reboot": [0, 1]}]
    result = run(
        "mqtt", **SMALL | {"horizon": 20}, pace=5, robots={"micropython": 1}, faults=faults
    )
    rows = result.turns()
    assert result.summary["reboots"] == 2 and result.summary["timeouts"] > 0
    assert set(rows["robot"][rows["life"] == 1]) == {0, 1}
    assert "no last report" not in result.summary["verdict_sentence"]


@pytest.mark.long
def test_crashed_robots_neither_stall_the_automatic_pace_nor_count_as_distortion():
    faults = [{"at": 1, "crash": [0, 1, 2, 3]}]
    result = run("mqtt", **ENDLESS, topology={"n": 20}, horizon=15, faults=faults)
    summary, rows = result.summary, result.turns()
    assert summary["pace"] > 0.3 and summary["timeouts"] > 20
    # On a busy machine, asks of living robots may time out too, and those are rightly blamed.
    unplanned = (rows["asked"][rows["event"] == m.TIMEOUT] > 3).sum()
    assert "timed out" not in summary["verdict_sentence"] or unplanned > 1


@pytest.mark.long
def test_nothing_is_imported_while_the_swarm_runs():
    """An import stalls the host for long enough to distort a run."""
    code = """
        import sys, swarmrig
        counts = []
        def note(text, part):
            if text.startswith(("waiting", "t =")):
                counts.append(set(sys.modules))
        swarmrig.run(topology={"n": 20}, pace=5, horizon=6, report=False, progress=note)
        print(counts[-1] - counts[0])
    """
    assert (
        subprocess.check_output([sys.executable, write("script.py", code)], text=True) == "set()\n"
    )
