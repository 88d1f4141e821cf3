"""Which robots are stubborn or lie, and how often each robot wakes."""

from dataclasses import dataclass

import numpy as np

from swarmrig.errors import InputError
from swarmrig.experiment.schema import Experiment, Name
from swarmrig.model.graph import Graph
from swarmrig.support import seeds
from swarmrig.support.arrays import Floats


@dataclass(frozen=True)
class Cast:
    stubborn: list[int]
    liars: list[int]
    lies: list[int]  # a liar answers from the lowest to the highest, leaving out the third

    def is_uniform(self, graph: Graph) -> bool:
        return not self.stubborn and not self.liars and graph.weights is None

    def speeds(self, graph: Graph) -> Floats:
        """Times `rate`. In a weighted graph each edge has a clock, so a robot's is their sum."""
        speeds = np.ones(graph.robots)
        if graph.weights is not None:
            sources = np.repeat(np.arange(graph.robots), graph.degrees)
            speeds = np.bincount(sources, graph.weights, graph.robots).astype(float)
        speeds[self.stubborn] = 0
        return speeds


def choose_cast(experiment: Experiment, graph: Graph, options: int, seed: int) -> Cast:
    roles = experiment.roles
    for key, group in ("stubborn_on", "stubborn"), ("lie", "liars"):
        option = getattr(roles, key)
        if option is not None and (option > options or not getattr(roles, group)):
            raise InputError(f"roles.{key} needs roles.{group}, and an option from 1 to {options}.")
    given = {"stubborn": roles.stubborn, "liars": roles.liars}
    chosen = {key: _named(key, value, graph) for key, value in given.items()}
    rng = seeds.generator(seed, "roles")
    for key, count in given.items():
        if isinstance(count, int) and count:
            free = np.setdiff1d(np.arange(graph.robots), chosen["stubborn"] + chosen["liars"])
            chosen[key] = sorted(rng.permutation(free)[:count].tolist())
    cast = chosen["stubborn"] + chosen["liars"]
    if len(set(cast)) < len(cast) or len(cast) >= graph.robots:
        raise InputError("roles: give no robot two roles, and leave at least one with none.")
    left_out = experiment.arms.best if options > 1 else 0
    lies = [roles.lie, roles.lie, 0] if roles.lie else [1, options, left_out]
    return Cast(chosen["stubborn"], chosen["liars"], lies)


def _named(key: str, names: list[Name] | int, graph: Graph) -> list[int]:
    if isinstance(names, int):
        return []
    for name in names:
        if graph.index(name) is None:
            raise InputError(f"roles.{key}: the topology has no robot {name!r}.")
    return graph.indices(names)
