"""`flash` proves that a board gets in to its broker, with TLS unless that is declined."""

import json
import re
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from support.boards import flash, flash_as_the_first_release_did, settings_of
from support.brokers import (
    OFF_LOOPBACK,
    OwnBroker,
    in_the_background,
    is_let_in,
    needs_second_address,
)
from support.running import wait_until, write
from swarmrig.cli import main
from swarmrig.lab.broker.address import Address
from swarmrig.lab.broker.local import free_port, lab_address, open_broker
from swarmrig.lab.broker.setup import make_certificates
from swarmrig.lab.flashing.console import open_console
from swarmrig.lab.settings import Lab

pytestmark = [pytest.mark.board, needs_second_address]


def flash_off_loopback(board, *options):
    host = f"--host={OFF_LOOPBACK}:{free_port()}"
    return flash([board], "--wifi=lab", host, *options, as_typed=True)


def flash_for(broker, board, *options, scheme="mqtt", password="secret"):
    url = f"{scheme}://me:{password}@{broker.address.host}:{broker.address.port}"
    return flash([board], "--wifi=lab", "--broker", url, *options, as_typed=True)


@pytest.fixture
def certify(monkeypatch):
    """Makes a certificate that holds between two days, counted from today, and trusts its CA."""

    def make(first_day, last_day):
        dates = [datetime.now(UTC) + timedelta(day) for day in (first_day, last_day)]
        tls = make_certificates("127.0.0.1", tuple(dates))
        monkeypatch.setenv("SWARMRIG_BROKER_CA", write("ca.pem", tls.ca))
        return tls

    return make


def test_tls_is_the_default_off_loopback_and_declining_it_is_remembered(new_board, capsys):
    board = new_board()
    assert flash_off_loopback(board) == 0
    assert settings_of(board)["ca"] and "logged in to mqtts://" in capsys.readouterr().out
    assert flash([board], "--no-tls") == flash([board]) == 0
    assert not settings_of(board)["ca"] and capsys.readouterr().out.count("in the clear") == 2


@pytest.mark.long
def test_a_password_for_your_own_broker_goes_in_the_clear_only_if_you_say_so(
    new_board, monkeypatch, capsys
):
    board = new_board()
    monkeypatch.setenv("SWARMRIG_BROKER_PASSWORD", "secret")
    with OwnBroker("embedded", OFF_LOOPBACK, "secret") as broker:
        assert flash_for(broker, board) == 2 and "in the clear" in capsys.readouterr().err
        old = {"host": OFF_LOOPBACK, "port": broker.address.port, "username": "me"}
        flash_as_the_first_release_did(board, old | {"password": "secret"})
        assert flash([board], "--wifi=lab", as_typed=True) == 1
        assert "add --no-tls" in capsys.readouterr().out
        assert flash([board], "--wifi=lab", "--no-tls", as_typed=True) == 0
        advice = shlex.split(capsys.readouterr().out.split("Next: swarmrig")[1])
        assert flash_for(broker, board) == 0
        for url in advice[-1], advice[-1].replace("tcp:", "mqtt:"):
            assert main(["boards", "--broker", url, "--wait=0"]) == 0


@pytest.mark.long
def test_a_refused_login_and_a_missing_broker_are_told_apart(new_board, broker_name, capsys):
    board = new_board()
    with OwnBroker(broker_name, password="secret") as broker:
        assert flash_for(broker, board, password="mistyped") == 1
    assert "refused its login" in capsys.readouterr().out
    assert flash_for(broker, board) == 1
    assert re.search("cannot reach .* Nor can this machine", capsys.readouterr().out)


def test_a_broker_that_only_this_machine_reaches_points_to_the_firewall(new_board, capsys):
    blocked = """
        import errno
        from swarmrig_robot import dialling

        class Firewalled:
            SOCK_STREAM = 1

            def getaddrinfo(*_):
                raise OSError(errno.ETIMEDOUT)

        dialling.socket = Firewalled

        def show(opinion): pass
    """
    assert flash_off_loopback(new_board(), "--body", write("body.py", blocked)) == 1
    assert f"let TCP port {Lab.load().port} through the firewall" in capsys.readouterr().out


@pytest.mark.long
def test_a_chip_with_no_room_for_tls_is_offered_no_tls_which_then_works(new_board, capsys):
    leaves_little = """
        import gc

        gc.collect()
        ballast = None
        while gc.mem_free() > 18_000:
            ballast = ballast, bytearray(200)

        def show(opinion): pass
    """
    board = new_board()
    assert flash_off_loopback(board, "--body", write("body.py", leaves_little)) == 1
    assert re.search("no room for TLS.*--no-tls", capsys.readouterr().out)
    assert flash([board], "--no-tls") == 0


@pytest.mark.long
def test_an_ordinary_certificate_holds_after_a_power_cut_with_no_time_server(
    new_board, certify, capsys
):
    board = new_board()
    with OwnBroker("embedded", password="secret", tls=certify(-1, 90)) as broker:
        assert flash_for(broker, board, scheme="mqtts") == flash([board], as_typed=True) == 0
        assert "copied 0 files" in capsys.readouterr().out
        wait_until(lambda: "online" in board.log)
        before = board.log.count("online")
        board.power_cycle()
        wait_until(lambda: board.log.count("online") > before)


@pytest.mark.long
def test_a_certificate_newer_than_the_flash_needs_a_time_server(new_board, certify):
    body = """
        import ntptime, os

        ntptime.has_time_server = "internet" in os.listdir()

        def show(opinion): pass
    """
    board = new_board()
    with OwnBroker("embedded", password="secret", tls=certify(-1, 90)) as broker:
        assert flash_for(broker, board, "--body", write("body.py", body), scheme="mqtts") == 0
        with open_console(board.port, 30) as console:
            console.write("/swarmrig.date", json.dumps([2020, 1, 1, 2, 0, 0, 0, 0]).encode())
        wait_until(lambda: "starts in the future" in board.log)
        with open_console(board.port, 30) as console:
            console.write("/internet", b"")
        wait_until(lambda: "online" in board.log.split("starts in the future")[-1])


def test_an_expired_certificate_is_named(new_board, certify, capsys):
    with OwnBroker("embedded", password="secret", tls=certify(-90, -1)) as broker:
        assert flash_for(broker, new_board(), scheme="mqtts") == 1
    assert re.search("refuses the certificate .*expired", capsys.readouterr().out)


@pytest.mark.long
def test_a_forgotten_board_that_is_flashed_again_gets_a_new_password(new_board):
    board = new_board()

    def login():
        settings = settings_of(board)
        return Address(*(settings[key] for key in ("host", "port", "username", "password")))

    assert flash([board]) == 0
    old = login()
    with open_broker(None, for_lab=True):
        assert main(["boards", "--forget", board.id]) == flash([board]) == 0
        assert is_let_in(login()) and not is_let_in(old)
    assert Path("lab-secrets/boards", f"{board.id}.json").stat().st_mode & 0o077 == 0


@pytest.mark.long
def test_a_running_broker_follows_a_flash_to_a_new_address(new_board):
    with in_the_background("broker", "embedded", f"--host=127.0.0.1:{free_port()}", lines=3):
        assert flash_off_loopback(new_board()) == 0
        assert is_let_in(lab_address(Lab.load(), "host"))
