import shutil

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, lil_matrix

import swarmrig
from support.graphs import edges_of, graph_of, weights_of
from support.running import run

MATRIX = np.array([[0, 2, 0], [2, 0, 0.1], [0, 0.1, 0]])


@pytest.mark.parametrize(
    "graph",
    [
        MATRIX,
        csr_array(MATRIX),
        lil_matrix(MATRIX),
        nx.from_numpy_array(MATRIX),
        pd.DataFrame(MATRIX),
        nx.to_pandas_edgelist(nx.from_numpy_array(MATRIX)),
    ],
    ids=lambda graph: type(graph).__name__,
)
def test_pythons_graphs_and_matrices_are_topologies(graph):
    assert edges_of(graph_of(graph)) == {("0", "1"), ("1", "2")}
    weighted = graph_of({"graph": graph, "weight": True})
    assert weights_of(weighted) == {("0", "1"): 2, ("1", "2"): 0.1}


def test_a_networkx_graphs_nodes_are_the_names():
    network = nx.DiGraph([((0, 10), (0, 2)), (7, (0, 2))])
    network.add_node(7, label="seven", pos=np.array([1, 2]), other=object())
    graph = graph_of(network)
    assert edges_of(graph) == {("(0, 10)", "(0, 2)"), ("7", "(0, 2)")}
    assert graph.positions[graph.index(7)].tolist() == [1, 2]
    assert graph_of({"edges": nx.path_graph(3).edges}).edges == 2


def test_positions_may_be_an_array_or_a_mapping():
    points = {"b": (0, 0), "a": (1, 0), "c": (5, 5)}
    assert edges_of(graph_of({"positions": points, "radius": 1})) == {("a", "b")}
    array = np.array([*points.values()])
    assert edges_of(graph_of({"positions": array, "radius": 1})) == {("0", "1")}


def test_the_folder_of_a_run_on_an_object_runs_again_by_itself():
    network = nx.karate_club_graph()
    network.add_node("alone")
    first = run("virtual", topology=network, horizon=3)
    moved = shutil.move(first.folder, "elsewhere")
    again = swarmrig.run(f"{moved}/experiment.toml", report=False)
    assert again.summary["robots"] == 35 and again.summary["shares"] == first.summary["shares"]


@pytest.mark.parametrize(
    "thing, words",
    [(np.zeros((5, 2)), '"edges"'), (object(), "networkx"), (nx.Graph([(1, "1")]), "one id")],
)
def test_what_makes_no_graph_is_refused(thing, words):
    with pytest.raises(swarmrig.InputError, match=words):
        graph_of(thing)
