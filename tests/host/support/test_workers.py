"""The workers here call `eval`, so that each task can be a line of Python."""

import os
import pickle
import signal
import sys
from concurrent.futures import wait
from contextlib import closing
from pathlib import Path
from subprocess import PIPE

import psutil
import pytest

from support.platforms import needs_posix
from support.running import have_ended, wait_until, write
from swarmrig.errors import BROKER, Halted, RunError, WorkerDied
from swarmrig.support.workers import Worker, worker_pool

HOST = """
    import time
    from swarmrig.support.processes import scratch_folder
    from swarmrig.support.workers import worker_pool

    busy = "open('began', 'w').close(), __import__('time').sleep(600)"
    with scratch_folder() as folder, worker_pool(eval, [busy, "2 + 2"], 2) as futures:
        futures[1].result()
        try:
            print(folder, flush=True)
            time.sleep(600)
        except KeyboardInterrupt:
            time.sleep(0.3)
            print(futures[0].running(), open("began").read())
"""


def test_a_task_that_kills_its_worker_is_tried_twice_and_loses_no_other():
    fatal = "print(file=open('tries', 'a'), flush=True), __import__('os')._exit(9)"
    with worker_pool(eval, ["1", fatal, "print('noise', flush=True) or 3"], 1) as futures:
        assert [futures[0].result(), futures[2].result()] == [1, 3]
    with pytest.raises(WorkerDied, match="status 9"):
        futures[1].result()
    assert Path("tries").read_text() == "\n\n"


def test_no_task_begins_once_one_has_raised_or_if_it_was_cancelled():
    touch = "open('touched', 'w')"
    with worker_pool(eval, [touch, "1 / 0", touch], 1) as futures:
        assert futures[0].cancel()
        assert isinstance(futures[1].exception(), ZeroDivisionError)
        assert not wait([futures[2]], timeout=0.2).done
    assert not Path("touched").exists()


def test_a_file_in_the_current_folder_is_not_taken_for_a_library():
    write("random.py", "raise SystemExit")
    with closing(Worker(eval)) as worker:
        assert worker.call("__import__('random').randrange(1)") == 0


@needs_posix
@pytest.mark.parametrize("ending", ["SIGKILL", "SIGINT"])
def test_a_host_leaves_nothing_behind_and_keeps_ctrl_c_to_itself(ending):
    command = [sys.executable, write("host.py", HOST)]
    with psutil.Popen(command, stdout=PIPE, text=True, start_new_session=True) as host:
        try:
            folder = Path(host.stdout.readline().strip())
            wait_until(Path("began").exists)
            family = host.children(recursive=True)
            assert len(family) == 3 and folder.is_dir()
            Path("began").write_text("once")  # a worker that died and began again would empty it
        finally:
            os.killpg(host.pid, signal.Signals[ending])
        assert host.stdout.read() == ("True once\n" if ending == "SIGINT" else "")
    wait_until(lambda: have_ended(family) and not folder.exists())


@pytest.mark.parametrize("error", [Halted(), RunError("give ", BROKER)])
def test_an_error_keeps_its_type_and_fields_between_processes(error):
    error.folder = Path("runs/one")
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), vars(copy), copy.pieces) == (type(error), vars(error), error.pieces)
