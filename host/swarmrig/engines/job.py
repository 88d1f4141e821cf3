"""What every engine is handed."""

from dataclasses import dataclass

from swarmrig.engines.supervisor import Supervisor
from swarmrig.experiment.plan import Plan
from swarmrig.record.folder import RunFolder


@dataclass(frozen=True)
class Job:
    plan: Plan
    folder: RunFolder
    supervisor: Supervisor
    workers: int
    broker: str | None

    def show(self, replicates: float, text: str = "") -> None:
        """`replicates` counts those that are done, and part of the present one."""
        total = self.plan.experiment.replicates
        counted = f"replicate {min(int(replicates) + 1, total):,} of {total:,}" if total > 1 else ""
        self.supervisor.show(", ".join(filter(None, [counted, text])), replicates / total)
