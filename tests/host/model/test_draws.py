"""The model's plain functions give the same whether they are interpreted or compiled."""

import numpy as np
import pytest
from numba import njit

import swarmrig.engines.kernel.world  # noqa: F401 (it lets compiled code call the robots' search)
from swarmrig.experiment.schema import Network
from swarmrig.model import channel, contacts, rewards
from swarmrig.model.graph import Graph

WEIGHTED = contacts.Contacts.on(
    Graph.from_edges(4, np.array([0, 0, 0]), np.array([1, 2, 3]), weights=np.array([1.0, 2, 5]))
)
CHANNEL = Network(latency_ms=5, jitter_ms=2, burst_loss=0.2, burst_ms=100).channel(ticks_a_ms=10)
HALF = np.uint64(rewards.threshold(0.5))


@pytest.mark.parametrize(
    "function, cases",
    [
        (rewards.pays, [((HALF, np.uint64(2**63 - 1)), True), ((HALF, np.uint64(2**63)), False)]),
        (contacts.degree, [((WEIGHTED, 0), 3), ((WEIGHTED, 2), 1)]),
        (contacts.nth_neighbour, [((WEIGHTED, 0, 2), 3), ((WEIGHTED, 2, 0), 0)]),
        (
            contacts.weighted_neighbour,
            [((WEIGHTED, 0, u), robot) for u, robot in ((0.12, 1), (0.125, 2), (0.38, 3))],
        ),
        (channel.delay, [((CHANNEL, 0.5, 0.0), 60), ((CHANNEL, 0.0, 0.5), 120)]),
        (
            channel.link_spell,
            [((CHANNEL, True, 1 - 1 / np.e), 1000), ((CHANNEL, False, 1 - 1 / np.e), 4000)],
        ),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_interpreted_and_compiled_give_what_the_model_says(function, cases):
    compiled = njit(function)
    for arguments, expected in cases:
        assert function(*arguments) == compiled(*arguments) == pytest.approx(expected)
