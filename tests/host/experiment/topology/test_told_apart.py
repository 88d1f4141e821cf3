"""Files with two readings, where the content shows the right one or else nothing is guessed."""

import networkx as nx
import pandas as pd
import pytest

from support.graphs import edges_of, graph_of, pairs_of, read
from swarmrig import InputError

LIST = {"format": "adjacency-list"}
TRIANGLE = "ant: bee, cow\nbee: ant, cow\ncow: ant, bee\n"


@pytest.mark.parametrize("top, header", [("", None), ("u v\n", True), ("source target\n", None)])
def test_robots_with_words_for_names_may_come_before_those_with_numbers(top, header):
    rows = ["base printer", "base gw1", "base gw2", "gw1 1", "gw1 2", "gw2 3"]
    graph = read(top + "\n".join(rows), **({} if header is None else {"header": header}))
    assert pairs_of(graph) == {frozenset(row.split()) for row in rows}


@pytest.mark.parametrize(
    "content, names, edges",
    [
        ("Node 1\tNode 2\tNode 3\nNode 4\tNode 2\n", "Node 1|Node 2|Node 3|Node 4", 3),
        ("Node 1: Node 2\nNode 3: Node 2\n", "Node 1|Node 2|Node 3", 2),
        ("Ann Lee\tBob Lee\tCy Lee\nBob Lee\nCy Lee\n", "Ann Lee|Bob Lee|Cy Lee", 2),
        ("a\tb c\nb\tc\nc\n", "a|b|c", 3),
        ("Lab, second floor\n1 2 3\n2 3\n", "1|2|3", 3),
        (TRIANGLE + "# dog: ant\n", "ant|bee|cow", 3),
        (TRIANGLE + "dog\n", "ant|bee|cow|dog", 3),
        ("# a, b\n(0, 0) (0, 1) (1, 0)\n(0, 1) (1, 0)\n", "(0, 0)|(0, 1)|(1, 0)", 3),
        ("d\na,b,c\n", "a|b|c|d", 2),
        ("a,b;1,c\nc,d\n", "a|b;1|c|d", 3),
        ("a[1]x b\nb\n", "a[1]x|b", 1),
        ("1:2,3\n2:3\n", "1|2|3", 3),
        ("a:1 b:1 c:1\nb:1\nc:1\n", "a:1|b:1|c:1", 2),
    ],
)
def test_an_adjacency_list_is_parted_where_its_names_end(content, names, edges):
    graph = read(content, **LIST)
    assert (graph.names, graph.edges) == (names.split("|"), edges)


@pytest.mark.parametrize("network", [nx.star_graph([*"abcde"]), nx.Graph({"base": [], 1: [2]})])
def test_networkxs_adjacency_list_is_known_under_any_extension(network):
    nx.write_adjlist(network, "net.txt")
    graph = graph_of({"file": "net.txt"})
    assert graph.robots == len(network) and pairs_of(graph) == pairs_of(graph_of(network))


@pytest.mark.parametrize(
    "content, settings, words",
    [
        (TRIANGLE, {}, "list a robot's neighbours"),
        ("0\t1,2\n1\t0,2\n2\t0,1,3\n3\t2\n", LIST, "looks like a list of robots"),
        ('node,neighbours\n0,"1,2"\n1,"0,2"\n2,"0,1,3"\n3,2\n', {}, "looks like a list of robots"),
        ("0: [1, 2]\n1: [0, 2]\n2: [0, 1]\n", LIST, "looks like a list of robots"),
        ("a b c d e\nb\nc\nd\ne\n", {}, "net.csv"),
        ("a,b,c\n,2.0,\n2.0,,3.0\n,3.0,\n", {}, "Write 0 for no edge"),
        ("base:\n1: 2\n2:\n", LIST, "'base' is a header or data"),
        ("a,b,c,d,e\n,5,,3,\n3,,,2,\n,,,2,3\n,,3,,\n1,5,2,,\n", {"directed": True}, "net.csv"),
        ("Our lab\na,b,c\nb,c\n", LIST, "'Our lab' is a header or data"),
        ("Floor 2\n1 2\n2 3\n", {}, "'Floor 2' is a header or data"),
        ("from,to,met\na,b,0\nb,c,1\n" + "c,d,\n" * 300, {}, "say who is joined"),
    ],
)
def test_a_file_of_another_shape_is_not_taken_for_a_graph(content, settings, words):
    with pytest.raises(InputError, match=words):
        read(content, **settings)


def test_a_direction_counts_however_many_rows_follow_it():
    mutual = "".join(f"n{n},n{n + 1},Mutual\n" for n in range(300))
    graph = read(f"source,target,type\na,b,Directed\n{mutual}")
    assert graph.directed and ("b", "a") not in edges_of(graph)


def test_a_header_in_a_comment_names_the_columns():
    graph = read("# weight target source\n5 1 0\n6 2 1\n", weight=True, directed=True)
    assert edges_of(graph) == {("0", "1"), ("1", "2")}
    assert read("# x y z\n0 0 0\n1 0 5\n2 0 9\n3 0 8\n", "positions", radius=1.1).edges == 0
    assert read("# x and y\n5 0 0\n7 0 1\n", "positions", radius=1).names == ["5", "7"]


@pytest.mark.parametrize("ids", [[1, 2, 3], [9, 5, 7], [2, 0, 1]])
def test_positions_from_pandas_keep_their_index(ids):
    places = pd.DataFrame({"x": [0, 1, 5], "y": 0}, ids)
    assert pairs_of(read(places.to_csv(), "positions", radius=1)) == {frozenset(map(str, ids[:2]))}


def test_x_and_y_are_the_position_beside_another_vector():
    graph = read("name,vel_x,vel_y,x,y\na,0,0,0,0\nb,0,0,1,0\nc,0,0,5,0\n", "positions", radius=1)
    assert edges_of(graph) == {("a", "b")}


@pytest.mark.parametrize("header", ["name,x,y,vel_z", "name,east,north,battery", "a_x,a_y,b_x,b_y"])
def test_a_column_that_may_be_no_coordinate_is_asked_about(header):
    with pytest.raises(InputError, match=r"topology\.columns"):
        read(f"{header}\na,0,0,9\nb,0,1,2\n", "positions", radius=1)
