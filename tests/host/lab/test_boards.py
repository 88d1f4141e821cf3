"""Fake boards that boot what was flashed, and join runs on the lab's broker."""

import json
import signal
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil
import pytest
from serial import Serial

from support.boards import WIFI_PASSWORD, flash
from support.observer import observing
from support.running import ENDLESS, SWARMRIG, run, wait_until, write
from swarmrig import RunError
from swarmrig.cli import main
from swarmrig.lab import survey
from swarmrig.lab.broker.local import free_port, lab_address, open_broker
from swarmrig.lab.broker.setup import configure
from swarmrig.lab.fake_boards.board import FakeBoard
from swarmrig.lab.settings import Lab
from swarmrig_protocol import messages as m
from swarmrig_protocol import topics

pytestmark = pytest.mark.board

SMALL = {"topology": {"n": 6}, "horizon": 10, "pace": 5, "robots": {"boards": "all"}}


def listed(capsys):
    capsys.readouterr()
    assert main(["boards", "--json", "--wait=60"]) == 0
    return {row["id"]: row for row in json.loads(capsys.readouterr().out)}


def test_the_log_has_all_that_a_board_printed_before_it_called(micropython):
    def slowly(printed):
        time.sleep(0.2)
        return printed

    with FakeBoard(cable=slowly) as board, socket.create_server(("127.0.0.1", 0)) as host:
        wait_until(lambda: ">>>" in board.log)
        address = f"socket.getaddrinfo(*{host.getsockname()})[0][-1]"
        with Serial(board.port) as keys:
            line = f"import socket; print(6 * 7_000_000); socket.socket().connect({address})\r"
            keys.write(line.encode())
        host.settimeout(60)
        host.accept()[0].close()
        assert "42000000" in board.log


@pytest.mark.long
@pytest.mark.parametrize("tls", ["--no-tls", "--tls"])
def test_three_boards_among_197_finish_a_run_and_no_secret_leaks(
    tls, new_board, broker_name, capfd
):
    boards = [new_board() for _ in range(3)]
    assert flash(boards, tls) == 0
    arguments = []

    def note_command_lines(text, fraction):
        if text.startswith("t ="):
            arguments.extend(str(child.cmdline()) for child in psutil.Process().children(True))

    robots = {"boards": [board.id for board in boards], "places": [7, 70, 170], "micropython": 1}
    result = run(
        "mqtt",
        robots=robots,
        horizon=100,
        broker=broker_name,
        report=True,
        progress=note_command_lines,
    )
    summary, rows = result.summary, result.turns()
    assert summary["consensus"] == [0, 1, 0] and summary["log_gaps"] == 0
    assert [(b["id"], b["robot"]) for b in summary["boards"]] == [
        (board.id, place) for board, place in zip(boards, ("7", "70", "170"), strict=True)
    ]
    assert {7, 70, 170} <= set(rows["robot"][rows["reward"] == 1])

    lab = Lab.load()
    secrets = [WIFI_PASSWORD, lab.secret, *map(lab.password, ["host", *lab.boards])]
    files = [path.read_bytes().decode(errors="replace") for path in result.folder.iterdir()]
    texts = [*capfd.readouterr(), *files, *arguments, *(board.log for board in boards), repr(lab)]
    assert arguments and not any(secret in text for secret in secrets for text in texts)
    assert Path("lab-secrets/lab.json").stat().st_mode & 0o077 == 0


def test_a_board_refuses_a_broker_that_its_ca_did_not_sign(new_board):
    board = new_board()
    assert flash([board], "--tls") == 0
    lab = Lab.load()
    configure(lab, None, False)
    configure(lab, None, True)
    lab.save()
    with open_broker("embedded", for_lab=True):
        wait_until(lambda: "certificate" in board.log)
    assert "online" not in board.log


@pytest.mark.long
def test_a_forged_reward_from_another_board_has_no_effect(new_board, broker_name):
    board = new_board()
    assert flash([board]) == 0
    lab = Lab.load()
    lab.boards["0badb0a4d000"] = ""
    lab.save()
    forged = []

    def forge(client, topic, payload):
        # It overhears an ask, and so can tell the number of the pull that will follow.
        if m.ASK.matches(payload) and m.ASK.unpack(payload)[4] == 0:
            _, run_number, life, request, _ = m.ASK.unpack(payload)
            forged.append(m.REWARD.pack(run_number, life, request + 1, 1))
            for target in (topics.down(f"boards/{board.id}"), topics.peers(run_number) + "0"):
                client.publish(target, forged[-1])

    slow_pull = write("body.py", "def act(arm):\n yield 100")
    assert flash([board], "--body", slow_pull) == 0
    with (
        open_broker(broker_name, for_lab=True),
        observing(lab_address(lab, "0badb0a4d000"), forge, "swarmrig/+/peer/+"),
    ):
        settings = SMALL | {"robots": {"boards": [board.id]}, "clock": "periodic"}
        result = run("mqtt", **settings, arms={"p": [0, 0]}, start={"states": [1, 2, 2, 2, 2, 2]})
    assert forged and result.summary["dropped"]["malformed"] > 0
    assert not (result.turns()["reward"] > 0).any() and result.summary["shares"][-1][1] == 1 / 6


@pytest.mark.long
def test_a_body_shows_acts_and_senses_while_the_robot_answers(new_board):
    body = """
        from machine import Pin

        def show(opinion):
            Pin(2, Pin.OUT).value(opinion == 2)

        def act(arm):
            yield 700

        def reward(arm):
            return 1
    """
    board = new_board()
    assert flash([board], "--body", write("body.py", body)) == 0
    star, start = {"kind": "star", "n": 6}, {"states": [1, 2, 2, 2, 2, 2]}
    settings = SMALL | {"topology": star, "clock": "periodic", "horizon": 15}
    result = run("mqtt", **settings, arms={"p": [0, 0]}, start=start, stop_at_consensus=False)
    rows = result.turns()
    own, others = (
        rows[(rows["event"] == m.TURN) & side] for side in (rows["robot"] == 0, rows["robot"] > 0)
    )
    assert (
        (own["reward"] == 1).all() and (own["latency"] >= 0.7).all() and not others["reward"].any()
    )
    assert np.median(others["latency"]) < 0.35  # they asked the board while it acted
    assert "pin 2 = 1" in board.log and "from a sensor" in str(result)


@pytest.mark.long
def test_a_power_cut_is_in_the_record_with_its_cause(new_board):
    board, cuts = new_board(), []
    assert flash([board]) == 0

    def cut_once(text, fraction):
        if (fraction or 0) > 0.05 and not cuts:
            cuts.append(board.power_cycle())

    result = run("mqtt", **SMALL | {"horizon": 20}, **ENDLESS, progress=cut_once)
    assert result.summary["reboots"] == 1
    assert f"Board {board.id} (robot 0) rebooted and lost its memory: power on" in str(result)


@pytest.mark.long
def test_new_experiments_need_no_reflashing_but_a_new_rule_file_does(new_board):
    board = new_board()
    rule = write("rule.py", "async def tick(me, p, world):\n me.opinion = 2")
    assert flash([board], "--rule", rule) == 0
    with open_broker(None, for_lab=True):
        assert run("mqtt", **SMALL, rule={"mu": 1}, arms={"p": [0, 0, 1]}).summary["shares"][-1][3]
        assert run("mqtt", **SMALL | {"horizon": 50}, rule={"file": rule}).summary["consensus"][2]
        write(rule, "async def tick(me, p, world):\n me.opinion = 1")
        with pytest.raises(RunError, match=rf"board {board.id} .* refused: .*flash --rule rule.py"):
            run("mqtt", **SMALL, rule={"file": rule})


@pytest.mark.long
def test_other_firmware_is_refused_by_name(new_board, monkeypatch, capsys):
    board = new_board()
    assert flash([board]) == 0
    monkeypatch.setattr(survey, "firmware_digest", lambda: "0123456789")
    with open_broker(None, for_lab=True):
        with pytest.raises(RunError, match=rf"board {board.id} .*firmware.*Run `swarmrig flash`"):
            run("mqtt", **SMALL)
        assert listed(capsys)[board.id]["state"].startswith("refused: it has firmware")


def test_another_protocol_is_refused_by_name():
    lab = Lab(boards={"a4cf12000001": ""})
    configure(lab, "127.0.0.1", None)
    lab.port = free_port()
    lab.save()

    def greet(client, topic, payload):
        client.publish("swarmrig/up/boards/a4cf12000001", b"\x22" + bytes(20))

    with (
        open_broker("embedded", for_lab=True),
        observing(lab_address(lab, "a4cf12000001"), greet, "swarmrig/down/boards/a4cf12000001"),
        pytest.raises(RunError, match=r"board a4cf12000001 .* speaks protocol 2"),
    ):
        run("mqtt", **SMALL)


@pytest.mark.long
def test_two_boards_with_one_id_are_refused(new_board, capsys):
    twins = [new_board(board_id="02aabbccddee") for _ in range(2)]
    assert flash(twins) == 1 and "has the same id" in capsys.readouterr().out
    with open_broker(None, for_lab=True):
        wait_until(lambda: all("online" in board.log for board in twins))
        with pytest.raises(RunError, match=r"board 02aabbccddee .*two robots answer"):
            run("mqtt", **SMALL)
        assert "two robots answer" in listed(capsys)["02aabbccddee"]["state"]


def test_a_rehearsal_with_fake_boards(micropython, monkeypatch, capsys):
    monkeypatch.setenv("SWARMRIG_WIFI_PASSWORD", "any")
    with psutil.Popen([*SWARMRIG, "boards", "--virtual=2"], stdout=subprocess.PIPE) as offer:
        try:
            ids = [offer.stdout.readline().split()[0].decode() for _ in range(3)][1:]
            children = wait_until(offer.children)
            monkeypatch.setattr("serial.tools.list_ports.comports", list)  # leave real boards alone
            assert {row["state"] for row in listed(capsys).values()} == {"not flashed on this port"}
            assert main(["init", "body"]) == flash([], "--body=body.py") == 0
            rows = listed(capsys)
            assert sorted(rows) == sorted(ids)
            for row in rows.values():
                assert (row["state"], row["signal"], row["reset"]) == ("ready", -50, "hard reset")
                assert row["free_heap"] > 10_000 and row["port"] and row["firmware"]
            lab = Lab.load()
            lab.outdated = ids  # as after `flash --host` for other boards
            lab.save()
        finally:
            offer.send_signal(signal.SIGINT)
    assert offer.returncode == 0 and not any(child.is_running() for child in children)
    assert not Lab.load().boards and not Lab.load().outdated


@pytest.mark.long
@pytest.mark.parametrize("tls, heap", [("--no-tls", "144K"), ("--tls", "148K")])
def test_a_moving_body_and_the_largest_rule_fit_the_documented_heap(tls, heap, new_board):
    board = new_board(heap=heap)
    assert flash([board], tls, "--body", write("body.py", "def act(arm):\n yield 1")) == 0
    rows = run("mqtt", **SMALL, rule={"name": "aogb"}, replicates=2).turns()
    assert (rows["event"] == m.TURN).any() and "MemoryError" not in board.log


def test_blink_shows_which_board_is_which(new_board):
    wanted, other = new_board(), new_board()
    assert main(["init", "body"]) == flash([wanted, other], "--body=body.py") == 0
    assert main(["boards", "--blink", wanted.id.upper(), "--wait=60"]) == 0
    wait_until(lambda: wanted.log.count("pin 2 = 1") >= 3)
    assert "pin 2 = 1" not in other.log


@pytest.mark.long
def test_a_board_outlasts_many_broker_restarts_in_one_run(new_board, mosquitto):
    board = new_board()
    assert flash([board]) == 0
    with ExitStack() as broker:
        broker.enter_context(open_broker("mosquitto", for_lab=True))
        restarts = []

        def restart_once_it_is_back(text, fraction):
            if text.startswith("t =") and len(restarts) < min(board.log.count("online as"), 4):
                broker.close()
                restarts.append(broker.enter_context(open_broker("mosquitto", for_lab=True)))

        settings = SMALL | {"topology": {"n": 30}, "pace": 10, "horizon": 80}
        result = run("mqtt", **settings, **ENDLESS, progress=restart_once_it_is_back)
    assert len(restarts) >= 2 and result.summary["reboots"] == 0 and "Memory" not in board.log
