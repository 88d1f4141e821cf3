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
        # The latest order to each robot, and when. An order to reboot goes once the robot is back.
        self._orders: dict[int, tuple[str, int]] = {}

    @property
    def are_over(self) -> bool:
        return not self.coming and all(kind == "crash" for kind, _ in self._orders.values())

    def inflict_next(self, now: int) -> None:
        self._inflict(self.coming.pop(0), now)

    def on_return(self, robot: int) -> None:
        if robot in self._orders and self._orders[robot][0] == "reboot":
            del self._orders[robot]

    def repeat_orders(self, last_heard: Callable[[int], int], grace: int, now: int) -> None:
        """A robot that is still heard well after an order to crash or reboot has missed it."""
        for robot, (kind, at) in list(self._orders.items()):
            if last_heard(robot) > at + grace:
                self._inflict(Fault.model_validate({"at": 0, kind: [self._graph.name(robot)]}), now)

    def _inflict(self, fault: Fault, now: int) -> None:
        crashing, rebooting = (self._graph.indices(names) for names in (fault.crash, fault.reboot))
        self.crashed = (self.crashed | {*crashing}) - {*rebooting}
        self._orders |= dict.fromkeys(crashing, ("crash", now))
        self._orders |= dict.fromkeys(rebooting, ("reboot", now))
        self._port.inflict(fault)
