from contextlib import ExitStack

import pytest

from support.boards import WIFI_PASSWORD
from swarmrig.fleet.virtual.board import VirtualBoard


@pytest.fixture
def new_board(micropython, monkeypatch):
    monkeypatch.setenv("SWARMRIG_WIFI_PASSWORD", WIFI_PASSWORD)
    with ExitStack() as stack:
        yield lambda **how: stack.enter_context(VirtualBoard(wifi_password=WIFI_PASSWORD, **how))
