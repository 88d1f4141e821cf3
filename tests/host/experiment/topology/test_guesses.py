"""Ordinary files that only resemble something else."""

import subprocess
from pathlib import Path

import pandas as pd
import pytest

from support.graphs import edges_of, graph_of, pairs_of, read
from support.platforms import needs_posix
from swarmrig import InputError

PATH = "1 2\n2 3\n"
METIS = "% a triangle with a tail\n4 4\n2 3\n1 3\n1 2 4\n3\n"


@pytest.mark.parametrize(
    "comment",
    [
        "# bip lab robots",
        "# BIP-32 network",
        "% asym links removed",
        "% sym links were followed",
        "# directed edges: 0",
        "# Directed graph: false",
        "# Directed graph? No",
        "# made from a directed graph",
        "# undirected edges are listed twice",
    ],
)
def test_prose_in_a_comment_changes_no_graph(comment):
    graph = read(f"{comment}\n{PATH}")
    assert graph.names == [*"123"] and not graph.directed
    assert read(f"{comment}\n{PATH}", directed=True).directed


@pytest.mark.parametrize(
    "comment",
    [
        "# Directed graph (each unordered pair of nodes is saved once): lab.txt ",
        "# directed",
        "# directed=True",
        "% asym posweighted",
    ],
)
def test_a_plain_statement_of_direction_is_honoured(comment):
    assert read(f"{comment}\n{PATH}").directed


@pytest.mark.parametrize(
    "comment", ["# directed edges are listed once", "# Undirected, made from a\n# directed graph"]
)
def test_a_sentence_that_may_state_a_direction_is_asked_about(comment):
    with pytest.raises(InputError, match=r"topology\.directed"):
        read(f"{comment}\n{PATH}")
    for wanted in (True, False):
        assert read(f"{comment}\n{PATH}", directed=wanted).directed == wanted


@pytest.mark.parametrize(
    "content, names",
    [
        ("# Nodes: 3 Edges: 3\n1 2\n2 1\n2 3\n3 2\n3 3\n", "1 2 3"),
        ("source,target\n1,2\n#7,8\n#1,3\n2,3\n", "1 2 3"),
        ("1 2\n#3 4\n#5 6\n#7 8\n2 3\n", "1 2 3"),
        ("source target\n#1 bee\nbee cow\n", "#1 bee cow"),
        ("source,target,tie\na,b,mutual\nb,c,kin\n", "a b c"),
        ("source,target,start\na,b,hall\nb,c,attic\n", "a b c"),
        ("source,target,directed\na,b,0\nb,c,1\nc,b,1\nb,a,0\n", "a b c"),
        ("robot_a robot_b\nrobot_b robot_c\n", "robot_a robot_b robot_c"),
        ("nodeA,nodeB\nnodeB,nodeC\n", "nodeA nodeB nodeC"),
        ("node_a,node_b\nnode_1,node_2\nnode_2,node_3\n", "node_1 node_2 node_3"),
        ('from,to\n"Room # 5",b # 2nd floor\nb,c\n', "Room_#_5 b c"),
        (",source,target,w\n0,2,3,9\n1,4,2,3\n2,3,2,2\n3,3,2,1\n4,2,4,1\n", "3 2 4"),
    ],
)
def test_a_path_of_three_robots_is_read_as_one(content, names):
    a, b, c = (name.replace("_#_", " # ") for name in names.split())
    assert pairs_of(read(content)) == {frozenset((a, b)), frozenset((b, c))}


@pytest.mark.parametrize(
    "content, settings, words",
    [
        ("source target\na b\n#old links\nb c\n", {}, "line 3: '#old links' may be a comment"),
        ("a b\n#first floor\n#second floor\nb c\n", {}, "line 2: '#first floor' may be a comment"),
        ("from,to\nhall,Room # 5\nhall,Room # 6\n", {}, "line 2: the # may be part of a name"),
        ("from\tto\nRoom # 5\thall\n", {}, "line 2: the # may be part of a name"),
        ("from,to\nhall,Room # A\nattic,Room # B\n", {}, "line 2: the # may be part of a name"),
        ("Floor 2\n1 2 3\n2 3\n", {"format": "adjlist"}, "'Floor 2' is a header or data"),
        ("Lab: floor 2\na: b c\nb: c\n", {"format": "adjlist"}, "is a header or data"),
        ("# Nodes: 3 Edges: 5\na: b, c\nb: c\n", {"format": "adjlist"}, "3 robots and 5 edges"),
        ("a b\nb c 2\nc d 3\n", {"columns": [1, 2]}, "line 1: 2 values"),
        ("4 4\n1 2 3\n2 1 3\n3 1 2 4\n4 3\n", {"format": "adjlist"}, "or the counts"),
        (METIS, {}, "METIS"),
        ("4 4\n2 4\n1 3\n2 4\n3 1\n", {"header": True}, "METIS"),
    ],
)
def test_a_row_that_can_be_read_in_two_ways_is_not_guessed_at(content, settings, words):
    with pytest.raises(InputError, match=words):
        read(content, **settings)


@needs_posix
def test_the_advice_for_metis_works():
    with pytest.raises(InputError, match="METIS") as caught:
        read(METIS, format="adjacency-list")
    Path("FILE").write_text(METIS)
    subprocess.run(str(caught.value).partition("rows: ")[2], shell=True, check=True)
    assert graph_of({"file": "net.adjlist"}).degrees.tolist() == [2, 2, 3, 1]


@pytest.mark.parametrize("first", ["# a", "#1", "%", "Room # 5", "//host"])
def test_a_data_frame_has_no_comments(first):
    frame = pd.DataFrame({"source": [first, "2"], "target": ["2", "3"]})
    assert set(graph_of(frame).names) == {first, "2", "3"}
    places = pd.DataFrame({"x": [0, 1], "y": [0, 0]}, index=[first, "b"])
    assert set(graph_of({"positions": places, "radius": 2}).names) == {first, "b"}


def test_a_data_frame_without_headings_may_hold_the_edge_from_0_to_1():
    assert graph_of(pd.DataFrame([[0, 1], [1, 2], [2, 3]])).edges == 3


@pytest.mark.parametrize("settings", [{"columns": [1, 2]}, {"weight": 3}])
def test_a_number_counts_a_data_frames_own_columns(settings):
    frame = pd.DataFrame({"u": [*"ab"], "v": [*"bc"], "w": [2, 3]}, index=["e1", "e2"])
    assert edges_of(graph_of({"graph": frame, **settings})) == {("a", "b"), ("b", "c")}
