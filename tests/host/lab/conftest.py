from contextlib import ExitStack

import pytest

from support.boards import WIFI_PASSWORD
from swarmrig.lab.fake_boards.board import FakeBoard


@pytest.fixture
def new_board(micropython, monkeypatch):
    monkeypatch.setenv("SWARMRIG_WIFI_PASSWORD", WIFI_PASSWORD)
    # A test that named no host would otherwise put its broker on the network.
    monkeypatch.setattr("swarmrig.lab.broker.setup.lan_address", lambda: pytest.fail("no --host"))
    with ExitStack() as stack:
        yield lambda **how: stack.enter_context(FakeBoard(wifi_password=WIFI_PASSWORD, **how))
