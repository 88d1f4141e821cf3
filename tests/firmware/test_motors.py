"""However a run ends or loses a board, its motor stops. The motor is pin 5 of a fake board."""

import json
import signal
import time

import psutil
import pytest
from serial import Serial

from support.boards import flash
from support.rovers import (
    ACT,
    BLOCKS,
    DRIVES,
    EXITS,
    HANGS,
    IS_BRIEF,
    JAMS,
    LEAVES_IT_ON,
    RAISES,
    STOP,
    YIELDS_TEXT,
    Rover,
    command_driving,
    drive,
    experiment,
    flashed,
)
from support.running import run, wait_until, write
from swarmrig import RunError
from swarmrig.cli import main
from swarmrig.lab.broker.local import open_broker
from swarmrig.lab.fake_boards.board import FakeBoard
from swarmrig.lab.flashing.console import open_console
from swarmrig.lab.flashing.kit import SETTINGS
from swarmrig.record.rows import END, START
from swarmrig_protocol.messages import TIMEOUT, TURN

pytestmark = pytest.mark.board

# With this seed the partner is first paid after t = 5, when even a slow board has asked it.
HEAD_START = {"seed": 15}


def levels_of_one_drive(rows):
    """A stall of this machine times an ask out, which rightly stops the motor until the next."""
    stalls = (rows["event"] == TIMEOUT).sum()
    return ["010" + "10" * restarts for restarts in range(stalls + 1)]


def process_of(broker):
    children = psutil.Process().children(recursive=True)
    keeper = next(c for c in children if c.cmdline()[-1:] == [str(broker.process.folder)])
    return keeper.children()[0]


@pytest.mark.long
def test_at_the_horizon_and_between_replicates(rover, lab_broker):
    rows = drive(rover, DRIVES, horizon=8, replicates=2)
    assert rover.levels == "01010" and rover.log.count("the action has ended") == 2
    assert (rows["event"] == TIMEOUT).sum() == 2 and TURN not in rows["event"]


def test_at_consensus(rover, lab_broker):
    arms = {"p": [0.2, 0]}  # the partner soon takes the board's opinion
    result = run("mqtt", **experiment(DRIVES, arms=arms, stop_at_consensus=True), **HEAD_START)
    assert result.summary["consensus"][1] == 1 and rover.levels == "010"


@pytest.mark.long
def test_the_default_stop_waits_for_an_action_that_breaks_the_consensus(micropython, tmp_path):
    body = """
        from machine import Pin

        def act(arm):
            Pin(5, Pin.OUT).on()
            yield 4000 if arm == 2 else 0

        def stop():
            Pin(5, Pin.OUT).off()

        def reward(arm):
            return 1
    """
    # The partner takes the board's opinion, 1, while the board is still trying arm 2.
    settings = experiment(2, arms={"p": [0.2, 0]}, horizon=35)
    with flashed(tmp_path, body, "--no-watchdog"):
        rows = run("mqtt", **settings, **HEAD_START).turns()
    board, partner = (rows[(rows["robot"] == n) & (rows["event"] == TURN)] for n in (0, 1))
    assert board["opinion"][:1].tolist() == [2]
    assert partner["time"][partner["opinion"] == 1][0] < board["time"][0] - 10


@pytest.mark.long
def test_the_default_stop_waits_for_the_second_action_of_a_turn(micropython, tmp_path):
    rule = """
        async def tick(me, p, world):
            heard = await world.ask()
            if heard and heard != me.opinion:
                first = await world.pull(heard)
                second = await world.pull(heard)
                if first and second:
                    me.opinion = heard
    """
    body = """
        def act(arm):
            yield 3000

        def stop():
            pass

        def reward(arm):
            return 1
    """
    # The partner takes the board's opinion, 1, during the first of the board's two tries of arm 2.
    settings = experiment(2, arms={"p": [0.6, 0]}, rule={"file": "rule.py"}, horizon=45)
    with flashed(tmp_path, body, "--no-watchdog", "--rule", write("rule.py", rule)):
        rows = run("mqtt", **settings, **HEAD_START).turns()
    board, partner = (rows[(rows["robot"] == n) & (rows["event"] == TURN)] for n in (0, 1))
    assert board["opinion"][:1].tolist() == [2]
    assert partner["time"][partner["opinion"] == 1][0] < board["time"][0] - 15


@pytest.mark.long
def test_the_default_stop_ends_a_run_whose_body_has_finished(rover, lab_broker):
    settings = {"arms": {"p": [0, 0, 0.5]}, "start": {"states": [IS_BRIEF, 0]}, "horizon": 300}
    result = run("mqtt", **experiment(IS_BRIEF, **settings))
    assert result.summary["consensus"][IS_BRIEF] == 1 and result.turns()["time"].max() < 300
    rover.wait_until_stopped()


@pytest.mark.long
def test_at_the_end_with_no_action_under_way(rover, lab_broker):
    rows = drive(rover, LEAVES_IT_ON, horizon=8)
    rover.wait_until_stopped()
    assert rover.levels in levels_of_one_drive(rows)


@pytest.mark.long
def test_when_the_host_fails(rover, lab_broker):
    with pytest.raises(ZeroDivisionError):
        drive(rover, DRIVES, {0: lambda: 1 / 0})
    rover.wait_until_stopped()


@pytest.mark.long
@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_when_the_host_is_interrupted_or_killed(how, rover, lab_broker):
    with command_driving(rover) as host:
        host.send_signal(signal.Signals[how])
        rover.wait_until_stopped()
        time.sleep(1)
    assert rover.levels == "010" and "the action has ended" in rover.log


def test_when_the_host_is_killed_with_its_broker(rover):
    with command_driving(rover) as host:
        host.kill()
        rover.wait_until_stopped()


@pytest.mark.long
def test_a_slow_pace_neither_ends_an_action_nor_delays_its_stop(rover, lab_broker):
    slow = {"pace": 0.25, "topology": {"n": 3000}, "start": {"counts": [0, 0, 3000] + [0] * 8}}
    with command_driving(rover, **slow, stop_at_consensus=False) as host:
        time.sleep(3)
        assert rover.levels == "01"
        host.kill()
        rover.wait_until_stopped()


@pytest.mark.long
def test_while_the_host_is_frozen_and_then_the_run_goes_on(rover, lab_broker):
    def freeze():  # the host does nothing else while it calls this
        rover.wait_until_stopped()
        time.sleep(1)
        assert rover.levels == "010"

    rows = drive(rover, DRIVES, {0: freeze}, horizon=30)
    assert rover.levels == "01010"
    assert TURN not in rows["event"], "an action that was cut short earned a reward"


@pytest.mark.long
def test_while_the_broker_is_frozen(rover, lab_broker):
    """To the board, this is also what a Wi-Fi that has silently gone looks like."""
    broker = process_of(lab_broker)
    with command_driving(rover) as host:
        broker.suspend()
        try:
            rover.wait_until_stopped()
            time.sleep(1)
            host.kill()
        finally:
            broker.resume()
        time.sleep(1.5)  # the dead host's last beats arrive, and must start nothing
    assert rover.levels == "010"


@pytest.mark.long
def test_before_it_dials_a_lost_broker_again(rover, lab_broker):
    with command_driving(rover):
        process_of(lab_broker).kill()
        wait_until(lambda: "offline" in rover.log.partition("pin 5 = 1")[2])
    since_start = rover.log.partition("pin 5 = 1")[2]
    assert since_start.index("pin 5 = 0") < since_start.index("offline")


@pytest.mark.parametrize("arm, said", [(RAISES, "no sensor"), (YIELDS_TEXT, "ValueError")])
def test_on_an_error_in_the_body(arm, said, rover, lab_broker):
    with pytest.raises(RunError, match=said):
        drive(rover, arm)
    assert rover.levels == "010"


@pytest.mark.long
def test_on_an_error_in_the_rule(micropython, tmp_path):
    rule = f"""
        async def tick(me, p, world):
            if me.opinion == 1 and await world.ask() == 2:
                await world.pull({LEAVES_IT_ON})
                me.opinion = 99
    """
    with flashed(tmp_path, ACT + STOP, "--rule", write("rule.py", rule)) as (board, _):
        rover = Rover(board)
        with open_broker(None, for_lab=True), pytest.raises(RunError, match=r"board .*99"):
            drive(rover, 2, rule={"file": "rule.py"})
        assert rover.levels == "010"


@pytest.mark.long
@pytest.mark.parametrize("fault", ["crash", "reboot"])
def test_on_a_planned_fault(fault, rover, lab_broker):
    def check():
        assert rover.levels.startswith("010") and "the action has ended" in rover.log

    drive(rover, DRIVES, {14: check}, horizon=18, faults=[{"at": 8, fault: [0]}])
    assert not rover.is_moving()


@pytest.mark.long
def test_when_a_turn_is_abandoned(rover, lab_broker):
    seen = []
    faults = [{"at": 8, "crash": [1]}]  # so that the board asks in vain
    during = {16: lambda: seen.append(rover.levels)}
    rows = drive(rover, LEAVES_IT_ON, during, horizon=20, faults=faults)
    assert seen[0] in levels_of_one_drive(rows[rows["time"] < 8])


@pytest.mark.long
def test_on_ctrl_c_at_the_console(rover, lab_broker):
    with command_driving(rover), Serial(rover.board.port) as console:
        console.write(b"\x03")
        wait_until(lambda: "KeyboardInterrupt" in rover.log)
        assert rover.levels == "010" and "the action has ended" in rover.log


@pytest.mark.long
def test_on_a_crash_of_the_firmware(rover, lab_broker):
    with command_driving(rover, arm=EXITS):
        wait_until(lambda: "SystemExit" in rover.log)
        assert rover.levels == "010"


@pytest.mark.long
def test_by_the_default_watchdog_and_at_boot_before_the_wifi(micropython, tmp_path):
    with (
        flashed(tmp_path, ACT + STOP) as (board, _),
        command_driving(rover := Rover(board), arm=HANGS),
    ):
        wait_until(lambda: "wifi: joining" in rover.log.partition("pin 5 = 1")[2])
        assert "pin 5 = 0" in rover.log.partition("pin 5 = 1")[2].partition("wifi: joining")[0]


@pytest.mark.long
@pytest.mark.parametrize("settings", [None, b"{", b"{}"])
def test_at_boot_with_broken_settings(settings, micropython, tmp_path):
    with flashed(tmp_path, ACT + STOP) as (board, _):
        with open_console(board.port, 10) as console:  # it ends with machine.reset()
            console.remove(SETTINGS)
            if settings:
                console.write(SETTINGS, settings)
            console.evaluate("machine.Pin(5, machine.Pin.OUT).on()", "import machine")
            start = len(board.log)
        wait_until(lambda: "pin 5 = 0" in board.log[start:])


@pytest.mark.long
def test_a_stop_that_raises_ends_the_run_and_the_pins_are_released(rover, lab_broker):
    with command_driving(rover, arm=JAMS) as host:
        host.send_signal(signal.SIGINT)
        rover.wait_until_stopped()
        assert host.wait() == 1 and "jammed" in host.stderr.read()


def test_a_stop_that_works_only_once_fails_at_the_flash(micropython, monkeypatch, capsys):
    monkeypatch.setenv("SWARMRIG_WIFI_PASSWORD", "any")
    body = write("body.py", "motors = [1]\ndef stop():\n motors.pop()")
    with FakeBoard() as board:
        assert flash([board], "--body", body) == 1
    assert "IndexError" in capsys.readouterr().out


@pytest.mark.long
def test_an_action_that_blocks_for_longer_than_a_permit_is_still_paid(old_rover, lab_broker):
    rows = drive(old_rover, BLOCKS, horizon=20)
    assert rows["event"][1] == TURN and rows["latency"][1] > 3.5


class TestABodyWithoutStop:
    @pytest.mark.long
    def test_finishes_a_brief_action_at_the_end_and_is_not_reset(self, old_rover, lab_broker):
        rows = drive(old_rover, IS_BRIEF, horizon=4, pace=10, replicates=3)
        assert TURN in rows["event"] and not old_rover.is_moving()
        assert "wifi" not in old_rover.log.partition("pin 5 = 1")[2]

    @pytest.mark.long
    def test_lets_go_of_its_pins_after_an_exception(self, old_rover, lab_broker):
        with pytest.raises(RunError, match="no sensor"):
            drive(old_rover, RAISES)
        old_rover.wait_until_stopped()

    @pytest.mark.long
    def test_stops_between_replicates_and_joins_the_next(self, old_rover, lab_broker):
        rows = drive(old_rover, DRIVES, horizon=8, replicates=2)
        old_rover.wait_until_stopped()
        assert old_rover.levels == "01010" and (rows["event"] == END).sum() == 2
        assert rows[rows["event"] == START][["life", "opinion"]].tolist() == [(0, 1), (0, 1)]

    @pytest.mark.long
    def test_stops_when_the_host_is_killed(self, old_rover, lab_broker):
        with command_driving(old_rover) as host:
            host.kill()
            old_rover.wait_until_stopped()

    @pytest.mark.long
    def test_stays_out_of_the_run_after_a_planned_crash(self, old_rover, lab_broker):
        def wait_for_its_return():
            wait_until(lambda: "online" in old_rover.log.partition("pin 5 = 1")[2])

        faults = [{"at": 8, "crash": [0]}]
        rows = drive(old_rover, DRIVES, {9: wait_for_its_return}, horizon=35, faults=faults)
        assert old_rover.levels == "010" and (rows["event"] == START).sum() == 1

    @pytest.mark.long
    def test_lets_go_of_its_pins_after_the_watchdog(self, old_rover, lab_broker, capsys):
        with command_driving(old_rover, arm=HANGS) as host:
            host.kill()
            wait_until(lambda: not old_rover.is_moving())
            capsys.readouterr()
            assert main(["boards", "--json", "--wait=60"]) == 0
        assert json.loads(capsys.readouterr().out)[0]["reset"] == "watchdog"
