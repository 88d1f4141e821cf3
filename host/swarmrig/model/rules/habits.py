"""What a robot does when everyone around it agrees, derived from the rule."""

from dataclasses import dataclass

import numpy as np

from swarmrig.model.graph import Graph
from swarmrig.model.rules.outcomes import Chances, Intractable, deriving, outcomes
from swarmrig.model.rules.rule import Rule
from swarmrig.support.arrays import Flags, Floats


@dataclass(frozen=True)
class Habits:
    """Indexed by [0, opinion] for a robot among like minds, [1, opinion] for one that is alone."""

    settled: Flags  # it is known never to change its opinion
    regret: Floats  # the mean pseudo-regret of one turn of a settled robot; otherwise NaN
    is_promised: bool  # nothing could be derived, but the rule says that its consensus lasts

    def keeps_consensus(self, graph: Graph) -> Flags:
        """By the opinion that all robots hold."""
        among_like_minds, alone = self.settled | self.is_promised
        kept: Flags = among_like_minds & alone if graph.isolated else among_like_minds
        return kept


def derive_habits(rule: Rule, p: Chances | None, gaps: Floats, graph: Graph) -> Habits:
    settled = np.zeros((2, len(gaps)), bool)
    regret = np.full(settled.shape, np.nan if gaps.any() else 0.0)
    unknown = Habits(settled.copy(), regret.copy(), getattr(rule.module, "CONSENSUS_LASTS", False))
    if rule.fields:
        return unknown
    part = "its habits, also alone" if graph.isolated else "its habits"
    try:
        with deriving(part, rule, p or []) as budget:
            for alone, opinion in np.ndindex(2 if graph.isolated else 1, len(gaps)):
                mean = 0.0
                for way in outcomes(rule, p or [], opinion, [0 if alone else opinion], budget):
                    if way.opinion != opinion:
                        break
                    mean += way.chance * sum(gaps[arm] for arm in way.arms)
                else:
                    settled[alone, opinion], regret[alone, opinion] = True, mean
    except Intractable:
        return unknown
    return Habits(settled, regret, is_promised=False)
