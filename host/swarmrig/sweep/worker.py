"""A local worker: cells come on standard input, and their outcomes go to standard output."""

import os
import pickle
import sys
from queue import SimpleQueue
from threading import Thread
from typing import Any

from swarmrig.sweep.measuring import run_cell


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a rule may print
    requests: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)  # the sweep has ended or died, and nobody wants the cell under way

    Thread(target=listen).start()
    try:
        while True:
            pickle.dump(run_cell(*requests.get()), answers)
            answers.flush()
    finally:
        os._exit(1)  # without waiting for the listener


if __name__ == "__main__":
    main()
