"""Functions that run in other Python processes. As a program, this module is such a process.

The usual pools do not fit. `multiprocessing` imports the user's script again. It and loky lose
every task when one worker dies, and leave their workers running when the host is killed.
"""

import os
import pickle
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from subprocess import Popen
from threading import Lock, Thread
from typing import Generic, TypeVar, cast

from swarmrig.errors import WorkerDied
from swarmrig.support.processes import end_child, start_python

Task = TypeVar("Task")
Result = TypeVar("Result")


class Worker(Generic[Task, Result]):
    """Calls one function in a process that ends with this one. It is sent the function once."""

    def __init__(self, function: Callable[[Task], Result]) -> None:
        self._function = pickle.dumps(function)
        self._process: Popen[bytes] | None = None
        self._is_closed = False
        self._lock = Lock()  # another thread may close the worker while this one starts it

    def start(self) -> Popen[bytes]:
        """Returns the process, or a new one if it has died, once it has imported the function."""
        with self._lock:
            if self._is_closed:
                raise ValueError("the worker is closed")
            if self._process:
                return self._process
            # -P keeps a file in the current folder from being imported in place of a library.
            process = self._process = start_python("-P", "-m", __name__)
        self._exchange(process, self._function)
        return process

    def call(self, task: Task) -> Result:
        """Raises what the function raises, or `WorkerDied`."""
        return self._exchange(self.start(), pickle.dumps(task))

    def close(self) -> None:
        """Does not wait for a call that is under way."""
        with self._lock:
            self._is_closed = True
            if process := self._process:
                end_child(process)

    def _exchange(self, process: Popen[bytes], request: bytes) -> Result:
        assert process.stdin and process.stdout
        try:
            process.stdin.write(request)
            process.stdin.flush()
            result, error = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._process = None
            status = end_child(process)
            error = WorkerDied(f"its worker died, with status {status}. Is memory short?")
        if error:
            raise error
        return cast(Result, result)


@contextmanager
def worker_pool(
    function: Callable[[Task], Result], tasks: Sequence[Task], size: int
) -> Iterator[list[Future[Result]]]:
    """Gives a future for each task. Workers take the tasks in order, except cancelled ones.

    A task whose worker dies is tried once more, and then fails alone. Once the function itself
    has raised, no further task begins. Leaving the block kills the workers.
    """
    futures: list[Future[Result]] = [Future() for _ in tasks]
    waiting = deque(zip(tasks, futures, strict=True))
    workers = [Worker(function) for _ in range(size)]
    with ThreadPoolExecutor(size) as threads:
        try:
            for worker in workers:
                threads.submit(_keep_busy, worker, waiting)
            yield futures
        finally:
            waiting.clear()
            for worker in workers:
                worker.close()


def _keep_busy(worker: Worker[Task, Result], waiting: deque[tuple[Task, Future[Result]]]) -> None:
    # It takes no task until it is ready, since the caller may finish them all sooner. If it cannot
    # start, its first task meets the same error and reports it.
    with suppress(Exception):
        worker.start()
    with suppress(IndexError):  # no task is left
        while True:
            task, future = waiting.popleft()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(_call_with_retry(worker, task))
                except Exception as error:
                    if not isinstance(error, WorkerDied):
                        waiting.clear()
                    future.set_exception(error)


def _call_with_retry(worker: Worker[Task, Result], task: Task) -> Result:
    with suppress(WorkerDied):
        return worker.call(task)
    return worker.call(task)


def _serve() -> None:
    """The function and then its tasks come on standard input. Each gets one reply."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what the function prints must not land among the replies
    function = pickle.load(sys.stdin.buffer)
    tasks: SimpleQueue[object] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                tasks.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)  # the host has ended or died, and nobody wants the task under way

    Thread(target=listen).start()
    reply: tuple[object, Exception | None] = None, None  # the first says only that it is ready
    try:
        while True:
            replies.write(pickle.dumps(reply))
            replies.flush()
            try:
                reply = function(tasks.get()), None
            except Exception as error:
                reply = None, error
    finally:
        os._exit(1)  # an ordinary exit would wait for the listener


if __name__ == "__main__":
    with suppress(EOFError, pickle.UnpicklingError):  # the host died before it sent the function
        _serve()
