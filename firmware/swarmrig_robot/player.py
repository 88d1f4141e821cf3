"""One robot's part in one run: its place, and its clock, turn and report log working together."""

import json

from swarmrig_protocol.messages import HOLD, RUN, SETUP
from swarmrig_robot.clock import WakeClock
from swarmrig_robot.model_time import ModelTime
from swarmrig_robot.neighbours import Neighbours
from swarmrig_robot.reports import ReportLog
from swarmrig_robot.stream import Stream, possible_lies
from swarmrig_robot.turn import Turn
from swarmrig_robot.world import Parameters, first_memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from swarmrig_robot.port import Port
    from swarmrig_robot.turn import RewardSource


class Player:
    """Also the `place` that the rule's `World` reads: `index`, `robots`, `degree` and `time()`."""

    def __init__(
        self,
        setup: bytes,
        now: int,
        port: "Port",
        load_rule: "Callable[[str], Any]",
        rewards: "RewardSource",
        first_count: int,
    ) -> None:
        _, run, life, _, index, options, opinion, periodic, ranges, patience_ms, key = SETUP.unpack(
            setup
        )
        described = json.loads(setup[SETUP.size :])
        self.run: int = run
        self.life: int = life
        self.index: int = index
        self.robots: int = described["robots"]
        self.options: int = options
        self.neighbours = Neighbours(ranges, "weighted" in described)
        self.lies = possible_lies(*described["lies"]) if "lies" in described else b""

        # What the host's latest beat has said
        self.beat = self.timeout = 0
        self.is_running = False
        self._patience: int = patience_ms * 1000
        self.host_lost_at = now + self._patience  # unless another beat comes first
        self._model_time = ModelTime()

        rule = load_rule(described["rule"])
        parameters = Parameters(options, described["parameters"])
        me = first_memory(rule, opinion, parameters)
        self.port, self.rewards, self.stream = port, rewards, Stream(key)
        self.reports = ReportLog(port, run, life, first_count)
        self.turn = Turn(self, rule, me, parameters)
        # The waits do not depend on the rule's draws, so two robots that were given one key by
        # mistake wake together, and the audit can see that.
        waits, speed = Stream(key + b"clock"), described.get("speed", 1)
        self.clock = WakeClock(port, waits, speed, periodic, getattr(me, "wait", None))

    @property
    def degree(self) -> int:
        return self.neighbours.degree

    def time(self) -> float:
        """The model time at the turn's wake. The host tells it if the rule `needs_wake_time`."""
        return self._model_time.at(self.turn.began)

    def lie(self) -> int:
        return self.lies[self.stream.below(len(self.lies))]

    def on_beat(self, beat: "tuple[Any, ...]", dropped: list[int], now: int) -> None:
        """`beat` has the fields of BEAT, and then those of any MODEL_TIME."""
        _, _, self.beat, phase, period, delay, timeout = beat[:7]
        self.host_lost_at = now + self._patience
        if self.neighbours.missing:
            return
        self.timeout = timeout
        if self.turn.coroutine is not None:
            self.turn.expire(now)
        was_running, self.is_running = self.is_running, phase == RUN
        if self.is_running:
            if len(beat) > 7:
                self._model_time.hear(beat, now)
            skipped = self.clock.set_period(period, now if was_running else now + delay)
        else:
            skipped = self.clock.set_period(0, now)
        if skipped:
            self.reports.miss(skipped)
        # Reports are heartbeat enough for a robot that wakes often.
        if now - self.reports.last_sent > self._patience // 4 or (was_running and phase == HOLD):
            self.send_status(dropped, now)

    def send_status(self, dropped: list[int], now: int) -> None:
        """A first STATUS tells the host that this robot is ready, so none goes out before."""
        if not self.neighbours.missing:
            settled_beat = self.beat if self.turn.coroutine is None else 0
            self.reports.send_status(settled_beat, self.turn.opinion, dropped, now)
