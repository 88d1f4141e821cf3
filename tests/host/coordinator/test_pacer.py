import numpy as np

from swarmrig.coordinator.pacer import Pacer
from swarmrig.record.rows import ROW
from swarmrig_protocol.messages import TIMEOUT, TURN


def settled_period(turns, timeouts, absent=(), latency=0.003):
    rows, pacer, period = np.zeros(turns + timeouts, ROW), Pacer(200), 250_000
    rows["event"] = [TURN] * turns + [TIMEOUT] * timeouts
    rows["latency"] = [latency] * turns + [0.5] * timeouts
    rows["asked"] = 7
    for _ in range(200):
        period = pacer.next_period(period, rows, absent)
    return period / 1e6


def test_the_period_follows_the_time_that_turns_take():
    assert 0.8 < settled_period(100, 0, latency=0.015) < 1.3


def test_a_few_dead_robots_do_not_slow_the_run():
    assert settled_period(90, 10) == settled_period(90, 0) < 0.3


def test_a_transport_on_which_most_turns_time_out_is_given_longer():
    assert settled_period(0, 100) == 5


def test_time_outs_are_no_sign_of_that_where_the_robot_asked_is_known_to_be_gone():
    assert settled_period(0, 100, absent={7}) == 0.25
