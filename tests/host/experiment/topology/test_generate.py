from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.running import plan_of
from swarmrig.experiment.schema import Kind
from swarmrig.model.contacts import Contacts


def graph_of(seed=1, **topology):
    return plan_of(seed=seed, topology=topology).graph


def neighbours(graph):
    return [
        {
            other
            for first, count in Contacts.on(graph).ranges(robot)
            for other in range(first, first + count)
        }
        for robot in range(graph.robots)
    ]


@pytest.mark.parametrize(
    "topology, edges, components",
    [
        ({"kind": "complete"}, 630, 1),
        ({"kind": "ring"}, 36, 1),
        ({"kind": "path"}, 35, 1),
        ({"kind": "star"}, 35, 1),
        ({"kind": "grid"}, 60, 1),
        ({"kind": "grid", "width": 4}, 59, 1),
        ({"kind": "torus"}, 72, 1),
        ({"kind": "random-regular", "degree": 5}, 90, 1),
        ({"kind": "small-world", "degree": 4}, 72, 1),
        ({"kind": "scale-free", "degree": 4}, 68, 1),
        ({"kind": "erdos-renyi", "p": 1.0}, 630, 1),
        ({"kind": "geometric", "radius": 2}, 630, 1),
        ({"kind": "cliques", "size": 6}, 90, 6),
    ],
)
def test_each_kind_has_its_edges(topology, edges, components):
    graph = graph_of(n=36, **topology)
    assert (graph.robots, graph.edges, graph.components) == (36, edges, components)


@pytest.mark.parametrize("n", [1, 3, 4, 30])
@pytest.mark.parametrize("kind", get_args(Kind))
def test_every_graph_is_symmetric_and_has_no_loop(kind, n):
    lists = neighbours(graph_of(kind=kind, n=n))
    assert len(lists) == n
    assert all(
        robot in lists[other] and robot != other for robot in range(n) for other in lists[robot]
    )


@settings(max_examples=40)
@given(st.integers(2, 30), st.data())
def test_a_regular_graph_is_regular_at_any_density(half, data):
    degree = data.draw(st.integers(1, 2 * half - 1))
    assert set(graph_of(kind="random-regular", n=2 * half, degree=degree).degrees) == {degree}


def test_erdos_renyi_has_its_mean_degree():
    """Within four standard errors."""
    edges = graph_of(kind="erdos-renyi", n=5000, degree=6).edges
    assert abs(edges - 15_000) < 4 * np.sqrt(15_000)


def test_the_seed_fixes_the_graph():
    first, again, other = (neighbours(graph_of(seed, kind="small-world")) for seed in (1, 1, 2))
    assert first == again != other


def test_the_default_radius_connects_the_graph_and_is_the_one_recorded():
    for seed in range(20):
        plan = plan_of(seed=seed, topology={"kind": "geometric", "n": 24})
        again = graph_of(seed, kind="geometric", n=24, radius=plan.experiment.topology.radius)
        assert plan.graph.components == 1 and neighbours(again) == neighbours(plan.graph)
