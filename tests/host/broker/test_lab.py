"""The lab's broker, seen by another MQTT client."""

import signal
import subprocess
import threading
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

from support.observer import observing
from support.running import ENDLESS, SWARMRIG, run, wait_until, write
from swarmrig import RunError
from swarmrig.broker.connection import Connection
from swarmrig.broker.local import free_port, is_listening, lab_address, open_broker
from swarmrig.lab import Lab

ONE, TWO = "a4cf12000001", "a4cf12000002"


@pytest.fixture
def lab():
    lab = Lab(host="127.0.0.1", port=free_port(), boards={ONE: "", TWO: ""})
    lab.save()
    return lab


def is_let_in(address):
    with closing(Connection(address, lambda *_: None)) as connection:
        try:
            connection.establish()
        except RunError:
            return False
        return True


def test_a_stranger_cannot_connect(lab, broker_name):
    own = lab_address(lab, ONE)
    strangers = [
        replace(own, username=None, password=None),
        replace(own, password="guess"),
        replace(own, password=None),
        replace(own, username=TWO),
        replace(own, username="host"),
        lab_address(lab, "a4cf12000003"),
    ]
    with open_broker(broker_name, for_lab=True):
        assert is_let_in(own) and not any(map(is_let_in, strangers))


def test_a_board_can_only_report_as_itself_and_gossip(lab, broker_name):
    allowed = ["swarmrig/0000002a/peer/3", f"swarmrig/up/boards/{ONE}"]
    forbidden = [
        f"swarmrig/up/boards/{TWO}",
        "swarmrig/up/guests/abc/0",
        f"swarmrig/down/boards/{TWO}",
        f"swarmrig/down/boards/{ONE}",
        "swarmrig/0000002a/beat",
        "swarmrig/call",
    ]
    seen = []
    with (
        open_broker(broker_name, for_lab=True) as broker,
        observing(broker.address, lambda _, topic, payload: seen.append(topic), "swarmrig/#"),
        observing(lab_address(lab, ONE), lambda *_: None, "swarmrig/call") as board,
    ):
        for topic in forbidden + allowed:
            board.publish(topic, b"x")
        wait_until(lambda: allowed[-1] in seen)
    assert seen == allowed


def test_a_board_cannot_read_anothers_orders(lab, broker_name):
    seen, own = [], f"swarmrig/down/boards/{ONE}"
    wishes = [("#", 0), ("swarmrig/down/boards/+", 0), ("swarmrig/+/+/+", 0), (own, 0)]
    with (
        open_broker(broker_name, for_lab=True) as broker,
        observing(lab_address(lab, ONE), lambda _, topic, payload: seen.append(topic), wishes),
        observing(broker.address, lambda *_: None, "swarmrig/call") as host,
    ):
        host.publish(f"swarmrig/down/boards/{TWO}", b"x")
        host.publish(own, b"x")
        wait_until(lambda: seen)
    assert set(seen) == {own}


def test_a_will_cannot_carry_a_command(lab, broker_name):
    seen, answered = [], threading.Event()
    client = Client(CallbackAPIVersion.VERSION2)
    client.username_pw_set(ONE, lab.password(ONE))
    client.will_set(f"swarmrig/down/boards/{TWO}", b"x")
    client.on_connect = client.on_disconnect = lambda *_: answered.set()
    with (
        open_broker(broker_name, for_lab=True) as broker,
        observing(
            broker.address, lambda _, topic, payload: seen.append(topic), "swarmrig/#"
        ) as host,
    ):
        client.connect(lab.host, lab.port)
        wait_until(lambda: client.loop(0.1) or answered.is_set())
        if client.socket():
            client.socket().close()
        for count in range(1, 21):
            host.publish("swarmrig/call", b"x")
            wait_until(lambda count=count: len(seen) >= count)
    assert set(seen) == {"swarmrig/call"}


@contextmanager
def in_the_background(*arguments, lines=1):
    with psutil.Popen([*SWARMRIG, *arguments], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield "".join(process.stdout.readline() for _ in range(lines))
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_robots_from_other_machines_join_over_tls_as_the_broker_tells_them(
    broker_name, monkeypatch
):
    rule = write("rule.py", "async def tick(me, p, world):\n me.opinion = await world.ask() or 2")
    host = f"--host=127.0.0.1:{free_port()}"
    with in_the_background("broker", broker_name, host, "--tls", lines=3) as said:
        password = Path("lab-secrets/guest-password").read_text()
        assert password not in said
        monkeypatch.setenv("SWARMRIG_BROKER_PASSWORD", password)
        monkeypatch.setenv("SWARMRIG_BROKER_CA", "lab-secrets/ca.pem")
        command = [*said.splitlines()[-1].split()[1:], "--count=15", "--rule", rule]
        with in_the_background(*command), in_the_background(*command):
            settings = {"topology": {"n": 30}, "robots": {"remote": 25}, "pace": 5}
            first = run("mqtt", **settings, horizon=5, **ENDLESS).summary
            second = run("mqtt", **settings, rule={"file": rule}).summary
    assert first["complete"] and first["log_gaps"] == 0 and second["consensus"] == [0, 0, 1]
    assert not is_listening(lab_address(Lab.load(), "host"))


def test_a_running_broker_admits_a_board_that_is_flashed_later(lab):
    with in_the_background("broker", "embedded"):
        lab.boards["a4cf12000003"] = ""
        lab.save()
        wait_until(lambda: is_let_in(lab_address(lab, "a4cf12000003")))
