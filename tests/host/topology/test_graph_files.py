import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from support.graphs import edges_of, graph_of, read, weights_of
from swarmrig import InputError

WEIGHTS = {("<b> & Co", "Zoë"): 0.5, ("Ann Lee", "Zoë"): 2.0}
GML = """Creator "a tool"
graph [
  node [ id 0 label "Oslo" Longitude 10.7 Latitude 59.9 ]
  node [ id 1 label "None" ]
  node [ id 2 label "None" Longitude NaN ]
  node [ id 3 label "Tromsø" graphics [ x 19 y 69.6 ] ]
  edge [ source 0 target 1 rate 1e-05 ]
  edge [ source 1 target 0 rate 1e-05 ]
  edge [ source 2 target 3 rate 2 ]
]"""


def write_json(graph, path):
    Path(path).write_text(json.dumps(nx.node_link_data(graph, edges="links")))


@pytest.mark.parametrize(
    "write", [nx.write_graphml, nx.write_gml, nx.write_gexf, nx.write_pajek, write_json]
)
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_a_saved_graph_keeps_its_names_weights_direction_and_positions(write, kind):
    network = kind()
    for x, name in enumerate(["alone", "Zoë", "Ann Lee", "<b> & Co"]):
        network.add_node(name, x=float(x), y=1.5)
    network.add_weighted_edges_from((*ends, weight) for ends, weight in WEIGHTS.items())
    write(network, "net")
    graph = graph_of({"file": "net", "weight": "weight"})
    assert weights_of(graph) == WEIGHTS and graph.directed == network.is_directed()
    assert graph.positions.tolist() == [[3, 1.5], [2, 1.5], [1, 1.5], [0, 1.5]]


def test_gml_may_repeat_edges_and_labels_and_leave_robots_unplaced():
    graph = read(GML, weight="rate")
    assert weights_of(graph) == {("None (1)", "Oslo"): 1e-5, ("None (2)", "Tromsø"): 2}
    assert graph.repeated_edges == 1 and np.isnan(graph.positions[:2]).all()
    assert graph.positions[2:].tolist() == [[10.7, 59.9], [19, 69.6]]


def test_a_directed_file_can_be_read_as_undirected():
    nx.write_graphml(nx.DiGraph([(1, 2), (2, 1), (3, 2)]), "net.graphml.gz")
    graph = graph_of({"file": "net.graphml.gz", "directed": False})
    assert edges_of(graph) == {("1", "2"), ("2", "3")}


@pytest.mark.parametrize("ends", [(0, 1), ("a", "b")])
def test_json_without_ids_links_nodes_by_place_or_by_name(ends):
    link = dict(zip(("source", "target"), ends, strict=True))
    content = json.dumps({"nodes": [{"name": "a"}, {"name": "b"}], "links": [link]})
    assert edges_of(read(content)) == {("a", "b")}


@pytest.mark.parametrize(
    "content, settings, words",
    [
        (GML[:-30], {}, "cannot be read as gml"),
        ("<graphml><graph>", {}, "cannot be read as graphml"),
        ('{"nodes": [1], "links": [[1, 2]]}', {}, "'2', which is no node's id"),
        ('{"nodes": [1, 1], "links": []}', {}, "two nodes have one id"),
        ('{"nodes": [], "links": []}', {}, "holds no robots"),
        ("[[0, 1]]", {}, '"nodes"'),
        ("*Vertices 2\n1 a\n2 b\n*Arcs\n1 2\n*Edges\n2 1", {}, "one section"),
        (GML, {"weight": "rat"}, "Did you mean 'rate'"),
        (GML, {"columns": [1, 2]}, "columns has no meaning"),
        (GML, {"directed": True}, "no direction"),
        (GML, {"format": "grapml"}, "Did you mean 'graphml'"),
    ],
)
def test_a_broken_file_or_setting_names_the_cause(content, settings, words):
    with pytest.raises(InputError, match=words):
        read(content, **settings)
