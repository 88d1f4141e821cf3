"""Files in the manner of R, MATLAB, Gephi, KONECT, SNAP, yEd, pandas and networkx."""

import io
import re
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from support.graphs import edges_of, graph_of, pairs_of, read, weights_of
from swarmrig import InputError

PATH = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])


@pytest.mark.parametrize(
    "content, names",
    [
        ('"","V1","V2","V3"\n"1",0,1,0\n"2",1,0,1\n"3",0,1,0\n', "1 2 3"),
        ('"V1" "V2" "V3"\n"1" 0 1 0\n"2" 1 0 1\n"3" 0 1 0\n', "1 2 3"),
        ('"","a","b","c"\n"1",0,1,0\n"2",1,0,1\n"3",0,1,0\n', "a b c"),
        ('"","V1","V2"\n"1","a","b"\n"2","b","c"\n', "a b c"),
        ('"from" "to"\n"1" 5 6\n"2" 6 7\n', "5 6 7"),
        ("id1,id2,id3\n0,1,0\n1,0,1\n0,1,0\n", "id1 id2 id3"),
        ("3\n0 1 0\n1 0 1\n0 1 0\n", "0 1 2"),
        ("NaN,1,0\n1,NaN,1\n0,1,NaN\n", "0 1 2"),
        ("robot1 robot2\nrobot2 robot3\n", "robot1 robot2 robot3"),
        ("a source\nsource target\n", "a source target"),
        ("source,target\na,source\nsource,target2\n", "a source target2"),
        ("#a,#b\n#b,#c\n", "#a #b #c"),
        (",,from,to\n,,a,b\n,,b,c\n", "a b c"),
        ("```\n| from | to |\n|---|---|\n| a | b |\n| b | c |\n```\n", "a b c"),
        ('from,to\n1,999\n999,"1,000"\n', "1 999 1,000"),
        ("%MatrixMarket with one mark\n3 3 2\n1 2\n2 3\n", "1 2 3"),
    ],
)
def test_a_path_of_three_robots(content, names):
    a, b, c = names.split()
    assert pairs_of(read(content)) == {frozenset((a, b)), frozenset((b, c))}


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(PATH, columns=[*"abc"]),
        pd.DataFrame(PATH, index=[*"abc"]),
        pd.DataFrame({"from": [*"ab"], "to": [*"bc"]}).set_index("from"),
    ],
)
def test_a_data_frame_keeps_the_names_in_its_index_or_columns(frame):
    assert edges_of(graph_of(frame)) == {("a", "b"), ("b", "c")}


@pytest.mark.parametrize(
    "content, words, answer, robots",
    [
        ("% sym\n% 9 3 3\n1 2\n2 3\n", "9 edges, but lists 3 and 2", {"ignore_counts": True}, 3),
        ("# Nodes: 3 Edges: 3\n1 2\n2 3\n", "cut short", {"ignore_counts": True}, 3),
        ("3 2\n1 2\n2 3\n", "may be an edge", {"header": False}, 3),
        ('Source,Target,timeset\na,b,"<[1,2]>"\n', "changes in time", {"ignore_times": True}, 2),
        ("from,to,tie\na,b,TRUE\nb,c,FALSE\n", "say who is joined", {"weight": 3}, 3),
        ("from,to,n\na,b,0\nb,c,7\na,c,0\n", "say who is joined", {"weight": False}, 3),
        ("from,to,type\na,b,Directed\nb,c,\n", "line 3", {"directed": False}, 3),
        ("from,to\na,b\n#a,c\n", "space after the mark", {"exact_names": True}, 4),
        ("tag,user\n#red,ann\n#blue,bob\n", "header or data", {"header": True}, 4),
        (",x,y,z\na,0,1,0\nb,1,0,1\nc,0,1,0\n", "different names", {"format": "matrix"}, 3),
        ("Id,Label\n0,ant\n1,bee\n", "list robots", {"columns": [1, 2]}, 4),
    ],
)
def test_a_question_names_the_key_that_answers_it(content, words, answer, robots):
    with pytest.raises(InputError, match=words) as caught:
        read(content)
    assert f"topology.{next(iter(answer))}" in str(caught.value)
    assert read(content, **answer).robots == robots


@pytest.mark.parametrize(
    "content, words",
    [
        ("elk,fox\nbee,cow,4\ncow,doe,2\n", "line 1: 2 values"),
        ('from,to,note\na,b,"two\nlines"\nb,,x\n', "line 4: column 2 is empty"),
        ('from,to\n"a,b\nc,d\n', "line 2: a quotation mark"),
        ("1 2\n2: 3\n", "'2' and '2:' look like one robot"),
        ("1: 2\n2: 3\n", "list a robot's neighbours"),
        ("from,to\na,b\nTotal,1\n", "line 3: 'Total'"),
        (",a,b,Total\na,0,1,1\nb,1,0,1\nTotal,1,1,2\n", "line 4: 'Total'"),
        ("   (2,1)        1\n   (1,2)        1\n", "as MATLAB or scipy prints it"),
        ("     [,1] [,2]\n[1,]    0    1\n[2,]    1    0\n", "as R prints it"),
        ("[0, 1]\n[0, 2]\n", "as Python prints it"),
        ("(0, 1)\n(0, 2)\n", "as Python prints it"),
        ("nodedef>name\na\nedgedef>node1,node2\na,a\n", "GDF"),
    ],
)
def test_a_refusal_names_the_cause(content, words):
    with pytest.raises(InputError, match=words):
        read(content)


@pytest.mark.parametrize(
    "save, words", [(np.save, "numpy"), (lambda file, array: savemat(file, {"A": array}), "MATLAB")]
)
def test_a_binary_format_is_named(save, words):
    save(buffer := io.BytesIO(), PATH)
    with pytest.raises(InputError, match=f"is a {words}"):
        read(buffer.getvalue())


def test_the_advice_for_a_multiline_adjacency_list_works():
    nx.write_multiline_adjlist(nx.cycle_graph(5), "net.adjlist")
    with pytest.raises(InputError, match="multiline") as caught:
        graph_of({"file": "net.adjlist"})
    exec(
        re.search(r"networkx\.write.*\)", str(caught.value))[0],
        {"networkx": nx, "FILE": "net.adjlist"},
    )
    assert graph_of({"file": "net.gml"}).degrees.tolist() == [2] * 5


@pytest.mark.parametrize("network", [nx.grid_2d_graph(3, 3), nx.line_graph(nx.grid_2d_graph(2, 3))])
@pytest.mark.parametrize("write", [nx.write_edgelist, nx.write_adjlist])
def test_networkxs_tuples_are_names(write, network):
    write(network, name := f"net.{write.__name__.removeprefix('write_')}")
    assert edges_of(graph_of({"file": name})) == edges_of(graph_of(network))


@pytest.mark.parametrize("delimiter", " ,;\t")
@pytest.mark.parametrize("name", ["{}", "r{}", "robot {}"])
@pytest.mark.parametrize("network", [nx.star_graph(300), nx.balanced_tree(2, 4)])
def test_an_adjacency_list_may_end_in_many_rows_without_neighbours(network, name, delimiter):
    network = nx.relabel_nodes(network, name.format)
    nx.write_adjlist(network, "net.adjlist", delimiter=delimiter)
    if delimiter in name:
        with pytest.raises(InputError, match="If names hold spaces"):
            graph_of({"file": "net.adjlist"})
    else:
        assert edges_of(graph_of({"file": "net.adjlist"})) == edges_of(graph_of(network))


def test_names_before_and_after_a_colon_may_hold_spaces():
    graph = read("Ann Lee: Bob Ray, Cy\nBob Ray: Cy\nCy:\n", format="adjacency-list")
    assert graph.names == ["Ann Lee", "Bob Ray", "Cy"] and graph.edges == 3


@pytest.mark.parametrize("settings", [{}, {"columns": [2, 3]}, {"header": True}])
def test_the_numbers_that_pandas_gives_its_columns_are_no_edge(settings):
    saved = pd.DataFrame([[5, 2], [2, 3], [3, 5]]).to_csv()
    assert read(saved, **settings).names == [*"235"]


@pytest.mark.parametrize(
    "rows, settings",
    [([[10, 11], [11, 12], [12, 10]], {}), ([[1, 2, 5], [2, 3, 4], [3, 1, 4]] * 2, {"weight": 3})],
)
def test_column_numbers_that_name_no_robot_below_are_asked_about(rows, settings):
    saved = pd.DataFrame(rows).to_csv(index=False)
    with pytest.raises(InputError, match=r"topology\.header"):
        read(saved, **settings)
    assert read(saved, header=True, **settings).robots == 3
    assert read(saved, header=False, **settings).edges == 4


@pytest.mark.parametrize("top", ["u,v", "# source,target", "# my lab\n# from,to"])
def test_a_stated_header_costs_no_edge(top):
    rows = "node3,node4\nnode1,node2\nnode2,node3\n"
    assert edges_of(read(f"{top}\n{rows}", header=True)) == edges_of(read(rows, header=False))


def test_a_point_among_decimal_commas_is_not_guessed():
    with pytest.raises(InputError, match=r"line 3: beside 2,5, the point in 1\.500 may mark"):
        read("from;to;weight\na;b;2,5\nb;c;1.500\n", weight=True)


def test_counted_robots_without_edges_are_kept():
    assert read("% sym unweighted\n% 2 5 5\n1 2\n2 3\n").names == [*"12345"]
    assert read("4 2\n0 1 0.5\n1 2 2\n", weight=3).names == [*"0123"]


def test_each_row_may_have_its_own_direction():
    graph = read("Source,Target,Type,Weight\na,b,Directed,2\nb,c,Undirected,3\n", weight=True)
    assert weights_of(graph) == {("a", "b"): 2, ("b", "c"): 3, ("c", "b"): 3}
    assert read("source,target,directed\na,b,true\n").directed
    assert read("# Directed graph\n1 2 3\n", format="adjacency-list").directed
    with pytest.raises(InputError, match="no direction"):
        read("# Undirected graph: lab\n1 2\n", directed=True)


def test_a_drawing_is_read_by_its_arrowheads():
    arrows = {"ab": ("none", "delta"), "bc": ("standard", "none"), "cd": ("delta", "delta")}
    graphml = "".join(
        f'<edge source="{a}" target="{b}">'
        f'<data><Arrows source="{tail}" target="{head}"/></data></edge>'
        for (a, b), (tail, head) in arrows.items()
    )
    gml = "".join(f'node [ id "{name}" ]' for name in "abcd") + "".join(
        f'edge [ source "{a}" target "{b}" graphics [ sourceArrow "{tail}" targetArrow "{head}" ] ]'
        for (a, b), (tail, head) in arrows.items()
    )
    for content in (
        f'<graphml><graph edgedefault="directed">{graphml}</graph></graphml>',
        f'Creator "yFiles"\ngraph [ directed 1 {gml} ]',
    ):
        assert edges_of(read(content)) == {("a", "b"), ("c", "b"), ("c", "d"), ("d", "c")}


def test_a_weight_of_zero_is_no_edge_in_any_format():
    edges = [["a", "b", 0], ["b", "c", 2]]
    network = nx.Graph()
    network.add_weighted_edges_from(edges)
    for topology in ({"edges": edges}, {"graph": network, "weight": True}):
        graph = graph_of(topology)
        assert weights_of(graph) == {("b", "c"): 2} and graph.robots == 3


def test_gexfs_spells_are_times():
    network = nx.Graph([("a", "b", {"spells": [(1, 2)]})])
    nx.write_gexf(network, "net")
    with pytest.raises(InputError, match="changes in time"):
        graph_of({"file": "net"})


def test_an_adjacency_list_may_have_colons_and_asks_about_a_header_of_words():
    assert read("a: b, c\nb: c\nc:\n", format="adjacency-list").degrees.tolist() == [2, 2, 2]
    Path("net.adjlist").write_text("robot,friends\na,b,c\nb,c\n")
    with pytest.raises(InputError, match=r"topology\.header"):
        graph_of({"file": "net.adjlist"})
    assert graph_of({"file": "net.adjlist", "header": True}).names == [*"abc"]


def test_names_are_kept_whole():
    assert read('from,to\n"Room # 5",b\n').names == ["Room # 5", "b"]
    assert read('{"nodes": ["Zoe\u0308"], "links": []}').names == ["Zo\xeb"]
    assert read(",x,y\na,0,0\nb,0,1\n", "positions", radius=1).names == ["a", "b"]
