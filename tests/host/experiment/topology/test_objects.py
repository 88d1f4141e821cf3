import pickle
import shutil
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, lil_matrix

import swarmrig
from support.graphs import edges_of, graph_of, weights_of
from support.running import run
from swarmrig.experiment.loading import load_experiment
from swarmrig.experiment.topology import build_graph
from swarmrig.support import limits
from swarmrig.sweep import run_sweep
from swarmrig.theory import ideal_plan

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


@pytest.mark.parametrize("graph", [nx.from_numpy_array(MATRIX), MATRIX], ids=["networkx", "matrix"])
def test_a_graph_is_planned_without_its_text_but_no_run_keeps_an_unreadable_one(graph, monkeypatch):
    monkeypatch.setattr(limits, "TOPOLOGY_BYTES", 10)
    assert ideal_plan(topology=graph).graph.edges == 2
    with pytest.raises(swarmrig.InputError, match="larger than the limit"):
        run("virtual", topology=graph, horizon=1)


@pytest.mark.parametrize("weight", [np.float32(0.1), Decimal("0.3"), "2", True])
def test_the_saved_copy_holds_the_very_weights_that_were_planned(weight):
    topology = {"graph": nx.Graph([("a", "b", {"weight": weight})]), "weight": True}
    folder = run("virtual", topology=topology, horizon=1).folder
    saved = ideal_plan(folder / "experiment.toml").graph
    assert weights_of(saved) == weights_of(graph_of(topology)) == {("a", "b"): float(weight)}


@pytest.mark.parametrize("is_pickled", [False, True])
def test_an_experiment_keeps_an_object_as_it_was_given(is_pickled):
    network, matrix = nx.from_numpy_array(MATRIX), csr_array(MATRIX)
    experiments = [load_experiment({"topology": graph}) for graph in (network, matrix)]
    network[0][1]["weight"] = matrix.data[0] = 9
    for experiment in pickle.loads(pickle.dumps(experiments)) if is_pickled else experiments:
        assert build_graph(experiment.topology, 1, 10)[0].weights is None
        weighted = ideal_plan(experiment, topology={"weight": True}).graph
        assert weights_of(weighted) == {("0", "1"): 2, ("1", "2"): 0.1}


@pytest.mark.long
def test_a_sweep_knows_an_equal_object_again():
    def sweep():
        vary = {"topology.weight": [True, False]}
        experiment = {"engine": "virtual", "horizon": 1, "topology": nx.from_numpy_array(MATRIX)}
        return run_sweep(experiment, vary, out="out", workers=1)

    assert [sweep().reused, sweep().reused] == [0, 2]


@pytest.mark.parametrize(
    "thing, words",
    [(np.zeros((5, 2)), '"edges"'), (object(), "networkx"), (nx.Graph([(1, "1")]), "one id")],
)
def test_what_makes_no_graph_is_refused(thing, words):
    with pytest.raises(swarmrig.InputError, match=words):
        graph_of(thing)
