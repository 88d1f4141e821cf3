"""What a robot does when everyone around it agrees, derived from the rule."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from swarmrig.arrays import Flags, Floats
from swarmrig.rules.outcomes import Intractable, outcomes
from swarmrig.rules.rule import Rule
from swarmrig.topology import Graph


@dataclass(frozen=True)
class Habits:
    """Indexed by [0, opinion] for a robot among like minds, [1, opinion] for one that is alone."""

    settled: Flags  # it will never change its opinion
    regret: Floats  # the mean pseudo-regret of one of its turns

    def consensus_lasts(self, graph: Graph) -> bool:
        return bool(self.settled[: 2 if graph.isolated else 1, 1:].all())

    def regret_at_consensus(self, graph: Graph) -> Floats:
        alone = graph.isolated / graph.robots
        mean: Floats = (1 - alone) * self.regret[0] + alone * self.regret[1]
        return mean


def derive_habits(rule: Rule, p: Sequence[float] | None, gaps: Floats) -> Habits:
    unknown = Habits(np.zeros((2, len(gaps)), bool), np.tile(gaps, (2, 1)))
    if rule.fields:
        return unknown
    settled, regret = unknown.settled.copy(), unknown.regret.copy()
    try:
        for alone, opinion in np.ndindex(settled.shape):
            ways = list(outcomes(rule, p or [], opinion, [0 if alone else opinion]))
            settled[alone, opinion] = all(way.opinion == opinion for way in ways)
            regret[alone, opinion] = sum(w.chance * gaps[arm] for w in ways for arm in w.arms)
    except Intractable:
        return unknown
    return Habits(settled, regret)
