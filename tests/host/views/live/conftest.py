from contextlib import ExitStack
from pathlib import Path
from threading import Thread

import pytest

from swarmrig.views.live.server import Server


@pytest.fixture
def serve():
    """In this process and at its priority, so that a busy machine does not starve the server."""
    with ExitStack() as stack:

        def start(folder):
            server = stack.enter_context(Server(Path(folder).absolute()))
            Thread(target=server.serve_forever, args=[0.02]).start()
            stack.callback(server.shutdown)
            return server

        yield start
