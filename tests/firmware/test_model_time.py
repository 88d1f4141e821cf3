"""A robot knows the model time of each wake, from the host's beats and its own clock."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from support.bench import INTERVAL, PERIOD, beat_message
from support.running import ENDLESS, on_micropython, plan_of, run
from swarmrig.engines.virtual.swarm import VirtualSwarm
from swarmrig.model.rules.operations import OPERATIONS
from swarmrig_protocol import messages as m
from swarmrig_robot.model_time import ModelTime
from swarmrig_robot.robot import Robot


def note_wakes(monkeypatch, note):
    wake = Robot.wake

    def noting(robot, now):
        due = robot.player and robot.player.clock.due
        next_due = wake(robot, now)
        if robot.player and robot.player.turn.began == due:
            note(robot.player)
        return next_due

    monkeypatch.setattr(Robot, "wake", noting)


@pytest.fixture(autouse=True)
def every_rule_needs_the_time(monkeypatch):
    monkeypatch.setitem(OPERATIONS, "pull", replace(OPERATIONS["pull"], needs_wake_time=True))


@pytest.fixture
def play(monkeypatch):
    def play(**settings):
        """The record, and for each wake the robot, its life, its time and the true time."""
        plan = plan_of(engine="virtual", topology={"n": 10}, **ENDLESS | {"horizon": 60} | settings)
        record, wakes = [], []
        note_wakes(
            monkeypatch,
            lambda p: wakes.append((p.index, p.life, p.time(), beats.clock.time(swarm.now))),
        )
        swarm = VirtualSwarm(plan, 0, SimpleNamespace(write=record.append, end=id))
        beats = swarm.coordinator.beats
        swarm.run()
        return np.concatenate(record), *np.array(wakes).T

    return play


REBOOT = {"faults": [{"at": 12.3, "reboot": [0, 1, 2]}]}


@pytest.mark.parametrize(
    "settings",
    [{}, {"rate": 0.37}, {"clock": "periodic"}, REBOOT, {"rule": {"name": "ucb"}, "rate": 3}],
)
def test_on_a_perfect_network_it_is_the_time_in_the_record(settings, play):
    rows, robots, _, times, _ = play(**settings)
    turns = rows[rows["event"] == m.TURN]
    assert len(turns) > 100 and turns["robot"].tolist() == robots.tolist()
    assert times == pytest.approx(turns["time"], abs=1.1e-6)  # one tick


@pytest.mark.parametrize("speed", [0.1, 0.7, 10])
def test_the_speed_of_the_clocks_does_not_skew_it_nor_a_reboot_reset_it(speed, play):
    _, _, lives, times, truth = play(network={"clock_speed": speed}, **REBOOT)
    assert lives.any() and times == pytest.approx(truth, abs=1e-4)


def test_a_clock_that_drifts_is_measured_by_the_second_beat(play):
    *_, times, truth = play(network={"clock_drift": 0.9})
    assert (abs(times - truth) <= 0.9 * truth + 1e-4).all()
    # A robot that ran ahead before that beat waits for the true time to catch up.
    assert times[truth > 9.5] == pytest.approx(truth[truth > 9.5], abs=1e-4)


def test_on_a_bad_network_it_is_close_and_never_goes_back(play):
    network = {"latency_ms": 20, "jitter_ms": 30, "loss": 0.2, "duplicate": 0.2, "reorder": 0.2}
    _, robots, _, times, truth = play(network=network, horizon=200)
    assert abs(times - truth).max() < 0.3 and abs(times - truth).mean() < 0.05
    assert all((np.diff(times[robots == robot]) >= 0).all() for robot in range(10))


@pytest.mark.long
def test_over_mqtt_it_follows_the_automatic_pace(monkeypatch):
    times = {}
    note_wakes(
        monkeypatch,
        lambda p: times.update({(p.index, p.reports.count - (p.turn.coroutine is None)): p.time()}),
    )
    rows = run("mqtt", **ENDLESS, topology={"n": 10}, horizon=20).turns()
    rows = rows[rows["event"] == m.TURN]
    known = [times.get((robot, number), np.nan) for robot, number in rows[["robot", "number"]]]
    # The median, since a busy machine may hold up a beat or a report.
    assert np.nanmedian(abs(known - (rows["time"] - rows["duration"]))) < 0.2


def beat(**fields):
    payload = beat_message(1, m.RUN, **fields)
    return m.BEAT.unpack(payload) + m.MODEL_TIME.unpack(payload[m.BEAT.size :])[2:]


def hearing(*beats):
    """Each beat is when it came, by the robot's clock, and the fields that matter."""
    clock = ModelTime()
    for came, fields in beats:
        clock.hear(beat(**fields), came)
    return clock


def test_time_0_comes_after_the_start_delay():
    assert hearing((700, {"sent": 50, "delay": 300})).at(1000 + PERIOD) == pytest.approx(1)


def test_a_wake_keeps_the_pace_that_it_had_and_its_time_for_the_whole_turn():
    faster = {"sent": 2 * PERIOD, "time": 2, "period": PERIOD / 4}
    clock = hearing((0, {}), (2 * PERIOD, faster))
    assert clock.at(PERIOD) == pytest.approx(1) and clock.at(3 * PERIOD) == pytest.approx(6)
    clock.hear(beat(sent=4 * PERIOD, time=11), 3 * PERIOD)
    assert clock.at(3 * PERIOD) == pytest.approx(6)


def test_a_hold_takes_no_model_time():
    clock = hearing((0, {}), (50 * PERIOD, {"sent": 50 * PERIOD, "time": 2}))
    assert clock.at(PERIOD) == pytest.approx(1) and clock.at(51 * PERIOD) == pytest.approx(3)


def regular(number, speed=1, late=0):
    sent = number * INTERVAL
    return int(speed * (sent + late)), {"sent": sent, "time": sent / PERIOD}


def test_a_beat_that_was_held_up_hardly_sets_the_time_back():
    clock = hearing(regular(0), regular(100), regular(101, late=3 * PERIOD))
    assert clock.at(509 * PERIOD) == pytest.approx(509, abs=0.1)


@pytest.mark.parametrize("speed", [0.5, 1.5])
def test_a_clock_that_drifts_is_right_from_the_second_beat(speed):
    clock = hearing(regular(0, speed))
    assert clock.at(int(speed * 4 * PERIOD)) == pytest.approx(speed * 4)
    clock.hear(beat(sent=INTERVAL, time=5), int(speed * INTERVAL))
    assert clock.at(int(speed * 16 * PERIOD)) == pytest.approx(16)


def test_two_beats_that_a_stalled_broker_delivers_together_do_not_speed_up_a_true_clock():
    clock = hearing((INTERVAL, {"drift": 0}), (INTERVAL + 1, regular(1)[1] | {"drift": 0}))
    assert clock.at(INTERVAL + PERIOD) == pytest.approx(6, abs=1e-4)


def test_lost_beats_do_not_hold_it_back(play):
    *_, times, truth = play(network={"loss": 0.5, "burst_loss": 0.3, "burst_ms": 5000})
    assert times == pytest.approx(truth, abs=1e-4)


def test_single_precision_only_rounds_it_after_a_hundred_million_wakes(monkeypatch):
    unpack = m.MODEL_TIME.unpack
    monkeypatch.setattr(
        m.MODEL_TIME,
        "unpack",
        lambda b: tuple(np.float32(v) if type(v) is float else v for v in unpack(b)),
    )
    last = 10**8 // 5
    clock, times = hearing(regular(0, 1.25)), []
    for number in range(last, last + 100):
        came, fields = regular(number, 1.25)
        clock.hear(beat(**fields), came)
        times += [clock.at(came + int(1.25 * PERIOD * wake)) for wake in range(5)]
    assert times == sorted(times) and all(float(np.float32(time)) == time for time in times)
    assert abs(times - np.arange(10**8, 10**8 + 500)).max() <= np.spacing(np.float32(10**8))


def test_micropython_finds_the_same_time(micropython, bundle):
    beats = [
        (beat_message(1, m.RUN, **f), came) for came, f in (regular(0, 1.5), regular(10**7, 1.5))
    ]
    code = f"""
        from swarmrig_protocol.messages import BEAT, MODEL_TIME
        from swarmrig_robot.model_time import ModelTime
        clock = ModelTime()
        for beat, came in {beats}:
            clock.hear(BEAT.unpack(beat) + MODEL_TIME.unpack(beat[BEAT.size:])[2:], came)
        print(clock.at(came + {int(1.5 * PERIOD)}))
    """
    assert float(on_micropython(micropython, bundle, code)) == pytest.approx(5e7 + 1, abs=1e-6)
