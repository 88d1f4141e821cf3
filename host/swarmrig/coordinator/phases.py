"""The phases of a replicate, and what the coordinator does in each. docs/protocol.md draws this."""

from enum import Enum, auto
from typing import Literal, NamedTuple

from swarmrig.record.ending import Reason
from swarmrig_protocol import messages
from swarmrig_protocol.messages import ERROR, HELLO, PERMIT, PULL, REPORT, STATUS, Layout


class Phase(Enum):
    JOINING = auto()  # the robots are being called and set up
    RUNNING = auto()
    CONFIRMING = auto()  # all seem to agree, but a turn under way may yet break that
    DRAINING = auto()  # the run is over, and the last reports are coming in
    DONE = auto()


# "ready": every robot has joined. "dissent": the robots do not all agree.
# "drained": every last report has come, or has been given up.
Event = Literal["ready", "dissent", "drained"] | Reason

# What the coordinator does by the clock, besides sending beats. "steer": inflict faults, look for
# the end, adapt the pace and watch heartbeats. "record": write rows. "retry": repeat requests.
Duty = Literal["steer", "record", "retry"]


class PhaseRules(NamedTuple):
    beat: int  # what the beats tell the robots to do
    messages: tuple[Layout, ...]  # those that are handled; the others are ignored
    duties: tuple[Duty, ...]
    next: dict[Event, Phase]  # any other event changes nothing


PHASES = {
    Phase.JOINING: PhaseRules(
        messages.HOLD,
        (HELLO, STATUS, ERROR),
        ("retry",),
        {"ready": Phase.RUNNING, "interrupted": Phase.DONE, "failed": Phase.DONE},
    ),
    Phase.RUNNING: PhaseRules(
        messages.RUN,
        (HELLO, STATUS, ERROR, PULL, REPORT, PERMIT),
        ("steer", "record", "retry"),
        {
            "consensus": Phase.CONFIRMING,
            "horizon": Phase.DRAINING,
            "interrupted": Phase.DRAINING,
            "failed": Phase.DRAINING,
        },
    ),
    Phase.CONFIRMING: PhaseRules(
        messages.HOLD,
        (HELLO, STATUS, ERROR, PULL, REPORT),
        ("record", "retry"),
        {"dissent": Phase.RUNNING, "failed": Phase.DRAINING, "drained": Phase.DONE},
    ),
    Phase.DRAINING: PhaseRules(
        messages.HOLD,
        (HELLO, STATUS, ERROR, PULL, REPORT),
        ("record", "retry"),
        {"drained": Phase.DONE},
    ),
    Phase.DONE: PhaseRules(messages.OVER, (), (), {}),
}
