import pytest

from support.rovers import ACT, END_SWITCH, SENSOR, STOP, Rover, flashed
from swarmrig.lab.broker.local import open_broker


def shared_board(body, *arguments):
    """A fixture for a board that is flashed once."""

    def board(tmp_path_factory, micropython):
        with flashed(tmp_path_factory.mktemp("rover"), body, *arguments) as board_and_lab:
            yield board_and_lab

    return pytest.fixture(board, scope="module")


board_with_stop = shared_board(ACT + SENSOR + STOP, "--no-watchdog")  # it then boots 2 s sooner
board_without_stop = shared_board(ACT + END_SWITCH)


def watched(board, lab, monkeypatch):
    monkeypatch.setenv("SWARMRIG_LAB", lab)
    return Rover(board)


@pytest.fixture
def rover(board_with_stop, monkeypatch):
    return watched(*board_with_stop, monkeypatch)


@pytest.fixture
def old_rover(board_without_stop, monkeypatch):
    """Its body has `act`, but no `stop` hook."""
    return watched(*board_without_stop, monkeypatch)


@pytest.fixture
def lab_broker():
    """It outlasts the run, so that no board stops merely because its connection has closed."""
    with open_broker(None, for_lab=True) as broker:
        yield broker
