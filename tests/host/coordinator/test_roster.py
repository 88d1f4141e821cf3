from types import SimpleNamespace

from support.running import plan_of
from swarmrig.coordinator.roster import Roster
from swarmrig_protocol.messages import BEAT, HELLO, OVER, SETUP

EARLIER, CURRENT, FOREIGN = 7, 8, 9


def greeted_from(run):
    sent = []
    port = SimpleNamespace(to_robot=lambda robot, payload: sent.append(payload), label=str)
    roster = Roster(plan_of(topology={"n": 2}), 1, CURRENT, port, 10**6, EARLIER)
    roster.joining.add([0], 0)
    roster.on_hello(0, HELLO.pack(run, 5, 0, True), 0, False)
    return roster, sent


def test_a_robot_that_is_still_in_the_last_replicate_is_let_go_and_set_up():
    _, (beat, setup, *_) = greeted_from(EARLIER)
    _, run, _, phase, *_ = BEAT.unpack(beat)
    assert (run, phase) == (EARLIER, OVER) and SETUP.begins(setup)


def test_a_robot_in_another_hosts_run_is_left_alone():
    roster, sent = greeted_from(FOREIGN)
    assert not sent and "0 answered from another run" in roster.explain_absence()
