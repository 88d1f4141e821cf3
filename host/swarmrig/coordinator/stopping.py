"""Decides when a replicate may stop because all robots agree."""

from swarmrig.coordinator.faults import Faults
from swarmrig.coordinator.recorder import Recorder
from swarmrig.experiment.plan import Plan


class ConsensusStop:
    """On an imperfect network, a turn under way or a lost report may yet break what the host sees.

    Pausing the robots to find out would change the course of the run, so the default stop waits
    there until their own reports have made the consensus certain. So it does where bodies move,
    because a pause would cut their actions short.
    """

    def __init__(self, plan: Plan, recorder: Recorder, faults: Faults, timeout: int) -> None:
        experiment = plan.experiment
        self._recorder, self._faults, self._timeout = recorder, faults, timeout
        self._stops_on = plan.stops_on.tolist()
        self._is_default = experiment.stop_at_consensus is None
        self._needs_proof = self._is_default and bool(experiment.network.given())
        self._speeds = plan.speeds

    def expect_actions(self) -> None:
        """A body has asked for a permit to move."""
        self._needs_proof = self._is_default

    def is_due(self) -> bool:
        """Quick enough to ask after every message."""
        return not self._needs_proof and self._is_seen()

    def is_proven(self) -> bool:
        """Whether each robot that wakes has ended a turn since the last change could reach it."""
        if not self._is_seen():
            return False
        recorder = self._recorder
        settled = recorder.last_change + self._timeout
        waking = set(self._speeds.nonzero()[0].tolist()) - self._faults.crashed
        return all(recorder.turn_ends[robot] > settled for robot in waking)

    def _is_seen(self) -> bool:
        recorder = self._recorder
        return self._stops_on[recorder.opinions[0]] and recorder.agreed and self._faults.are_over
