"""A broker that belongs to the test, so that it can be killed and started again on its port."""

import shutil
import signal
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from support.running import wait_until
from swarmrig.broker.access import Listener
from swarmrig.broker.address import Address
from swarmrig.broker.configs import embedded_command, mosquitto_command
from swarmrig.broker.local import free_port, is_listening


class OwnBroker(TemporaryDirectory):
    def __init__(self, kind):
        super().__init__()
        self.address, self.restarts = Address("127.0.0.1", free_port()), 0
        where = Path(self.name), Listener(self.address.host, self.address.port)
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
