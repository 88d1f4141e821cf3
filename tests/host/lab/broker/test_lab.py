"""The lab's broker, seen by another MQTT client."""

import json
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

from support.brokers import OFF_LOOPBACK, in_the_background, is_let_in, needs_second_address
from support.observer import observing
from support.running import ENDLESS, run, wait_until, write
from swarmrig import RunError
from swarmrig.cli import main
from swarmrig.lab.broker.local import free_port, is_listening, lab_address, open_broker
from swarmrig.lab.settings import Lab

ONE, TWO = "a4cf12000001", "a4cf12000002"


@pytest.fixture
def lab():
    lab = Lab(host="127.0.0.1", port=free_port(), boards={ONE: "", TWO: ""})
    lab.save()
    return lab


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


@needs_second_address
def test_robots_from_other_machines_join_over_tls_as_the_broker_tells_them(
    broker_name, monkeypatch
):
    rule = write("rule.py", "async def tick(me, p, world):\n me.opinion = await world.ask() or 2")
    host = f"--host={OFF_LOOPBACK}:{free_port()}"
    with in_the_background("broker", broker_name, host, lines=3) as said:
        password = Path("lab-secrets/guest-password").read_text()
        assert password not in said and "robots --broker mqtts://" in said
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


def test_a_forgotten_board_is_cut_off_at_once_and_no_other_is(lab, broker_name):
    one, two, seen = lab_address(lab, ONE), lab_address(lab, TWO), []
    with (
        open_broker(broker_name, for_lab=True) as broker,
        observing(broker.address, lambda _, topic, payload: seen.append(topic), "swarmrig/#"),
        observing(one, lambda *_: None, "swarmrig/call") as forgotten,
        observing(two, lambda *_: None, "swarmrig/call") as other,
    ):
        assert main(["boards", "--forget", ONE]) == 0
        wait_until(lambda: not is_let_in(one))
        for count in range(1, 11):
            forgotten.publish(f"swarmrig/up/boards/{ONE}", b"x")
            other.publish(f"swarmrig/up/boards/{TWO}", b"x")
            wait_until(lambda count=count: len(seen) >= count)
    assert set(seen) == {f"swarmrig/up/boards/{TWO}"}


@pytest.mark.long
@needs_second_address
def test_doing_without_tls_is_remembered_and_told_to_guests(monkeypatch):
    host = f"--host={OFF_LOOPBACK}:{free_port()}"
    with in_the_background("broker", "embedded", host, "--no-tls", lines=4):
        pass
    with in_the_background("broker", "embedded", lines=4) as said:
        assert "listens at mqtt://" in said and "in the clear" in said
        password = Path("lab-secrets/guest-password").read_text()
        monkeypatch.setenv("SWARMRIG_BROKER_PASSWORD", password)
        with in_the_background(*said.splitlines()[2].split()[1:]) as waiting:
            assert "robots wait" in waiting


@pytest.fixture
def released_lab():
    """As swarmrig 0.1 wrote it by default."""
    fields = {"secret": "ab" * 32, "host": OFF_LOOPBACK, "port": free_port(), "tls": None}
    fields |= {"wifi": "lab", "wifi_password": "pässword", "boards": {ONE: "/dev/ttyUSB0 0001"}}
    Path("lab-secrets").mkdir()
    Path("lab-secrets/lab.json").write_text(json.dumps(fields))
    return fields


@needs_second_address
def test_a_released_lab_gains_tls_and_a_run_names_the_boards_to_flash(released_lab):
    password = Lab.load().password(ONE)
    with pytest.raises(RunError, match=rf"TLS.*{ONE}. Run `swarmrig flash`"):
        run("mqtt", robots={"boards": "all"})
    stored = json.loads(Path("lab-secrets/lab.json").read_text())
    assert (
        stored["tls"] and {key: stored[key] for key in released_lab} | {"tls": None} == released_lab
    )
    assert Lab.load().password(ONE) == password


@needs_second_address
def test_the_first_listing_of_a_released_lab_says_to_flash(released_lab, capsys):
    assert main(["boards", "--wait=0"]) == 0
    assert "needs `swarmrig flash`" in capsys.readouterr().out


@needs_second_address
@pytest.mark.parametrize("options, scheme", [([], "mqtts"), (["--no-tls"], "mqtt")])
def test_a_released_labs_broker_has_tls_unless_it_is_declined(options, scheme, released_lab):
    with in_the_background("broker", "embedded", *options, lines=4) as said:
        assert f"listens at {scheme}://" in said
        assert (f"need `swarmrig flash`: {ONE}" in said) == (scheme == "mqtts")


@needs_second_address
@pytest.mark.parametrize("command", ["run", "robots", "boards"])
@pytest.mark.parametrize("scheme", ["mqtt://", ""])
def test_no_command_sends_a_password_in_the_clear_unasked(command, scheme, monkeypatch, capsys):
    monkeypatch.setenv("SWARMRIG_BROKER_PASSWORD", "hunter2")
    place = f"me@{OFF_LOOPBACK}:{free_port()}"
    assert main([command, "--broker", scheme + place]) == 2
    said = capsys.readouterr().err
    assert "in the clear" in said and f"tcp://{place}" in said and "hunter2" not in said
