"""Replicates of the ideal model on many draws of a random graph."""

from copy import copy
from dataclasses import replace

import numpy as np

from swarmrig.engines.kernel.ideal import Ideal, _model
from swarmrig.experiment.plan import Plan
from swarmrig.experiment.topology.generate import generate
from swarmrig.model.graph import Graph
from swarmrig.model.rules.habits import derive_habits
from swarmrig.record.tally import Series
from swarmrig.support import seeds
from swarmrig.support.arrays import Floats

# Drawing a small graph costs far more than a replicate on it.
REPLICATES_A_GRAPH = 5


class IdealOnManyGraphs(Ideal):
    """The count given to `replicates` is of graphs. Each one's replicates come side by side."""

    def __init__(self, plan: Plan, times: Floats, purpose: str) -> None:
        # A drawn graph may leave a robot alone, though the plan's own does not.
        lone_robot = Graph(1, complete=True)
        habits = derive_habits(plan.rule, plan.experiment.arms.p, plan.gaps, lone_robot)
        super().__init__(replace(plan, habits=habits), times, purpose)

    def _chunk(self, first: int, count: int) -> Series:
        plan, parts = self._plan, []
        times = self._model.times / plan.experiment.rate
        for number in range(first, first + count):
            rng = seeds.generator(plan.seed, f"{self._purpose} graph", number)
            on_one = copy(self)  # shares the compiled code, which is slow to look up
            on_one._plan = replace(plan, graph=generate(plan.given.topology, rng)[0])
            on_one._model = _model(on_one._plan, times)
            parts.append(Ideal._chunk(on_one, number, REPLICATES_A_GRAPH))
            if self._cancelled[0]:
                break
        return Series(
            counts=np.concatenate([part.counts for part in parts]),
            regret=np.concatenate([part.regret for part in parts]),
            winners=np.concatenate([part.winners for part in parts]),
            consensus_times=np.concatenate([part.consensus_times for part in parts]),
            turns=sum(part.turns for part in parts),
            asks=sum(part.asks for part in parts),
            turns_taken=np.concatenate([np.asarray(part.turns_taken) for part in parts]),
        )
