"""What follows a consensus: whether it lasts, whether a replicate stops there, and which counts."""

from dataclasses import dataclass

import numpy as np

from swarmrig.experiment.cast import Cast
from swarmrig.experiment.schema import Experiment
from swarmrig.model.graph import Graph
from swarmrig.model.rules.habits import Habits, derive_habits
from swarmrig.model.rules.outcomes import Chances
from swarmrig.model.rules.rule import Rule
from swarmrig.support.arrays import Flags, Floats


@dataclass(frozen=True)
class AtConsensus:
    """Each list is by the opinion that all robots hold. Opinion 0 is no consensus."""

    lasts: list[bool]
    regret_rate: list[float | None]  # the swarm's, per model second; None unless known exactly
    stops: list[bool]
    replaces_earlier: list[bool]  # whether it counts in place of a consensus that came before

    @property
    def counts_first(self) -> bool:
        """Otherwise a replicate counts by how it ended."""
        return not all(self.replaces_earlier[1:])


def foresee_consensus(
    experiment: Experiment,
    rule: Rule,
    habits: Habits,
    graph: Graph,
    cast: Cast,
    gaps: Floats,
    is_in_wall_time: bool,
) -> AtConsensus:
    """`habits` are those under the declared rewards."""
    is_option = np.arange(rule.options + 1) > 0
    rule_keeps_it = habits.keeps_consensus(graph)
    regret_rate = _regret_rate(experiment, habits, graph, cast)
    if real_chances := _real_chances(experiment):
        real_habits = derive_habits(rule, real_chances, gaps, graph)
        rule_keeps_it = rule_keeps_it & real_habits.keeps_consensus(graph)
        regret_rate = _regret_rate(experiment, real_habits, graph, cast)
    lasts = is_option & rule_keeps_it & _agrees_with_the_lies(cast, rule.options)
    if is_in_wall_time or not _turns_are_poisson(experiment):
        regret_rate[regret_rate != 0] = np.nan
    if gaps.any():  # otherwise there is no regret, whatever robots do
        regret_rate[~lasts] = np.nan

    # Where noise breaks a consensus, the last one tells only how long the horizon is.
    is_noisy = not rule_keeps_it[1:].all()
    replaces_earlier = is_option if _is_bandit(rule) else lasts & (not is_noisy)
    if experiment.stop_at_consensus is None:
        # The rest is filled in from the consensus that counts, so only that one may stop a run.
        stops = lasts & replaces_earlier & ~np.isnan(regret_rate)
    else:
        stops = is_option & experiment.stop_at_consensus
    return AtConsensus(
        lasts=lasts.tolist(),
        regret_rate=[None if np.isnan(rate) else rate for rate in regret_rate.tolist()],
        stops=stops.tolist(),
        replaces_earlier=replaces_earlier.tolist(),
    )


def _real_chances(experiment: Experiment) -> Chances | None:
    """Where rewards may not be as declared. Any board may have a sensor."""
    arms = experiment.arms
    if arms.p and experiment.robots.boards:
        return [None] * len(arms.p)
    return arms.actual_p


def _agrees_with_the_lies(cast: Cast, options: int) -> Flags:
    """By opinion: whether a swarm that holds it can hear no other."""
    lowest, highest, left_out = cast.lies
    lies = set(range(lowest, highest + 1)) - {left_out} if cast.liars else set()
    return np.array([lies <= {opinion} for opinion in range(options + 1)])


def _regret_rate(experiment: Experiment, habits: Habits, graph: Graph, cast: Cast) -> Floats:
    """By opinion. NaN where it cannot be known without running on."""
    speeds = cast.speeds(graph)
    speeds[cast.liars] = 0
    rate = np.zeros(habits.regret.shape[1])
    for is_alone, regret in enumerate(habits.regret):
        if speed := speeds[(graph.degrees == 0) == is_alone].sum():
            rate += experiment.rate * speed * regret
    return rate


def _turns_are_poisson(experiment: Experiment) -> bool:
    """Whether every wake is a whole turn, and what is to come does not depend on the past."""
    is_disturbed = experiment.network.given() or experiment.faults
    return experiment.clock == "poisson" and not is_disturbed


def _is_bandit(rule: Rule) -> bool:
    """It learns from its own tries. Such robots all try arm 1 first, which is no decision."""
    tries_options = rule.uses("pull") or rule.uses("measure")
    keeps_counts = any(isinstance(value, list) for value in vars(rule.memory(0)).values())
    gossips = rule.uses("ask") or rule.uses("ask_neighbour")
    return tries_options and bool(rule.fields) and (keeps_counts or not gossips)
