from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from support.bench import (
    BOOT,
    INDEX,
    PATIENCE_MS,
    PERIOD,
    RUN,
    TIMEOUT,
    Bench,
    beat_message,
    setup_message,
)
from swarmrig_protocol import messages as m


def test_a_robot_adopts_its_neighbours_arm_after_a_reward():
    bench = Bench()
    bench.wake()
    assert bench.peers == [(5, m.ASK.pack(RUN, 0, 1, INDEX))]
    bench.answer(2)
    assert bench.sent(m.PULL)[0]["arm"] == 2
    bench.reward(1)
    expected = {"event": m.TURN, "asked": 5, "answer": 2, "arm": 2, "reward": 1, "opinion": 2}
    assert expected.items() <= bench.sent(m.REPORT)[0].items()


def test_no_reward_changes_nothing():
    bench = Bench(opinion=1)
    bench.wake()
    bench.answer(2)
    bench.reward(0)
    assert bench.sent(m.REPORT)[0]["opinion"] == 1


def test_an_undecided_answer_means_no_pull():
    bench = Bench(opinion=1)
    bench.wake()
    bench.answer(0)
    assert not bench.sent(m.PULL) and bench.sent(m.REPORT)[0]["opinion"] == 1


def test_only_an_undecided_robot_explores():
    undecided, decided = Bench(mu=1.0), Bench(mu=1.0, opinion=1)
    undecided.wake()
    decided.wake()
    assert undecided.sent(m.PULL) and not undecided.peers
    assert decided.peers and not decided.sent(m.PULL)


def test_a_robot_with_no_neighbour_hears_zero():
    bench = Bench(neighbours=(), opinion=1)
    bench.wake()
    assert not bench.peers and bench.sent(m.REPORT)[0]["event"] == m.TURN


def test_the_rule_remembers_nothing_but_its_opinion():
    bench = Bench()
    bench.wake()
    bench.answer(1)
    bench.reward(1)
    assert vars(bench.player.turn.me) == {"opinion": 1}


def test_a_robot_answers_while_it_waits():
    bench = Bench(opinion=1)
    bench.wake()
    bench.from_peer(m.ASK.pack(RUN, 4, 17, 8))
    assert bench.peers[-1] == (8, m.ANSWER.pack(RUN, 4, 17, INDEX, 1))


def test_a_time_out_abandons_the_turn_and_its_late_reward_is_dropped():
    bench = Bench()
    bench.wake()
    bench.answer(2)
    bench.now += TIMEOUT + 1
    bench.reward(1)
    assert [(r["event"], r["opinion"]) for r in bench.sent(m.REPORT)] == [(m.TIMEOUT, 0)]
    assert bench.dropped == {"late": 1}


def test_a_time_out_leaves_no_half_updated_memory():
    def start(me, p):
        me.counts = [0, 0]

    async def tick(me, p, world):
        me.counts[1] += 1
        me.opinion = 2
        await world.ask()

    bench = Bench(rules=SimpleNamespace(start=start, tick=tick))
    bench.wake()
    bench.from_peer(m.ASK.pack(RUN, 0, 1, 8))
    assert m.ANSWER.unpack(bench.peers[-1][1])[-1] == 0
    bench.now += TIMEOUT + 1
    bench.beat(m.RUN)
    assert vars(bench.player.turn.me) == {"opinion": 0, "counts": [0, 0]}


def test_a_wake_inside_a_turn_is_counted_as_missed():
    bench = Bench()
    bench.beat(m.RUN, timeout=1000 * PERIOD)
    bench.wake()
    bench.wake()
    bench.answer(0)
    assert len(bench.peers) == 1 and bench.sent(m.REPORT)[0]["missed"] == 1


def test_repeated_replies_are_used_once():
    bench = Bench()
    bench.wake()
    bench.from_peer(bench.answer(2))
    bench.from_host(bench.reward(1))
    assert len(bench.sent(m.PULL)) == len(bench.sent(m.REPORT)) == 1
    assert bench.dropped == {"repeated": 2}


@pytest.mark.parametrize(
    ("reward", "reason"),
    [
        (m.REWARD.pack(RUN + 1, 0, 2, 1), "foreign"),
        (m.REWARD.pack(RUN, 1, 2, 1), "late"),
        (m.REWARD.pack(RUN, 0, 1, 1), "repeated"),
        (m.REWARD.pack(RUN, 0, 2, float("nan")), "malformed"),
        (m.REWARD.pack(RUN, 0, 2, 1)[:-1], "malformed"),
        (b"\x29" + m.REWARD.pack(RUN, 0, 2, 1)[1:], "malformed"),
        (b"", "malformed"),
    ],
)
def test_a_wrong_reward_is_counted_and_dropped(reward, reason):
    bench = Bench()
    bench.wake()
    bench.answer(2)
    bench.from_host(reward)
    assert bench.dropped == {reason: 1} and bench.player.turn.opinion == 0
    bench.reward(1)
    assert bench.player.turn.opinion == 2


@pytest.mark.parametrize("answerer, opinion", [(6, 1), (5, 3)])
def test_an_answer_from_another_robot_or_out_of_range_is_dropped(answerer, opinion):
    bench = Bench()
    bench.wake()
    bench.from_peer(m.ANSWER.pack(RUN, 0, 1, answerer, opinion))
    assert bench.dropped == {"malformed": 1} and not bench.sent(m.PULL)


def test_a_neighbour_cannot_grant_a_reward_or_end_the_run():
    bench = Bench()
    bench.wake()
    bench.answer(2)
    bench.from_peer(m.REWARD.pack(RUN, 0, 2, 1))
    bench.from_peer(beat_message(50, m.OVER))
    assert bench.dropped == {"malformed": 2} and bench.player.turn.opinion == 0


def test_a_busy_robot_ignores_another_run_until_its_host_falls_silent():
    bench = Bench()
    bench.from_host(setup_message(run=8))
    assert bench.player.run == RUN
    bench.now += PATIENCE_MS * 1000 + 1
    bench.wake()
    assert not bench.peers
    bench.from_host(setup_message(run=8))
    assert bench.player.run == 8


def test_a_set_up_for_an_earlier_boot_or_a_finished_run_is_dropped():
    bench = Bench()
    bench.beat(m.OVER)
    bench.from_host(setup_message())
    bench.from_host(setup_message(run=8, boot=BOOT + 1))
    assert bench.player is None and bench.dropped == {"late": 2}


def test_lost_reports_are_sent_again_with_their_age():
    bench = Bench(neighbours=())
    for _ in range(40):
        bench.wake()
    bench.now += 500
    bench.up.clear()
    bench.from_host(m.RESEND.pack(RUN, 0, 0, 100))
    again = bench.sent(m.REPORT)
    assert [report["number"] for report in again] == list(range(8, 40))
    assert again[-1]["age_us"] == 500


def test_a_quiet_robot_sends_a_heartbeat():
    bench = Bench()
    before = len(bench.sent(m.STATUS))
    bench.now += PATIENCE_MS * 1000 // 2
    bench.beat(m.RUN)
    assert len(bench.sent(m.STATUS)) == before + 1


def waits(bench, count, lateness=0):
    dues = []
    for _ in range(count + 1):
        dues.append(bench.player.clock.due)
        bench.now = dues[-1] + lateness
        bench.beat(m.RUN)
        bench.wake()
    return np.diff(dues) / PERIOD


def test_waits_are_exponential_even_for_a_robot_that_wakes_late():
    """At the 0.1% level. Had the lateness added to each wait, this would fail."""
    sample = waits(Bench(neighbours=()), 4000, lateness=PERIOD // 10)
    assert stats.kstest(sample, "expon").pvalue > 0.001
    assert stats.kstest(sample + 0.1, "expon").pvalue < 0.001


def test_a_periodic_clock_is_even():
    assert set(waits(Bench(neighbours=(), periodic=1), 20)) == {1}


def test_a_hold_stops_the_clock_and_a_new_pace_stretches_the_wait():
    bench = Bench()
    remaining = bench.player.clock.due
    bench.beat(m.HOLD)
    bench.now = 50 * PERIOD
    bench.beat(m.RUN, period=2 * PERIOD)
    assert bench.player.clock.due - bench.now == pytest.approx(2 * remaining, abs=3)


def test_a_failing_rule_is_reported_and_does_not_crash_the_robot():
    async def tick(me, p, world):
        me.opinion = 9

    bench = Bench(rules=SimpleNamespace(tick=tick))
    bench.wake()
    assert b"me.opinion must be" in bench.up[-1] and bench.player.turn.opinion == 0


LAYOUTS = [layout for layout in vars(m).values() if isinstance(layout, m.Layout)]
NEARLY_VALID = st.sampled_from(LAYOUTS).flatmap(
    lambda layout: st.binary(min_size=layout.size - 5, max_size=layout.size + 3).map(
        lambda rest: layout.head(RUN) + rest
    )
)


@settings(max_examples=300)
@given(st.lists(st.tuples(st.booleans(), NEARLY_VALID | st.binary(max_size=60)), max_size=12))
def test_no_bytes_crash_a_robot_or_change_its_opinion(arrivals):
    bench = Bench(opinion=1)
    player = bench.player
    bench.wake()
    for is_from_host, payload in arrivals:
        (bench.from_host if is_from_host else bench.from_peer)(payload)
    assert player.turn.opinion == 1 and bench.player in (player, None)
