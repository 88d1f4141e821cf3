"""An experiment at any size of swarm, and how its replicates end there."""

from collections.abc import Callable
from functools import cache

import numpy as np

from swarmrig.analysis.intervals import grouped_fraction_interval
from swarmrig.engines.kernel.ideal import Ideal
from swarmrig.engines.kernel.many_graphs import REPLICATES_A_GRAPH, IdealOnManyGraphs
from swarmrig.errors import InputError
from swarmrig.experiment.plan import Plan, make_plan
from swarmrig.experiment.start import start_shares
from swarmrig.model.graph import Graph
from swarmrig.record.tally import Series
from swarmrig.support.arrays import Floats, Ints
from swarmrig.support.budget import STEPS, Budget, OverBudget
from swarmrig.theory import ideal_plan

HORIZON = 1e5  # wakes
_FAILURES = 100  # expected at the target, which fixes the failure rate to about a fifth
_LEAST_REPLICATES = 2000
_MOST_STEPS = 4 * STEPS  # a search begins no new size once it has spent half of them
_FIXED_KINDS = ("complete", "ring", "path", "star", "grid", "torus", "cliques")


class Trials:
    """A random graph is drawn many times at each size, unless `keeps_to_seed`."""

    def __init__(
        self,
        plan: Plan,
        sure: float,
        workers: int,
        on_size: Callable[[int], None],
        keeps_to_seed: bool = False,
    ) -> None:
        self._plan, self._sure, self._workers, self._on_size = plan, sure, workers, on_size
        kind = plan.experiment.topology.kind
        self.can_resize = bool(kind and not plan.experiment.start.states)
        self.draws_graphs = self.can_resize and kind not in _FIXED_KINDS and not keeps_to_seed
        self.best = _best_options(plan)
        self.exists = cache(lambda n: self._resized(n) is not None)
        self._budget = Budget("the search", _MOST_STEPS)
        self._times: dict[int, Floats] = {}

    @property
    def spent(self) -> float:
        """How many of the budget's steps the search has used."""
        return _MOST_STEPS - self._budget.left

    def has_tried(self, n: int) -> bool:
        return n in self._times

    def times(self, n: int) -> Floats:
        """[group, replicate]: when each reached the option, or infinity if it never did.

        Groups are independent of each other. Where graphs are drawn, a group shares one.
        """
        if n not in self._times:
            self._times[n] = self._run(n)
        return self._times[n]

    def chance_interval(self, n: int) -> list[float]:
        return grouped_fraction_interval(np.isfinite(self.times(n)))

    def is_surely_enough(self, n: int) -> bool:
        return self.chance_interval(n)[0] >= self._sure

    def may_be_enough(self, n: int) -> bool:
        return self.chance_interval(n)[1] >= self._sure

    def size_from(self, n: int) -> int | None:
        """The first size from `n` on that the graph can have, given the user's degree or width."""
        return next(filter(self.exists, range(n, n + self._plan.graph.robots + 200)), None)

    def _resized(self, n: int) -> Plan | None:
        """None where the kind of graph has no such size. Defaults are derived afresh."""
        plan = self._plan
        settings = plan.given.given()
        settings.update(seed=plan.seed, stop_at_consensus=True)
        settings["topology"] = settings.get("topology", {}) | {"n": n}
        if "start" in settings:
            # Rounded counts would favour one side in a small swarm.
            settings["start"] = {"shares": start_shares(plan.experiment.start, plan.options)}
        try:
            return ideal_plan(settings)
        except InputError:
            return None

    def _run(self, n: int) -> Floats:
        self._on_size(n)
        plan = self._resized(n) if self.can_resize else _stopping_at_consensus(self._plan)
        assert plan is not None
        engine, group = (IdealOnManyGraphs, REPLICATES_A_GRAPH) if self.draws_graphs else (Ideal, 1)
        groups = max(_LEAST_REPLICATES, round(_FAILURES / (1 - self._sure))) // group
        span, times = np.array([0, HORIZON / plan.experiment.rate]), np.zeros((0, group))
        # In growing stages, so that a swarm that never settles, or plainly fails, costs little
        while len(times) < groups and not _plainly_fails(times):
            stage = min(max(7 * len(times), 8), groups - len(times))
            ideal, parts = engine(plan, span, f"sizing {n} {len(times)}"), [times.ravel()]
            for series in ideal.replicates(stage, self._workers, lambda series: series):
                self._pay_for(series, plan.graph)
                is_right = np.isin(series.winners, self.best)
                parts.append(np.where(is_right, series.consensus_times, np.inf))
            times = np.concatenate(parts).reshape(-1, group)
        return times

    def _pay_for(self, series: Series, graph: Graph) -> None:
        assert series.turns_taken is not None
        steps = max(int(series.turns_taken.sum()), series.asks)
        if self.draws_graphs:
            steps += 10 * graph.edges * len(series.winners) // REPLICATES_A_GRAPH
        try:
            self._budget.spend(steps)
        except OverBudget:
            raise InputError(
                f"--sure: a swarm of {graph.robots:,} takes too long to settle. Give larger gaps."
            ) from None


def _stopping_at_consensus(plan: Plan) -> Plan:
    return make_plan(plan.experiment.model_copy(update={"stop_at_consensus": True}), plan.graph)


def _best_options(plan: Plan) -> Ints:
    """Where options have no worth, those most held at first. The default start favours none."""
    worth = np.ones(plan.options)
    if plan.rewards.means:
        worth = np.array(plan.rewards.means)
    elif plan.given.start.given():
        worth = start_shares(plan.experiment.start, plan.options)[1:]
    return 1 + np.flatnonzero(worth == worth.max())


def _plainly_fails(times: Floats) -> bool:
    return times.size >= _LEAST_REPLICATES and bool(np.isinf(times).sum() > 5 * _FAILURES)
