"""A body on the bench, where the test chooses when each permit arrives."""

from types import SimpleNamespace

import pytest

from support.bench import Bench
from swarmrig_protocol import messages as m
from swarmrig_robot.body import Body
from swarmrig_robot.driver import Driver


class BodyBench(Bench):
    """Its robot has pulled an arm, and asked for a permit to drive for ever."""

    def __init__(self, now=0, hooks=None):
        self.is_moving = False
        self.body = Body(SimpleNamespace(act=self.act, stop=self.stop) if hooks is None else hooks)
        super().__init__()
        self.now = now
        self.pull()

    def equip(self):
        self.driver = Driver(self.body, self.robot, self.up.append, lambda: self.now)

    def act(self, arm):
        self.is_moving = True
        while True:
            yield 10

    def stop(self):
        self.is_moving = False

    def pull(self):
        self.now += 1
        self.beat(m.RUN, timeout=5_000_000)
        self.wake()
        self.answer(1)
        self.driver.step()

    def last_request(self):
        return [payload for payload in self.up if m.PERMIT.matches(payload)][-1]

    def after(self, microseconds, order=None):
        self.now += microseconds
        if order:
            self.driver.on_order(order)
        self.driver.step()
        return self.is_moving


@pytest.mark.parametrize("now", [0, 2**32 - 1_000_000, 5 * 2**32])
def test_a_permit_lasts_two_seconds_from_the_asking(now):
    bench = BodyBench(now)
    request = bench.last_request()
    assert not bench.is_moving and bench.after(1_500_000, request)
    assert bench.after(499_999) and not bench.after(1)
    assert bench.sent(m.REPORT)[-1]["event"] == m.TIMEOUT and not bench.sent(m.PULL)


def test_a_permit_that_was_held_up_starts_nothing():
    bench = BodyBench()
    assert not bench.after(2_000_000, bench.last_request())
    assert bench.after(1000, bench.last_request())


def test_a_permit_that_was_on_its_way_at_a_stop_starts_nothing():
    bench = BodyBench()
    request = bench.last_request()
    assert bench.after(1000, request) and not bench.after(1000, m.COMMAND.pack(0, m.STOP))
    bench.pull()
    assert not bench.after(0, request)


def test_a_halted_robot_asks_no_more_and_keeps_telling_its_host():
    bench = BodyBench()
    bench.driver.halt()
    bench.up.clear()
    bench.pull()
    assert not bench.sent(m.PERMIT) and bench.sent(m.COMMAND) == [{"action": m.HALT}]


def test_a_sensor_pays_the_turn_in_place_of_the_host():
    bench = BodyBench(hooks=SimpleNamespace(reward=lambda arm: 1))
    (report,) = bench.sent(m.REPORT)
    assert (report["event"], report["reward"], report["opinion"]) == (m.TURN, 1, 1)
    assert not bench.sent(m.PULL)


def test_the_host_pays_after_an_action_that_has_no_sensor():
    bench = BodyBench(hooks=SimpleNamespace(act=lambda arm: None))
    assert not bench.sent(m.PULL)
    bench.after(1000, bench.last_request())
    bench.reward(1)
    assert bench.sent(m.REPORT)[0]["opinion"] == 1


@pytest.mark.parametrize("reading", [float("nan"), 1e39])
def test_a_reading_that_no_report_can_hold_costs_only_the_turn(reading):
    bench = BodyBench(hooks=SimpleNamespace(reward=lambda arm: reading))
    assert [report["event"] for report in bench.sent(m.REPORT)] == [m.TIMEOUT]
    assert not bench.sent(m.ERROR)
