from pathlib import Path

import pytest

from support.running import plan_of, run
from swarmrig import InputError


def read(content, key="file", **settings):
    Path("net.csv").write_bytes(content.encode())
    return plan_of(topology={key: "net.csv", **settings}).graph


def edges_of(graph):
    return {
        (graph.name(robot), graph.name(other))
        for robot in range(graph.robots)
        for other in graph.targets[graph.offsets[robot] : graph.offsets[robot + 1]]
        if graph.directed or robot < other
    }


@pytest.mark.parametrize(
    "content",
    [
        "1 2\n2 3\n3 10\n",
        "1,2\r\n2,3\r\n3,10",
        "1;2\r2;3\r3;10\r",
        "\ufeffSource\tTarget\n1\t2\n2\t3\n3\t10\n",
        "Our lab\n\nfrom,to\n1,2\n,\n\n2,3\n3,10\n",
        "# a comment\n1  2\n 2 3 # another\n3 10 {}\n",
        'sep=;\n"weight";"target";"source"\n0,5;2;1\n1,5;3;2\n2;10;3\n',
        "3.0,10.0\n2.0,1.0\n2.0,3.0\n",
    ],
)
def test_an_edge_list_reads_the_same_however_it_was_saved(content):
    assert edges_of(read(content)) == {("1", "2"), ("2", "3"), ("3", "10")}


@pytest.mark.parametrize(
    "content",
    [
        "1 0 0\n2 1.5 0\n3 9 9\n",
        "ID;X (m);Y (m)\r\n1;0;0\r\n2;1,5;0\r\n3;9;9\r\n",
        "Sensors\ny,x,name\n0,0,1\n0,1.5,2\n9,9,3\n",
    ],
)
def test_positions_are_joined_up_to_and_including_the_radius(content):
    graph = read(content, "positions", radius=1.5)
    assert edges_of(graph) == {("1", "2")} and graph.components == 2


@pytest.mark.parametrize(
    "content, words",
    [("id,x,y\n1,0,0\nTotal,0,0\n", "line 3: 'Total'"), ("id,x\n1,0\n2,5\n", "needs x and y")],
)
def test_a_total_or_a_missing_axis_is_not_taken_for_a_position(content, words):
    with pytest.raises(InputError, match=words):
        read(content, "positions", radius=1)


def test_repeats_and_loops_are_dropped_and_counted():
    graph = read("1 2\n2 1\n2 2\n2 3\n")
    assert (graph.edges, graph.repeated_edges, graph.self_loops) == (2, 1, 1)


def test_a_directed_edge_lets_only_its_source_ask():
    assert edges_of(read("a b\nb a\nc a\n", directed=True)) == {("a", "b"), ("b", "a"), ("c", "a")}


@pytest.mark.parametrize(
    "content, words",
    [
        ("", "no rows"),
        ("1 2 3 4 5\n2 3 4 5 6\n", "topology.columns"),
        ("1,2\n2,3\n3\n4,5\n", "line 3"),
        ("from,to\nann,bob\nbob,Ann\n", "'Ann' and 'ann' look like one robot"),
        ("ann bob\ncid dan\n", "topology.header"),
    ],
)
def test_an_ambiguous_or_broken_file_names_the_cause(content, words):
    with pytest.raises(InputError, match=words):
        read(content)


def test_columns_settle_a_wide_file():
    assert edges_of(read("9 1 2 9 9\n9 2 3 9 9\n", columns=[2, 3])) == {("1", "2"), ("2", "3")}


def test_a_run_on_a_split_graph_says_what_that_means():
    result = run("kernel", topology={"edges": [[0, 1], [2, 3]], "n": 5})
    assert result.summary["components"] == 3
    assert "consensus only if all happen to agree" in str(result)
