"""However a run ends or loses a board, its motor stops. The motor is pin 5 of a virtual board."""

import json
import re
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
import pytest
from serial import Serial

from support.boards import flash
from support.brokers import OwnBroker
from support.running import SWARMRIG, run, wait_until, write
from swarmrig import RunError
from swarmrig.broker.local import free_port, open_broker
from swarmrig.cli import main
from swarmrig.fleet.flashing.console import open_console
from swarmrig.fleet.flashing.kit import SETTINGS
from swarmrig.fleet.virtual.board import VirtualBoard
from swarmrig.record.rows import END, START
from swarmrig_protocol.messages import TIMEOUT, TURN

pytestmark = pytest.mark.board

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
    with pytest.MonkeyPatch.context() as patch, VirtualBoard() as board:
        patch.setenv("SWARMRIG_LAB", str(folder / "lab-secrets"))
        patch.setenv("SWARMRIG_WIFI_PASSWORD", "any")
        assert flash([board], "--body", write(folder / "body.py", body), *arguments) == 0
        yield board, str(folder / "lab-secrets")


def shared_board(body, *arguments):
    """A fixture for a board that is flashed once."""

    def board(tmp_path_factory, micropython):
        with flashed(tmp_path_factory.mktemp("rover"), body, *arguments) as board_and_lab:
            yield board_and_lab

    return pytest.fixture(board, scope="module")


board_with_stop = shared_board(ACT + SENSOR + STOP, "--no-watchdog")  # it then boots 2 s sooner
board_without_stop = shared_board(ACT + END_SWITCH)


def watched(board, lab, monkeypatch):
    monkeypatch.setenv("SWARMRIG_LAB", lab)
    return Rover(board)


@pytest.fixture
def rover(board_with_stop, monkeypatch):
    return watched(*board_with_stop, monkeypatch)


@pytest.fixture
def old_rover(board_without_stop, monkeypatch):
    """Its body has `act`, but no `stop` hook."""
    return watched(*board_without_stop, monkeypatch)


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


@pytest.fixture
def lab_broker():
    """It outlasts the run, so that no board stops merely because its connection has closed."""
    with open_broker(None, for_lab=True) as broker:
        yield broker


def process_of(broker):
    children = psutil.Process().children(recursive=True)
    keeper = next(c for c in children if c.cmdline()[-1:] == [str(broker.tether.folder)])
    return keeper.children()[0]


def test_at_the_horizon_and_between_replicates(rover, lab_broker):
    rows = drive(rover, DRIVES, horizon=8, replicates=2)
    assert rover.levels == "01010" and rover.log.count("the action has ended") == 2
    assert (rows["event"] == TIMEOUT).sum() == 2 and TURN not in rows["event"]


def test_at_consensus(rover, lab_broker):
    arms = {"p": [0.2, 0]}  # the partner soon takes the board's opinion
    result = run("mqtt", **experiment(DRIVES, arms=arms, stop_at_consensus=True))
    assert result.summary["consensus"][1] == 1 and rover.levels == "010"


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
        rows = run("mqtt", **settings).turns()
    board, partner = (rows[(rows["robot"] == n) & (rows["event"] == TURN)] for n in (0, 1))
    assert board["opinion"][:1].tolist() == [2]
    assert partner["time"][partner["opinion"] == 1][0] < board["time"][0] - 10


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
        rows = run("mqtt", **settings).turns()
    board, partner = (rows[(rows["robot"] == n) & (rows["event"] == TURN)] for n in (0, 1))
    assert board["opinion"][:1].tolist() == [2]
    assert partner["time"][partner["opinion"] == 1][0] < board["time"][0] - 15


def test_the_default_stop_ends_a_run_whose_body_has_finished(rover, lab_broker):
    settings = {"arms": {"p": [0, 0, 0.5]}, "start": {"states": [IS_BRIEF, 0]}, "horizon": 300}
    result = run("mqtt", **experiment(IS_BRIEF, **settings))
    assert result.summary["consensus"][IS_BRIEF] == 1 and result.turns()["time"].max() < 300
    rover.wait_until_stopped()


def test_at_the_end_with_no_action_under_way(rover, lab_broker):
    drive(rover, LEAVES_IT_ON, horizon=8)
    rover.wait_until_stopped()
    assert rover.levels == "010"


def test_when_the_host_fails(rover, lab_broker):
    with pytest.raises(ZeroDivisionError):
        drive(rover, DRIVES, {0: lambda: 1 / 0})
    rover.wait_until_stopped()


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


def test_a_slow_pace_neither_ends_an_action_nor_delays_its_stop(rover, lab_broker):
    slow = {"pace": 0.25, "topology": {"n": 3000}, "start": {"counts": [0, 0, 3000] + [0] * 8}}
    with command_driving(rover, **slow, stop_at_consensus=False) as host:
        time.sleep(3)
        assert rover.levels == "01"
        host.kill()
        rover.wait_until_stopped()


def test_while_the_host_is_frozen_and_then_the_run_goes_on(rover, lab_broker):
    def freeze():  # the host does nothing else while it calls this
        rover.wait_until_stopped()
        time.sleep(1)
        assert rover.levels == "010"

    rows = drive(rover, DRIVES, {0: freeze}, horizon=30)
    assert rover.levels == "01010"
    assert TURN not in rows["event"], "an action that was cut short earned a reward"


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


def test_before_it_dials_a_lost_broker_again(rover, lab_broker):
    with command_driving(rover):
        process_of(lab_broker).kill()
        wait_until(lambda: "offline" in rover.log.partition("pin 5 = 1")[2])
    since_start = rover.log.partition("pin 5 = 1")[2]
    assert since_start.index("pin 5 = 0") < since_start.index("offline")


@pytest.mark.parametrize("arm, said", [(RAISES, "no sensor"), (YIELDS_TEXT, "ValueError")])
def test_on_a_fault_in_the_body(arm, said, rover, lab_broker):
    with pytest.raises(RunError, match=said):
        drive(rover, arm)
    assert rover.levels == "010"


def test_on_a_fault_in_the_rule(micropython, tmp_path):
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


@pytest.mark.parametrize("fault", ["crash", "reboot"])
def test_on_a_planned_fault(fault, rover, lab_broker):
    def check():
        assert rover.levels.startswith("010") and "the action has ended" in rover.log

    drive(rover, DRIVES, {14: check}, horizon=18, faults=[{"at": 8, fault: [0]}])
    assert not rover.is_moving()


def test_when_a_turn_is_abandoned(rover, lab_broker):
    def check():
        assert rover.levels == "010"

    faults = [{"at": 8, "crash": [1]}]  # so that the board asks in vain
    drive(rover, LEAVES_IT_ON, {16: check}, horizon=20, faults=faults)


def test_on_ctrl_c_at_the_console(rover, lab_broker):
    with command_driving(rover), Serial(rover.board.port) as console:
        console.write(b"\x03")
        wait_until(lambda: "KeyboardInterrupt" in rover.log)
        assert rover.levels == "010" and "the action has ended" in rover.log


def test_on_a_crash_of_the_firmware(rover, lab_broker):
    with command_driving(rover, arm=EXITS):
        wait_until(lambda: "SystemExit" in rover.log)
        assert rover.levels == "010"


def test_by_the_default_watchdog_and_at_boot_before_the_wifi(micropython, tmp_path):
    with (
        flashed(tmp_path, ACT + STOP) as (board, _),
        command_driving(rover := Rover(board), arm=HANGS),
    ):
        wait_until(lambda: "wifi: joining" in rover.log.partition("pin 5 = 1")[2])
        assert "pin 5 = 0" in rover.log.partition("pin 5 = 1")[2].partition("wifi: joining")[0]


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


def test_a_stop_that_raises_ends_the_run_and_the_pins_are_released(rover, lab_broker):
    with command_driving(rover, arm=JAMS) as host:
        host.send_signal(signal.SIGINT)
        rover.wait_until_stopped()
        assert host.wait() == 1 and "jammed" in host.stderr.read()


def test_a_stop_that_works_only_once_fails_at_the_flash(micropython, monkeypatch, capsys):
    monkeypatch.setenv("SWARMRIG_WIFI_PASSWORD", "any")
    body = write("body.py", "motors = [1]\ndef stop():\n motors.pop()")
    with VirtualBoard() as board:
        assert flash([board], "--body", body) == 1
    assert "IndexError" in capsys.readouterr().out


def test_an_action_that_blocks_for_longer_than_a_permit_is_still_paid(old_rover, lab_broker):
    rows = drive(old_rover, BLOCKS, horizon=20)
    assert rows["event"][1] == TURN and rows["latency"][1] > 3.5


class TestABodyWithoutStop:
    def test_finishes_a_brief_action_at_the_end_and_is_not_reset(self, old_rover, lab_broker):
        rows = drive(old_rover, IS_BRIEF, horizon=4, pace=10, replicates=3)
        assert TURN in rows["event"] and not old_rover.is_moving()
        assert "wifi" not in old_rover.log.partition("pin 5 = 1")[2]

    def test_lets_go_of_its_pins_after_an_exception(self, old_rover, lab_broker):
        with pytest.raises(RunError, match="no sensor"):
            drive(old_rover, RAISES)
        old_rover.wait_until_stopped()

    def test_stops_between_replicates_and_joins_the_next(self, old_rover, lab_broker):
        rows = drive(old_rover, DRIVES, horizon=8, replicates=2)
        old_rover.wait_until_stopped()
        assert old_rover.levels == "01010" and (rows["event"] == END).sum() == 2
        assert rows[rows["event"] == START][["life", "opinion"]].tolist() == [(0, 1), (0, 1)]

    def test_stops_when_the_host_is_killed(self, old_rover, lab_broker):
        with command_driving(old_rover) as host:
            host.kill()
            old_rover.wait_until_stopped()

    def test_stays_out_of_the_run_after_a_planned_crash(self, old_rover, lab_broker):
        def wait_for_its_return():
            wait_until(lambda: "online" in old_rover.log.partition("pin 5 = 1")[2])

        faults = [{"at": 8, "crash": [0]}]
        rows = drive(old_rover, DRIVES, {9: wait_for_its_return}, horizon=35, faults=faults)
        assert old_rover.levels == "010" and (rows["event"] == START).sum() == 1

    def test_lets_go_of_its_pins_after_the_watchdog(self, old_rover, lab_broker, capsys):
        with command_driving(old_rover, arm=HANGS) as host:
            host.kill()
            wait_until(lambda: not old_rover.is_moving())
            capsys.readouterr()
            assert main(["boards", "--json", "--wait=60"]) == 0
        assert json.loads(capsys.readouterr().out)[0]["reset"] == "watchdog"


class TestTheEmergencyStop:
    def test_halts_the_body_and_ends_a_run_that_holds_the_broker(self, rover, capsys):
        with command_driving(rover, replicates=2) as host:
            assert main(["boards", "--stop", "--wait=60"]) == 0
            assert rover.levels == "010" and rover.id in capsys.readouterr().out
            assert host.wait() == 1 and "halted by `swarmrig boards --stop`" in host.stderr.read()
        assert rover.levels == "010"

    def test_ends_a_sweep(self, rover):
        with command_driving(rover, "sweep", "--vary=rate=1,2") as host:
            assert main(["boards", "--stop", "--wait=60"]) == 0
            assert host.wait(30) == 1 and "halted" in host.stderr.read()
        assert rover.levels == "010"

    def test_ends_a_sweep_that_is_not_listening_to_the_boards(self, rover):
        cells = '--vary=robots={},{boards="all",places=[0]}'  # the first has no board
        with start_command("sweep", cells, robots={}, horizon=20) as host:
            wait_until(lambda: any("swarmrig.sweep.worker" in c.cmdline() for c in host.children()))
            assert main(["boards", "--stop", "--wait=60"]) == 0
            assert host.wait() == 1 and "halted" in host.stderr.read()
        assert rover.levels == "0"

    def test_ends_a_sweep_whose_worker_is_still_starting(self, rover):
        with start_command("sweep", "--vary=rate=1", horizon=8) as host:
            (worker,) = wait_until(
                lambda: [c for c in host.children() if "swarmrig.sweep.worker" in c.cmdline()]
            )
            worker.suspend()
            try:
                assert main(["boards", "--stop", "--wait=60"]) == 0
            finally:
                worker.resume()
            assert host.wait() == 1 and "halted" in host.stderr.read()
        assert rover.levels == "0"

    def test_ends_a_run_that_is_still_starting(self, rover):
        def halt(text, fraction):
            if text == "building the graph":
                assert main(["boards", "--stop", "--wait=60"]) == 0

        with pytest.raises(RunError, match="halted"):
            run("mqtt", **experiment(DRIVES, horizon=8), progress=halt)
        assert rover.levels == "0"

    def test_ends_a_run_whose_broker_it_could_not_reach(self, rover, lab_broker):
        def halt_in_vain():
            nowhere = f"--broker=mqtt://127.0.0.1:{free_port()}"
            assert main(["boards", "--stop", "--wait=0", nowhere]) == 1

        with pytest.raises(RunError, match="halted"):
            drive(rover, DRIVES, {0: halt_in_vain}, horizon=50)
        assert rover.levels == "010"

    def test_reaches_boards_on_the_users_own_broker(self, micropython, monkeypatch, capsys):
        monkeypatch.setenv("SWARMRIG_WIFI_PASSWORD", "any")
        with OwnBroker("embedded") as own, VirtualBoard() as away, VirtualBoard() as at_home:
            assert flash([away], "--wifi=lab", "--broker", own.address, as_typed=True) == 0
            assert main(["boards", "--stop", "--wait=60"]) == 0
            assert flash([at_home]) == 0
            capsys.readouterr()
            assert main(["boards", "--stop", "--wait=60"]) == 0
        assert capsys.readouterr().out.count("has stopped") == 2

    def test_holds_when_a_frozen_host_wakes(self, rover, lab_broker):
        with command_driving(rover) as host:
            host.suspend()
            assert main(["boards", "--stop", "--wait=60"]) == 0
            host.resume()
            assert host.wait() == 1
        assert rover.levels == "010"

    def test_releases_what_a_body_without_stop_has_left_on(self, old_rover):
        drive(old_rover, LEAVES_IT_ON, horizon=8)
        assert old_rover.is_moving()
        assert main(["boards", "--stop", "--wait=60"]) == 0
        old_rover.wait_until_stopped()

    def test_names_a_board_whose_stop_fails(self, rover, lab_broker, capsys):
        with command_driving(rover, arm=JAMS):
            assert main(["boards", "--stop", "--wait=60"]) == 1
            rover.wait_until_stopped()
        assert re.search(f"{rover.id} failed .*jammed", capsys.readouterr().err)

    def test_with_no_run_names_the_boards_that_do_not_confirm(
        self, micropython, monkeypatch, broker_name, capsys
    ):
        monkeypatch.setenv("SWARMRIG_WIFI_PASSWORD", "any")
        with VirtualBoard() as bodiless:
            assert flash([bodiless]) == 0
            stop = ["boards", "--stop", "--broker", broker_name]
            assert main([*stop, "--wait=60"]) == 0
            assert f"Board {bodiless.id} has stopped" in capsys.readouterr().out
        assert main([*stop, "--wait=1"]) == 1
        assert f"no confirmation came from {bodiless.id}" in capsys.readouterr().err
