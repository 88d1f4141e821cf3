"""`swarmrig boards --stop` halts every body, and ends whatever was driving it."""

import re

import pytest

from support.boards import flash
from support.brokers import OwnBroker
from support.rovers import (
    DRIVES,
    JAMS,
    LEAVES_IT_ON,
    command_driving,
    drive,
    experiment,
    start_command,
)
from support.running import run, wait_until
from swarmrig import RunError
from swarmrig.cli import main
from swarmrig.lab.broker.local import free_port
from swarmrig.lab.fake_boards.board import FakeBoard

pytestmark = pytest.mark.board


def test_halts_the_body_and_ends_a_run_that_holds_the_broker(rover, capsys):
    with command_driving(rover, replicates=2) as host:
        assert main(["boards", "--stop", "--wait=60"]) == 0
        assert rover.levels == "010" and rover.id in capsys.readouterr().out
        assert host.wait() == 1 and "halted by `swarmrig boards --stop`" in host.stderr.read()
    assert rover.levels == "010"


@pytest.mark.long
def test_ends_a_sweep(rover):
    with command_driving(rover, "sweep", "--vary=rate=1,2") as host:
        assert main(["boards", "--stop", "--wait=60"]) == 0
        assert host.wait(30) == 1 and "halted" in host.stderr.read()
    assert rover.levels == "010"


@pytest.mark.long
def test_ends_a_sweep_that_is_not_listening_to_the_boards(rover):
    cells = '--vary=robots={},{boards="all",places=[0]}'  # the first has no board
    with start_command("sweep", cells, robots={}, horizon=20) as host:
        wait_until(lambda: any("swarmrig.support.workers" in c.cmdline() for c in host.children()))
        assert main(["boards", "--stop", "--wait=60"]) == 0
        assert host.wait() == 1 and "halted" in host.stderr.read()
    assert rover.levels == "0"


@pytest.mark.long
def test_ends_a_sweep_whose_worker_is_still_starting(rover):
    with start_command("sweep", "--vary=rate=1", horizon=8) as host:
        (worker,) = wait_until(
            lambda: [c for c in host.children() if "swarmrig.support.workers" in c.cmdline()]
        )
        worker.suspend()
        try:
            assert main(["boards", "--stop", "--wait=60"]) == 0
        finally:
            worker.resume()
        assert host.wait() == 1 and "halted" in host.stderr.read()
    assert rover.levels == "0"


@pytest.mark.long
def test_ends_a_run_that_is_still_starting(rover):
    def halt(text, fraction):
        if text == "building the graph":
            assert main(["boards", "--stop", "--wait=60"]) == 0

    with pytest.raises(RunError, match="halted"):
        run("mqtt", **experiment(DRIVES, horizon=8), progress=halt)
    assert rover.levels == "0"


@pytest.mark.long
def test_ends_a_run_whose_broker_it_could_not_reach(rover, lab_broker):
    def halt_in_vain():
        nowhere = f"--broker=mqtt://127.0.0.1:{free_port()}"
        assert main(["boards", "--stop", "--wait=0", nowhere]) == 1

    with pytest.raises(RunError, match="halted"):
        drive(rover, DRIVES, {0: halt_in_vain}, horizon=50)
    assert rover.levels == "010"


@pytest.mark.long
def test_reaches_boards_on_the_users_own_broker(micropython, monkeypatch, capsys):
    monkeypatch.setenv("SWARMRIG_WIFI_PASSWORD", "any")
    with OwnBroker("embedded") as own, FakeBoard() as away, FakeBoard() as at_home:
        assert flash([away], "--wifi=lab", "--broker", own.address, as_typed=True) == 0
        assert main(["boards", "--stop", "--wait=60"]) == 0
        assert flash([at_home]) == 0
        capsys.readouterr()
        assert main(["boards", "--stop", "--wait=60"]) == 0
    assert capsys.readouterr().out.count("has stopped") == 2


@pytest.mark.long
def test_holds_when_a_frozen_host_wakes(rover, lab_broker):
    with command_driving(rover) as host:
        host.suspend()
        assert main(["boards", "--stop", "--wait=60"]) == 0
        host.resume()
        assert host.wait() == 1
    assert rover.levels == "010"


@pytest.mark.long
def test_releases_what_a_body_without_stop_has_left_on(old_rover):
    drive(old_rover, LEAVES_IT_ON, horizon=8)
    assert old_rover.is_moving()
    assert main(["boards", "--stop", "--wait=60"]) == 0
    old_rover.wait_until_stopped()


@pytest.mark.long
def test_names_a_board_whose_stop_fails(rover, lab_broker, capsys):
    with command_driving(rover, arm=JAMS):
        assert main(["boards", "--stop", "--wait=60"]) == 1
        rover.wait_until_stopped()
    assert re.search(f"{rover.id} failed .*jammed", capsys.readouterr().err)


@pytest.mark.long
def test_with_no_run_names_the_boards_that_do_not_confirm(
    micropython, monkeypatch, broker_name, capsys
):
    monkeypatch.setenv("SWARMRIG_WIFI_PASSWORD", "any")
    with FakeBoard() as bodiless:
        assert flash([bodiless]) == 0
        stop = ["boards", "--stop", "--broker", broker_name]
        assert main([*stop, "--wait=60"]) == 0
        assert f"Board {bodiless.id} has stopped" in capsys.readouterr().out
    assert main([*stop, "--wait=1"]) == 1
    assert f"no confirmation came from {bodiless.id}" in capsys.readouterr().err
