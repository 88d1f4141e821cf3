"""The experiment's own faults: when each is due, and whom they have taken out of the run."""

from collections.abc import Callable

from swarmrig.coordinator.port import HostPort
from swarmrig.experiment.plan import Plan
from swarmrig.experiment.schema import Fault


class Faults:
    def __init__(self, plan: Plan, port: HostPort) -> None:
        self.coming = sorted(plan.experiment.faults, key=lambda fault: fault.at)
        self.crashed: set[int] = set()
        self._graph, self._port = plan.graph, port
        self._struck: dict[int, int] = {}  # when, for each robot that is not back yet

    @property
    def are_over(self) -> bool:
        return not self.coming and len(self._struck) == len(self.crashed)

    def inflict_next(self, now: int) -> None:
        self._inflict(self.coming.pop(0), now)

    def on_return(self, robot: int) -> None:
        self.crashed.discard(robot)
        self._struck.pop(robot, None)

    def insist(self, last_heard: Callable[[int], int], grace: int, now: int) -> None:
        """A robot that goes on talking as before has not had its command."""
        missed = [robot for robot, at in self._struck.items() if last_heard(robot) > at + grace]
        for robot in missed:
            kind = "crash" if robot in self.crashed else "reboot"
            self._inflict(Fault.model_validate({"at": 0, kind: [self._graph.name(robot)]}), now)

    def _inflict(self, fault: Fault, now: int) -> None:
        crashing, rebooting = (self._graph.indices(names) for names in (fault.crash, fault.reboot))
        self.crashed = (self.crashed | {*crashing}) - {*rebooting}
        self._struck |= dict.fromkeys(crashing + rebooting, now)
        self._port.inflict(fault)
