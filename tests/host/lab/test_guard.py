"""`flash` leaves alone the boards that are in a run, and only those."""

import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from support.boards import flash
from support.brokers import OwnBroker
from support.running import SWARMRIG, rows_of, wait_until
from swarmrig.lab.ports import SerialPort
from swarmrig.lab.settings import Lab
from swarmrig_protocol.messages import TURN

pytestmark = pytest.mark.board


@contextmanager
def in_a_run(board, *options):
    """Fails unless the board comes through without a reboot."""
    settings = f'robots.boards=["{board.id}"]', "topology.n=6", "pace=2", "horizon=2000"
    command = [*SWARMRIG, "run", "--out=run", "--set=stop_at_consensus=false", *options]
    command += [f"--set={setting}" for setting in settings]

    def has_begun():
        return Path("run/boards.json").exists() and Path("run/turns.arrows").stat().st_size > 3000

    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            wait_until(has_begun)
            boots = board.log.count("wifi: joining")
            yield
            assert process.poll() is None and board.log.count("wifi: joining") == boots
        finally:
            process.send_signal(signal.SIGINT)
            said = process.stdout.read()
    assert "rebooted" not in said and (rows_of("run")["event"] == TURN).any()


@pytest.mark.long
def test_yes_does_not_reach_a_board_in_a_run_and_a_spare_is_flashed(
    new_board, broker_name, monkeypatch, capsys
):
    busy, spare = new_board(), new_board()
    assert flash([busy]) == 0
    with in_a_run(busy, "--broker", broker_name):
        assert flash([busy], "--yes") == 1
        assert f"{busy.id}: in a run" in capsys.readouterr().err
        assert flash([spare], "--tls") == 1
        assert "would lose its broker" in capsys.readouterr().err
        ports = [SerialPort(busy.port), SerialPort(spare.port)]
        monkeypatch.setattr("swarmrig.lab.ports.find_ports", lambda _: ports)
        assert flash([], "--yes") == 1
        rows = {row.split()[2]: row for row in capsys.readouterr().out.splitlines()[2:4]}
        assert "in a run" in rows[busy.id] and "logged in" in rows[spare.id]


@pytest.mark.long
def test_boards_that_have_changed_ports_are_told_apart_on_your_own_broker(new_board, capsys):
    busy, spare = new_board(), new_board()
    with OwnBroker("embedded") as broker:
        assert flash([busy], "--wifi=lab", "--broker", broker.address, as_typed=True) == 0
        lab = Lab.load()
        lab.boards[busy.id] = spare.port  # where it was flashed
        lab.save()
        with in_a_run(busy, "--broker", str(broker.address)):
            assert flash([busy], "--yes", as_typed=True) == 1
            assert "in a run" in capsys.readouterr().err
            assert flash([spare], "--broker", broker.address, as_typed=True) == 0
