"""Runs of the ideal model for a verdict, paid for from the budget for optional analysis."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import log2

from swarmrig.experiment.plan import Plan
from swarmrig.record.tally import Series
from swarmrig.support.arrays import Floats
from swarmrig.support.budget import Budget
from swarmrig.theory.catalogue import look_up

QUICK_STEPS = 3e7  # about a third of a second, which may go into more runs than the fewest

_STEPS_A_START = 3  # to give one robot its first opinion


@dataclass(frozen=True)
class IdealRuns:
    plan: Plan
    turns: float  # how many one replicate is expected to take
    asks_a_turn: float = 1
    budget: Budget = field(default_factory=lambda: Budget("the band"))
    workers: int = 1
    on_wait: Callable[[], None] = lambda: None

    def steps(self, times: Floats) -> float:
        """An estimate for one replicate."""
        plan = self.plan
        a_robot: float = _STEPS_A_START + plan.rule.traits.memory_size - 1
        if plan.experiment.clock == "periodic" or not plan.is_uniform:
            a_robot += log2(plan.graph.robots)  # robots are sorted by their first wake
        samples = len(times) * (plan.options + 1)
        return plan.graph.robots * a_robot + samples + self.turns * self._steps_a_turn()

    def play(self, count: int, times: Floats, purpose: str, take: Callable[[Series], None]) -> None:
        """Hands `count` replicates to `take`, some at a time, or raises OverBudget."""
        from swarmrig.engines.kernel.ideal import Ideal  # numba is slow to import

        self.budget.spend(count * self.steps(times))
        ideal, turns_paid = Ideal(self.plan, times, purpose), count * self.turns
        steps_a_turn = self._steps_a_turn()
        try:
            for series in ideal.replicates(count, self.workers, lambda each: each, self.on_wait):
                take(series)
                # Ideal runs may last longer than the run that the estimate came from.
                assert series.turns_taken is not None
                turns_paid -= series.turns_taken.sum()
                if turns_paid < 0:
                    self.budget.spend(-turns_paid * steps_a_turn)
                    turns_paid = 0
        finally:
            ideal.cancel()  # This stops the workers if the loop ended early.

    def _steps_a_turn(self) -> float:
        plan, rule = self.plan, self.plan.rule
        steps = max(1, self.asks_a_turn)
        if not plan.is_uniform:  # each robot has its own clock, in a heap
            steps += log2(plan.graph.robots) / 2
        if rule.is_built_in:
            return steps + look_up(rule.built_in).steps_an_arm * plan.options
        return steps + (rule.traits.memory_size - 1) / 2
