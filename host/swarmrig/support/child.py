"""A module of ours as a child on two pipes. It must end itself when its standard input closes."""

import os
import subprocess
import sys
from contextlib import suppress

from swarmrig.support.tether import DETACHED


def start_child(module: str, *arguments: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        # -P keeps a file in the current folder from being imported in place of a library.
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        **DETACHED,
    )


def end_child(child: subprocess.Popen[bytes]) -> int:
    child.kill()
    for pipe in filter(None, (child.stdin, child.stdout)):
        with suppress(OSError):
            pipe.close()
    return child.wait()
