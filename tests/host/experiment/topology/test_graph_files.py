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
  node [ id 1 label "None" weight<Links> 2 ]
  node [ id 2 label "None" Longitude NaN ]
  node [ id 3 label "Tromsø" graphics [ x 19 y 69.6 ] ]
  edge [ source 0 target 1 rate 1e-05 ]
  edge [ source 1 target 0 rate 1e-05 ]
  edge [ source 2 target 3 rate 2 ]
]"""

GEXF = """<gexf xmlns="http://gexf.net/1.3" xmlns:viz="http://gexf.net/1.3/viz"><graph>
  <attributes class="node"><attribute id="0" title="name"/></attributes>
  <attributes class="edge">
    <attribute id="0" title="Speed"><default>7</default></attribute><attribute id="1" title="load"/>
  </attributes>
  <nodes>
    <node id="0" label="a"><viz:position x="1" y="2"/></node>
    <node id="1" label="b"/><node id="2" label="c"/>
  </nodes>
  <edges>
    <edge source="0" target="1" weight="3"><attvalues>
      <attvalue for="0" value="5"/>
      <attvalue for="1" value="1" end="9"/><attvalue for="1" value="2" start="9"/>
    </attvalues></edge>
    <edge source="1" target="2"/>
  </edges>
</graph></gexf>"""
YED = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="urn:drawing">
  <key id="d0" for="node" yfiles.type="nodegraphics"/>
  <key id="d1" for="edge" attr.name="rate"><default>4</default></key>
  <key id="d2" for="graph" attr.name="rate"><default>9</default></key>
  <graph edgedefault="undirected">
    <node id="n0"><data key="d0"><y:ShapeNode>
      <y:Geometry x="1" y="2"/><y:NodeLabel>hall</y:NodeLabel><y:NodeLabel>note</y:NodeLabel>
    </y:ShapeNode></data></node>
    <node id="n1"><data key="d0"><y:NodeLabel>wing</y:NodeLabel><y:node id="foreign"/></data>
      <graph edgedefault="undirected">
        <node id="n1::n0"><data key="d0"><y:NodeLabel>lab</y:NodeLabel></data></node>
        <node id="n1::n1"/><edge source="n1::n0" target="n0"/>
      </graph>
    </node>
    <edge source="n0" target="n1"><data key="d1">2</data></edge>
  </graph>
</graphml>"""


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
        ("*Vertices 2\n*Matrix\n0 1\n1 0", {}, "Matrix is not read"),
        ("*Vertices 2\n1 a\n2 b", {}, "it needs"),
        ("*Vertices 2\n*Edges\n1 3", {}, "'1 3' does not join"),
        ("*Vertices 2\n3 c\n*Edges\n1 2", {}, "not numbered from 1 to 2"),
        ("*Vertices 2\n1 a\n2 a\n*Edges\n1 2", {}, "two nodes have one id, 'a'"),
        ("*Vertices 99999999999\n*Edges\n1 2", {}, "past the limit"),
        (GML.replace("target 3", "target 4"), {}, "'4', which is no node's id"),
        (GML.replace("rate 2", 'rate "2'), {}, "makes no sense in line 9"),
        ("*Vertices 2\n*Arcs :1\n1 2\n*Arcs :2\n2 1", {}, "several relations"),
        ("*Vertices\n*Edges\n1 2", {"format": "pajek"}, "needs their number"),
        (YED.replace('id="d1"', 'id="d9"'), {}, "'d1' is used before it is declared"),
        (YED.replace("undirected", "directed", 1), {}, "differ in their edgedefault"),
        (GML + GML, {}, "2 graphs"),
        ("graph [" * 99 + "]" * 99, {}, "makes no sense in line 1"),
        ("<graphml><graph/><graph/></graphml>", {}, "2 graphs"),
        ("<graphml><graph><hyperedge/></graph></graphml>", {}, "hyperedge"),
        ('<gexf><graph><edge source="a"/></graph></gexf>', {}, "'target' is missing"),
        (GEXF, {"format": "graphml"}, "begins with <gexf>"),
        (GEXF, {"weight": "load"}, r"\['1', '2'\] as its 'load'"),
        (GML, {"weight": "rat"}, "Did you mean 'rate'"),
        (GML, {"columns": [1, 2]}, "columns has no meaning"),
        (GML, {"directed": True}, "no direction"),
        (GML, {"format": "grapml"}, "Did you mean 'graphml'"),
    ],
)
def test_a_broken_file_or_setting_names_the_cause(content, settings, words):
    with pytest.raises(InputError, match=words):
        read(content, **settings)


def test_pajek_may_leave_its_vertices_unlisted():
    graph = read("*Vertices 3\n*Edges\n1 2\n")
    assert edges_of(graph) == {("1", "2")} and graph.robots == 3


def test_pajek_labels_may_hold_quotes_and_a_position_needs_no_shape():
    graph = read(
        '% note\n*Vertices 3\n1 "a \\"b\\"" 0.5 0.25\n2 O\'Neil\n*Arcslist\n*Arcs\n*Edges\n1 2'
    )
    assert graph.names == ["3", "O'Neil", 'a "b"'] and not graph.directed
    assert graph.positions[2].tolist() == [0.5, 0.25]


def test_gexf_has_defaults_and_leaves_out_a_weight_of_one():
    assert weights_of(read(GEXF, weight=True)) == {("a", "b"): 3, ("b", "c"): 1}
    assert weights_of(read(GEXF, weight="speed")) == {("a", "b"): 5, ("b", "c"): 7}
    assert read(GEXF).positions[0].tolist() == [1, 2] and "not used" in read(GEXF).notes[0]


def test_graphml_keeps_what_is_nested_and_what_a_drawing_says():
    graph = read(YED, weight="rate")
    assert weights_of(graph) == {("hall", "lab"): 4, ("hall", "wing"): 2}
    assert graph.names == ["(n1::n1)", "hall", "lab", "wing"]
    assert graph.positions[1].tolist() == [1, 2]


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_a_users_own_edge_types_in_gexf_are_no_directions(kind):
    network = kind([("a", "b", {"type": 1}), ("b", "c", {"type": 0}), ("c", "d", {"type": "re"})])
    nx.write_gexf(network, "net")
    graph = graph_of({"file": "net"})
    assert edges_of(graph) == set(network.edges) and graph.directed == network.is_directed()


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml, nx.write_gexf, nx.write_pajek])
def test_a_name_keeps_its_odd_spaces_and_ampersands(write):
    write(nx.Graph([("New\xa0York", "a&notes;b")]), "net")
    assert graph_of({"file": "net"}).names == ["New\xa0York", "a&notes;b"]


def test_the_first_weight_counts_whatever_an_edge_says_of_its_direction():
    graph = read("*Vertices 2\n*Edges\n1 2 5\n*Arcs\n1 2 7 c Blue\n*End\n\x1a", weight=True)
    assert weights_of(graph) == {("1", "2"): 5, ("2", "1"): 5}


@pytest.mark.parametrize(
    "content",
    [
        "*Vertices 3\n*Arcs\n1 2\n*Edges\n2 3",
        '<graphml><graph edgedefault="directed"><edge source="1" target="2"/>'
        '<edge source="2" target="3" directed="false"/></graph></graphml>',
        '<gexf><graph><edges><edge source="1" target="2" type="directed"/>'
        '<edge source="2" target="3" type="mutual"/></edges></graph></gexf>',
    ],
    ids=["pajek", "graphml", "gexf"],
)
def test_among_arcs_an_undirected_edge_goes_both_ways(content):
    assert edges_of(read(content)) == {("1", "2"), ("2", "3"), ("3", "2")}
    undirected = read(content, directed=False)
    assert undirected.edges == 2 and not undirected.repeated_edges


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml, nx.write_gexf, nx.write_pajek])
def test_a_long_file_is_read_whole(write):
    network = nx.gnm_random_graph(300, 2000, seed=1, directed=True)
    write(network, "net")
    assert edges_of(graph_of({"file": "net"})) == {(str(a), str(b)) for a, b in network.edges}
