"""Which opinions are absorbing: a robot keeps them for good while its neighbours agree."""

from dataclasses import dataclass

import numpy as np

from swarmrig.model.graph import Graph
from swarmrig.model.rules.outcomes import Chances, Intractable, deriving, outcomes
from swarmrig.model.rules.rule import Rule
from swarmrig.support.arrays import Flags, Floats


@dataclass(frozen=True)
class Absorption:
    """Indexed by [0, opinion] for a robot whose neighbours agree, [1, opinion] for a lone one."""

    is_absorbing: Flags  # False where that could not be derived
    regret: Floats  # the mean pseudo-regret of one turn in an absorbing opinion; otherwise NaN
    is_promised: bool  # nothing could be derived, but the rule says that its consensus lasts

    def keeps_consensus(self, graph: Graph) -> Flags:
        """By the opinion that all robots hold."""
        with_neighbours, alone = self.is_absorbing | self.is_promised
        kept: Flags = with_neighbours & alone if graph.isolated else with_neighbours
        return kept


def derive_absorption(rule: Rule, p: Chances | None, gaps: Floats, graph: Graph) -> Absorption:
    is_absorbing = np.zeros((2, len(gaps)), bool)
    regret = np.full(is_absorbing.shape, np.nan if gaps.any() else 0.0)
    unknown = Absorption(is_absorbing.copy(), regret.copy(), rule.traits.promises_consensus)
    if rule.traits.fields:
        return unknown
    part = "absorption, also alone" if graph.isolated else "absorption"
    try:
        with deriving(part, rule, p or []) as budget:
            for alone, opinion in np.ndindex(2 if graph.isolated else 1, len(gaps)):
                mean = 0.0
                for way in outcomes(rule, p or [], opinion, [0 if alone else opinion], budget):
                    if way.opinion != opinion:
                        break
                    mean += way.chance * sum(gaps[arm] for arm in way.arms)
                else:
                    is_absorbing[alone, opinion], regret[alone, opinion] = True, mean
    except Intractable:
        return unknown
    return Absorption(is_absorbing, regret, is_promised=False)
