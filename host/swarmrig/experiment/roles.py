"""Gives robots the roles that [roles] asks for."""

import numpy as np

from swarmrig.errors import InputError
from swarmrig.experiment.schema import Name, RolesTable
from swarmrig.model.graph import Graph
from swarmrig.model.rewards import Rewards
from swarmrig.model.roles import Roles
from swarmrig.support import seeds


def assign_roles(roles: RolesTable, graph: Graph, rewards: Rewards, seed: int) -> Roles:
    options = rewards.options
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
    taken = chosen["stubborn"] + chosen["liars"]
    if len(set(taken)) < len(taken) or len(taken) >= graph.robots:
        raise InputError("roles: give no robot two roles, and leave at least one with none.")
    left_out = rewards.best if options > 1 else 0
    lies = [roles.lie, roles.lie, 0] if roles.lie else [1, options, left_out]
    return Roles(chosen["stubborn"], chosen["liars"], lies)


def _named(key: str, names: list[Name] | int, graph: Graph) -> list[int]:
    if isinstance(names, int):
        return []
    for name in names:
        if graph.index(name) is None:
            raise InputError(f"roles.{key}: the topology has no robot {name!r}.")
    return graph.indices(names)
