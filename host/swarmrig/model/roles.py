"""Which robots are stubborn or lie, and how often each robot wakes."""

from dataclasses import dataclass

import numpy as np

from swarmrig.model.graph import Graph
from swarmrig.support.arrays import Floats
from swarmrig_robot.stream import possible_lies


@dataclass(frozen=True)
class Roles:
    stubborn: list[int]
    liars: list[int]
    lies: list[int]  # as a liar is told them: the lowest, the highest, and one to leave out or 0

    @property
    def possible_lies(self) -> list[int]:
        """The answers that liars choose among, each as often as another."""
        return list(possible_lies(*self.lies)) if self.liars else []

    def are_alike(self, graph: Graph) -> bool:
        """Whether all robots wake equally often, and answer truly."""
        return not self.stubborn and not self.liars and graph.weights is None

    def speeds(self, graph: Graph) -> Floats:
        """Each robot's wake rate over `rate`. A weighted edge has its own clock, so they add up."""
        speeds = np.ones(graph.robots)
        if graph.weights is not None:
            sources = np.repeat(np.arange(graph.robots), graph.degrees)
            speeds = np.bincount(sources, graph.weights, graph.robots).astype(float)
        speeds[self.stubborn] = 0
        return speeds
