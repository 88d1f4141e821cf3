"""Replicates of the ideal model on many draws of a random graph."""

from dataclasses import replace

import numpy as np

from swarmrig.engines.kernel.ideal import Ideal
from swarmrig.engines.kernel.preparing import make_model
from swarmrig.experiment.plan import Plan
from swarmrig.experiment.topology.generate import generate
from swarmrig.model.graph import Graph
from swarmrig.model.rules.absorption import derive_absorption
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
        absorption = derive_absorption(
            plan.rule, plan.rewards.chances, plan.rewards.gaps, lone_robot
        )
        super().__init__(replace(plan, absorption=absorption), times, purpose)

    def _chunk(self, first: int, count: int) -> Series:
        plan, parts = self._plan, []
        times = self._model.times / self._model.rate
        for number in range(first, first + count):
            rng = seeds.generator(plan.seed, f"{self._purpose} graph", number)
            drawn = replace(plan, graph=generate(plan.given.topology, rng)[0])
            parts.append(self._play(drawn, make_model(drawn, times), number, REPLICATES_A_GRAPH))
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
