"""An experiment with every default filled in, its rule loaded and its graph built."""

import secrets
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from swarmrig.errors import InputError
from swarmrig.experiment.consensus import AtConsensus, foresee_consensus
from swarmrig.experiment.roles import assign_roles
from swarmrig.experiment.schema import Arms, Experiment, Fault, Name, RuleTable
from swarmrig.experiment.start import draw_starts, resolve_start
from swarmrig.experiment.times import sample_times
from swarmrig.experiment.topology import build_graph
from swarmrig.model.contacts import Contacts
from swarmrig.model.graph import Graph
from swarmrig.model.rewards import Rewards
from swarmrig.model.roles import Roles
from swarmrig.model.rules.absorption import Absorption, derive_absorption
from swarmrig.model.rules.rule import Rule, find_rule
from swarmrig.support import limits, seeds
from swarmrig.support.arrays import Flags, Floats, Opinions


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    seed: int
    rule: Rule
    absorption: Absorption
    graph: Graph
    times: Floats
    roles: Roles
    given: Experiment  # as the user gave it, before any default was derived
    at_consensus: AtConsensus

    @property
    def options(self) -> int:
        return self.rule.options

    @property
    def wakes(self) -> float:
        """Of all robots in one replicate that runs to the horizon."""
        return self.graph.robots * self.experiment.rate * self.experiment.horizon

    @cached_property
    def rewards(self) -> Rewards:
        return self.experiment.arms.rewards

    @cached_property
    def contacts(self) -> Contacts:
        return Contacts.on(self.graph)

    @cached_property
    def speeds(self) -> Floats:
        """How many times faster than `rate` each robot wakes."""
        return self.roles.speeds(self.graph)

    def starts(self, count: int, *stream: int, purpose: str = "start") -> Opinions:
        rng = seeds.generator(self.seed, purpose, *stream)
        starts = draw_starts(self.experiment.start, self.graph.robots, count, rng)
        if option := self.experiment.roles.stubborn_on:
            starts[:, self.roles.stubborn] = option
        return starts

    @property
    def stops_on(self) -> Flags:
        """By opinion: whether a replicate stops once all robots hold it."""
        return np.array(self.at_consensus.stops)

    @property
    def consensus_lasts(self) -> bool:
        return all(self.at_consensus.lasts[1:])

    @property
    def is_uniform(self) -> bool:
        """Whether any robot's turn is like any other's, so that the kernel can batch them."""
        traits = self.rule.traits
        return self.roles.are_alike(self.graph) and not (
            traits.sets_waits or traits.needs_wake_time
        )


def make_plan(
    experiment: Experiment,
    graph: Graph | None = None,
    most_robots: int = limits.ROBOTS,
    is_in_wall_time: bool = False,
) -> Plan:
    """Give `graph` if it has been built already. The defaults are those of the ideal model."""
    times = _sample_times(experiment)
    seed = secrets.randbelow(10**9) if experiment.seed is None else experiment.seed
    given = experiment
    table, arms = experiment.rule, experiment.arms
    options = arms.rewards.options
    if len(times) * (options + 1) > limits.SERIES_VALUES:
        raise InputError(
            f"sample_every: {len(times):,} samples of {options + 1} shares are past the limit of "
            f"{limits.SERIES_VALUES:,} values. Sample less often."
        )
    rule = find_rule(table.name, table.file, table.model_extra or {}, options)
    if rule.traits.sets_waits and experiment.clock == "periodic":
        raise InputError(f'clock: the rule {rule.name} draws its own waits, so it needs "poisson".')
    arms = _resolve_arms(arms, rule)
    topology = experiment.topology
    if graph is None:
        graph, topology = build_graph(topology, seed, most_robots)
    _check_robots(experiment, graph)
    _check_memory(rule, graph)
    rewards = arms.rewards
    absorption = derive_absorption(rule, rewards.chances, rewards.gaps, graph)
    roles = assign_roles(experiment.roles, graph, rewards, seed)
    if graph.weights is not None and not 1e-6 <= graph.weights.min() <= graph.weights.max() <= 1e6:
        raise InputError("topology.weight: each is a rate, and should be from 1e-6 to 1e6.")
    resolved = {
        "seed": seed,
        "rule": RuleTable(
            name=None if table.file else rule.name, file=table.file, **rule.parameters
        ),
        "arms": arms,
        "topology": topology,
        "start": resolve_start(
            experiment.start, graph.robots, options, rule.traits.starts_undecided
        ),
    }
    experiment = experiment.model_copy(update=resolved)
    at_consensus = foresee_consensus(experiment, rule, absorption, graph, roles, is_in_wall_time)
    return Plan(experiment, seed, rule, absorption, graph, times, roles, given, at_consensus)


def partition_groups(fault: Fault) -> list[list[Name]]:
    """A flat list is one group, cut off from everyone else."""
    flat = [name for name in fault.partition if not isinstance(name, list)]
    return [flat] if flat else [group for group in fault.partition if isinstance(group, list)]


def _sample_times(experiment: Experiment) -> Floats:
    horizon = experiment.horizon
    if horizon * experiment.rate > limits.WAKES_PER_ROBOT:
        raise InputError(
            f"horizon times rate is past the limit of {limits.WAKES_PER_ROBOT:,} wakes a robot. "
            "Lower one of them."
        )
    return sample_times(horizon, experiment.rate, experiment.sample_every)


def _resolve_arms(arms: Arms, rule: Rule) -> Arms:
    usable: dict[str, object] = {"count": rule.options}
    need = f"never pulls an arm. Give count = {rule.options}"
    if rule.traits.pulls:
        usable, need = {"p": [0.8, 0.4], "actual_p": None}, "needs rewards. Give p = [...]"
    elif rule.traits.measures:
        usable = {"quality": [2.0, 1.0], "estimates": "fresh"}
        need = "measures qualities. Give quality = [...]"
    for key in sorted(arms.given().keys() - usable.keys()):
        raise InputError(f"arms.{key}: the rule {rule.name} {need}.")
    if arms.actual_p and len(arms.actual_p) != rule.options:
        raise InputError(f"arms.actual_p needs {rule.options} values, as arms.p has.")
    return Arms.model_validate(usable | arms.given())


def _check_memory(rule: Rule, graph: Graph) -> None:
    each = rule.traits.memory_size
    if each * graph.robots > limits.MEMORY_VALUES:
        raise InputError(
            f"topology: {graph.robots:,} robots that each remember {each:,} numbers are past the "
            f"limit of {limits.MEMORY_VALUES:,} numbers. Use fewer robots or arms."
        )


def _check_robots(experiment: Experiment, graph: Graph) -> None:
    robots = experiment.robots
    if (wanted := len(robots.boards) + robots.micropython + robots.remote) > graph.robots:
        raise InputError(
            f"robots: boards, micropython and remote add up to {wanted}, but the topology has only "
            f"{graph.robots} robots. Lower one of them."
        )
    if len(set(robots.boards)) < len(robots.boards):
        twice = max(robots.boards, key=robots.boards.count)
        raise InputError(f"robots.boards lists {twice} twice. Each board takes one place.")
    if robots.places and not len({*graph.indices(robots.places)}) == len(robots.places) == len(
        robots.boards
    ):
        raise InputError(
            f"robots.places needs {len(robots.boards)} different robots of the topology, "
            "one for each of robots.boards."
        )
    for number, fault in enumerate(experiment.faults):
        key = f"faults[{number}]"
        if not (fault.crash or fault.reboot or fault.partition or fault.heal):
            raise InputError(f"{key} does nothing. Add crash, reboot, partition or heal = true.")
        if fault.at > experiment.horizon:
            raise InputError(f"{key}.at = {fault.at:g} is past the horizon. Move one of them.")
        grouped = [name for group in partition_groups(fault) for name in group]
        for name in fault.crash + fault.reboot + grouped:
            if graph.index(name) is None:
                raise InputError(f"{key}: the topology has no robot {name!r}.")
        if len({graph.index(name) for name in grouped}) < len(grouped):
            raise InputError(f"{key}.partition names a robot twice. Put each in one group.")
