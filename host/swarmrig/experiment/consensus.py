"""What follows a consensus: whether it lasts, whether a replicate stops there, and which counts."""

from dataclasses import dataclass

import numpy as np

from swarmrig.experiment.schema import Experiment
from swarmrig.model.graph import Graph
from swarmrig.model.roles import Roles
from swarmrig.model.rules.absorption import Absorption, derive_absorption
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
    absorption: Absorption,
    graph: Graph,
    roles: Roles,
    is_in_wall_time: bool,
) -> AtConsensus:
    """`absorption` is that under the declared rewards."""
    gaps = experiment.arms.rewards.gaps
    is_option = np.arange(rule.options + 1) > 0
    rule_keeps_it = absorption.keeps_consensus(graph)
    regret_rate = _regret_rate(experiment, absorption, graph, roles)
    if real_chances := _real_chances(experiment):
        real_absorption = derive_absorption(rule, real_chances, gaps, graph)
        rule_keeps_it = rule_keeps_it & real_absorption.keeps_consensus(graph)
        regret_rate = _regret_rate(experiment, real_absorption, graph, roles)
    lasts = is_option & rule_keeps_it & _agrees_with_the_lies(roles, rule.options)
    if is_in_wall_time or not _turns_are_poisson(experiment):
        regret_rate[regret_rate != 0] = np.nan
    if gaps.any():  # otherwise there is no regret, whatever robots do
        regret_rate[~lasts] = np.nan

    # Where noise breaks a consensus, the last one tells only how long the horizon is.
    is_noisy = not rule_keeps_it[1:].all()
    # Bandits all try arm 1 first, which is no decision, so only their last consensus counts.
    replaces_earlier = is_option if rule.traits.is_bandit else lasts & (not is_noisy)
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
    rewards = experiment.arms.rewards
    if rewards.chances and experiment.robots.boards:
        return [None] * rewards.options
    return rewards.actual_chances


def _agrees_with_the_lies(roles: Roles, options: int) -> Flags:
    """By opinion: whether a swarm that holds it can hear no other."""
    lies = set(roles.possible_lies)
    return np.array([lies <= {opinion} for opinion in range(options + 1)])


def _regret_rate(
    experiment: Experiment, absorption: Absorption, graph: Graph, roles: Roles
) -> Floats:
    """By opinion. NaN where it cannot be known without running on."""
    speeds = roles.speeds(graph)
    speeds[roles.liars] = 0
    rate = np.zeros(absorption.regret.shape[1])
    for is_alone, regret in enumerate(absorption.regret):
        if speed := speeds[(graph.degrees == 0) == is_alone].sum():
            rate += experiment.rate * speed * regret
    return rate


def _turns_are_poisson(experiment: Experiment) -> bool:
    """Whether every wake is a whole turn, and what is to come does not depend on the past."""
    is_disturbed = experiment.network.given() or experiment.faults
    return experiment.clock == "poisson" and not is_disturbed
