from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from support.graphs import graph_of
from swarmrig.views.placing import place


@pytest.mark.parametrize(
    "topology",
    [
        {"n": 2},
        {"n": 300},
        {"kind": "star", "n": 500},
        {"kind": "cliques", "n": 30},
        {"edges": [[0, 1], [2, 1]], "n": 9, "directed": True},
    ],
)
def test_each_robot_gets_a_place_of_its_own_in_the_unit_square(topology):
    graph = graph_of(topology)
    points = place(graph)
    assert points.shape == (graph.robots, 2) and abs(points - 0.5).max() <= 0.5 + 1e-9
    assert pdist(points).min() > 0 and (points == place(graph)).all()


@pytest.mark.parametrize("n", [100, 2500])
def test_neighbours_are_placed_near_each_other(n):
    graph = graph_of({"kind": "grid", "n": n})
    lengths = np.linalg.norm(np.diff(place(graph)[graph.pairs()], axis=1), axis=2)
    assert lengths.mean() < 1.5 / np.sqrt(n)


def test_given_positions_are_kept_and_a_gap_is_filled_between_its_neighbours():
    positions = np.array([[0, 0], [np.nan, np.nan], [10, 5]])
    points = place(replace(graph_of({"kind": "path", "n": 3}), positions=positions))
    assert points[[0, 2]].tolist() == [[0, 0.25], [1, 0.75]]
    assert points[1] == pytest.approx([0.5, 0.5], abs=0.03)
