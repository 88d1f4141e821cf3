"""A fake board whose motor is pin 5, and runs that set it going."""

import json
import re
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from support.boards import flash
from support.running import SWARMRIG, run, wait_until, write
from swarmrig.lab.fake_boards.board import FakeBoard

# The arm that is pulled chooses what the body does, so that one flash serves many tests.
DRIVES, IS_BRIEF, RAISES, HANGS, BLOCKS, LEAVES_IT_ON, JAMS, EXITS, YIELDS_TEXT = range(2, 11)
ACT = f"""
    import sys, time
    from machine import Pin

    MOTOR = Pin(5, Pin.OUT)
    is_jammed = False

    def act(arm):
        global is_jammed
        MOTOR.on()
        is_jammed = arm == {JAMS}
        try:
            yield 100
            if arm == {RAISES}:
                raise OSError("no sensor")
            elif arm == {HANGS}:
                time.sleep(1000)
            elif arm == {EXITS}:
                sys.exit()
            elif arm == {LEAVES_IT_ON}:
                return
            elif arm == {BLOCKS}:
                time.sleep(2.5)
                yield 100
                time.sleep(1)
            elif arm != {IS_BRIEF}:
                while True:
                    yield "soon" if arm == {YIELDS_TEXT} else 20
            MOTOR.off()
        finally:
            print("the action has ended")
"""
STOP = """
    def stop():
        if is_jammed:
            raise OSError("jammed")
        MOTOR.off()
"""
END_SWITCH = """
    stop = Pin(4, Pin.IN)  # it can be called, as any pin can, but it is no hook
"""
SENSOR = """
    def reward(arm):
        return 0
"""


class Rover:
    """A board with a motor, seen from the start of one test."""

    def __init__(self, board):
        self.board, self.id = board, board.id
        self._start = len(board.log)

    @property
    def log(self):
        return self.board.log[self._start :]

    @property
    def levels(self):
        """What the pin has been, as in "010", without repeats."""
        return re.sub(r"(.)\1+", r"\1", "0" + "".join(re.findall(r"pin 5 = (\d)", self.log)))

    def is_moving(self):
        return self.levels.endswith("1")

    def wait_until_stopped(self):
        """Within 3 s. They are counted in naps, so that a stall of this machine does not count."""
        for _ in range(150):
            if not self.is_moving():
                return
            time.sleep(0.02)
        pytest.fail("the motor is still on")


@contextmanager
def flashed(folder, body, *arguments):
    with pytest.MonkeyPatch.context() as patch, FakeBoard() as board:
        patch.setenv("SWARMRIG_LAB", str(folder / "lab-secrets"))
        patch.setenv("SWARMRIG_WIFI_PASSWORD", "any")
        assert flash([board], "--body", write(folder / "body.py", body), *arguments) == 0
        yield board, str(folder / "lab-secrets")


def experiment(arm, **changes):
    """The board, robot 0, hears of `arm` at each wake and pulls it. Nothing pays."""
    return {
        "topology": {"n": 2},
        "robots": {"boards": "all", "places": [0]},
        "arms": {"p": [0] * YIELDS_TEXT},
        "start": {"states": [1, arm]},
        "rule": {"mu": 0},
        "clock": "periodic",
        "pace": 5,
        "horizon": 600,
    } | changes


def drive(rover, arm, during=(), **changes):
    """Runs the experiment, and returns the board's rows. `during` waits for the motor to start."""
    settings, pending = experiment(arm, **changes), sorted(during)

    def progress(text, fraction):
        if pending and "1" in rover.levels and (fraction or 0) * settings["horizon"] > pending[0]:
            during[pending.pop(0)]()

    rows = run("mqtt", **settings, progress=progress).turns()
    assert not pending
    return rows[rows["robot"] == 0]


def start_command(*command, arm=DRIVES, **changes):
    """`swarmrig run`, or `command`, in a process of its own."""
    lines = []
    for key, value in experiment(arm, **changes).items():
        table = value if isinstance(value, dict) else {None: value}
        lines += [f"{key}{f'.{k}' if k else ''} = {json.dumps(v)}" for k, v in table.items()]
    arguments = [*SWARMRIG, *(command or ["run"]), write("drive.toml", "\n".join(lines))]
    return psutil.Popen(arguments, stderr=subprocess.PIPE, text=True)


@contextmanager
def command_driving(rover, *command, **changes):
    """As `start_command`, once the motor is on."""
    with start_command(*command, **changes) as host:
        try:
            wait_until(lambda: rover.is_moving() or host.poll() is not None)
            assert rover.is_moving(), host.stderr.read()
            yield host
        finally:
            with suppress(psutil.NoSuchProcess):
                host.kill()
            if host.wait() < 0:  # the board would wait ten seconds for a killed host
                rover.board.power_cycle()
