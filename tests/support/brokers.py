"""A broker that belongs to the test, so that it can be killed and started again on its port."""

import shutil
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest

from support.platforms import skip_unless_posix
from support.running import SWARMRIG, wait_until
from swarmrig import RunError
from swarmrig.lab.broker.access import Listener, Login
from swarmrig.lab.broker.address import Address
from swarmrig.lab.broker.configs import embedded_command, mosquitto_command
from swarmrig.lab.broker.connection import Connection
from swarmrig.lab.broker.local import free_port, is_listening

# swarmrig takes only 127.0.0.1 for this machine's own, so this stands in for an address on a LAN.
OFF_LOOPBACK = "127.0.0.2"
needs_second_address = pytest.mark.skipif(
    sys.platform == "darwin", reason=f"macOS does not answer at {OFF_LOOPBACK}"
)


def is_let_in(address):
    with closing(Connection(address, lambda *_: None)) as connection:
        try:
            connection.establish()
        except RunError:
            return False
        return True


@contextmanager
def in_the_background(*arguments, lines=1):
    skip_unless_posix()  # Only there can a test send Ctrl-C.
    with psutil.Popen([*SWARMRIG, *arguments], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield "".join(process.stdout.readline() for _ in range(lines))
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


class OwnBroker(TemporaryDirectory):
    def __init__(self, kind, host="127.0.0.1", password=None, tls=None):
        """With a password, it takes only the user `me`."""
        super().__init__()
        self.address, self.restarts = Address(host, free_port()), 0
        logins = {"me": Login(password, ["#"], ["#"])} if password else {}
        where = Path(self.name), Listener(host, self.address.port, logins, tls)
        if kind == "embedded":
            self._command = embedded_command(*where)
        else:
            self._command = mosquitto_command(*where, shutil.which("mosquitto"))

    def __enter__(self):
        self._process = subprocess.Popen(self._command, cwd=self.name, stderr=subprocess.DEVNULL)
        wait_until(lambda: is_listening(self.address))
        return self

    def swallow(self):
        """From now on it takes messages and delivers none, so that a restart loses them."""
        self._process.send_signal(signal.SIGSTOP)

    def restart(self):
        self.kill()
        self.restarts += 1
        self.__enter__()

    def __exit__(self, *details):
        self.kill()
        super().__exit__(*details)

    def kill(self):
        self._process.kill()
        self._process.wait()
