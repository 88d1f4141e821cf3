"""When the robots of one replicate were out: crashed by a fault, rebooting, or silent."""

from collections import defaultdict
from collections.abc import Sequence

from swarmrig.model.graph import Graph
from swarmrig.record.ending import Ending
from swarmrig.record.manifest import PlannedFault
from swarmrig.record.rows import is_reboot
from swarmrig.support.arrays import Rows


class Outages:
    """A crash takes a robot out. So does a reboot, until the record shows its next life."""

    def __init__(self, faults: Sequence[PlannedFault], graph: Graph, ending: Ending | None) -> None:
        # A damaged ending may list robots that are not in the run.
        listed = ending.silent if ending else []
        self.silent = [robot for robot in listed if 0 <= robot < graph.robots]
        self.crashed = graph.indices(name for fault in faults for name in fault.crash)
        # By robot, the times at which it came back from a reboot, planned or not.
        self.returns: dict[int, list[float]] = {}
        # By robot, the time of each fault that took it out, and whether that was a reboot.
        self.planned: dict[int, list[tuple[float, bool]]] = defaultdict(list)
        self._last_fault = max((fault.at for fault in faults), default=0.0)
        for fault in sorted(faults, key=lambda fault: fault.at):
            for names, reboots in (fault.crash, False), (fault.reboot, True):
                for robot in graph.indices(names):
                    self.planned[robot].append((fault.at, reboots))

    def add(self, rows: Rows) -> None:
        for row in rows.compress(is_reboot(rows)):
            self.returns.setdefault(int(row["robot"]), []).append(float(row["time"]))

    def was_out(self, robot: int, since: float, until: float) -> bool:
        """Whether a fault kept the robot out at any time from `since` to `until`."""
        faults = [fault for fault in self.planned.get(robot, []) if fault[0] <= until]
        if not faults:
            return False
        at, reboots = faults[-1]
        return not (reboots and any(at <= back < since for back in self.returns.get(robot, [])))

    def faults_over(self, until: float) -> float:
        """The time of the last fault, or of the last return from a planned reboot by `until`."""
        over = self._last_fault
        for robot, returns in self.returns.items():
            if any(reboots for _, reboots in self.planned.get(robot, [])):
                over = max([over, *(back for back in returns if back <= until)])
        return over
