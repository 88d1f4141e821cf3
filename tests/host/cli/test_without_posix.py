"""What Windows lacks is taken away from a process, which must refuse or skip, and not crash."""

import subprocess
import sys

import pytest

from support.running import ROOT, write

WITHOUT_POSIX = """
import os, runpy, signal, sys
import psutil  # Its Linux half needs some of what is taken away.

sys.modules.update(pty=None, tty=None, resource=None)
for name in "SIGHUP", "SIGSTOP", "SIGCONT", "SIGKILL":
    vars(signal).pop(name, None)
for name in "openpty", "killpg", "ttyname":
    vars(os).pop(name, None)
runpy.run_module(sys.argv.pop(1), run_name="__main__")
"""


def without_posix(*arguments):
    command = [sys.executable, "-c", WITHOUT_POSIX, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_fake_boards_are_refused_in_one_sentence():
    done = without_posix("swarmrig", "boards", "--virtual=2")
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and "Windows lacks" in line


def test_a_users_project_skips_only_the_tests_on_fake_boards():
    write("bench.toml", "virtual = 2")
    write("test_mine.py", "def test_boards(swarm): pass\ndef test_other(): pass")
    done = without_posix("pytest", "-rs", "test_mine.py")
    assert "1 passed, 1 skipped" in done.stdout and "Windows lacks" in done.stdout


@pytest.mark.long
def test_our_own_tests_are_all_collected_and_those_that_need_posix_are_skipped():
    chosen = "test_a_terminal_gets or test_the_disk_fills or test_the_log_has"
    done = without_posix("pytest", "-p", "no:cacheprovider", "-k", chosen, ROOT / "tests")
    assert done.returncode == 0 and "needs POSIX" in done.stdout, done.stdout
    assert " passed" not in done.stdout
