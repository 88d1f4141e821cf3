import gzip

import pytest

from support.graphs import edges_of, graph_of, read, weights_of
from support.running import plan_of, run, write
from swarmrig import InputError
from swarmrig.support import limits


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
        "1.000e+00 2.000e+00\n2.000e+00 3.000e+00\n3.000e+00 1.000e+01\n",
        '"","from","to"\n"1","1","2"\n"2","2","3"\n"3","3","10"\n',
        gzip.compress(b"1 2\r\n2 3\r\n3 10", mtime=0),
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
        ("1 2 0.5\n2 3 1.5\n3 1 2\n", "topology.weight = 3"),
        ("from,to\na,b\nfrom,to\nb,c\n", "line 3: the header is repeated"),
        ("1,2\n2,NaN\n", "'NaN' looks like a missing value"),
        ("1,2\n#REF!,3\n", "'#REF!' looks like a missing value"),
        (gzip.compress(b"1 2\n" * 99, mtime=0)[:-9], "damaged or unfinished gzip"),
        ("graph G {\n a -- b\n}", "Save it as GraphML"),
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


def test_the_size_limit_holds_for_what_gzip_unpacks(monkeypatch):
    monkeypatch.setattr(limits, "TOPOLOGY_BYTES", 4096)
    with pytest.raises(InputError, match="larger than the limit"):
        read(gzip.compress(b"1 2\n" * 2000))


def test_names_may_be_any_text_and_are_sorted_as_people_would():
    graph = read('from,to\nr10,r2\n"Lee, ""Al""",#7\n#7,r2\n# a comment\nr1x,Zoë\n')
    assert graph.names == ["#7", 'Lee, "Al"', "Zoë", "r1x", "r2", "r10"] and graph.edges == 4


@pytest.mark.parametrize(
    "content, weight",
    [
        ("1 2 0.5\n2 3 2\n", 3),
        ("1 2 0.5\n2 3 2\n", True),
        ("Rate;u;v\n0,5;1;2\n2;2;3\n", "rate"),
        ("1 2 {'weight': 0.5}\n2 3 {'colour': 'red', 'weight': 2}\n", "weight"),
    ],
)
def test_a_column_gives_the_weights(content, weight):
    assert weights_of(read(content, weight=weight)) == {("1", "2"): 0.5, ("2", "3"): 2}


def test_weights_that_were_not_asked_for_are_left_out_with_a_note():
    graph = read("u,v,weight\n1,2,0.5\n")
    assert graph.weights is None and "topology.weight" in graph.notes[0]
    assert graph.notes[0] in str(run("kernel", topology={"file": "net.csv"}))
    assert read("u,v,weight\n1,2,0.5\n", weight=False).notes == ()


@pytest.mark.parametrize(
    "value, words",
    [("-1", "from '2' to '3'.*positive"), ("nan", "line 3"), ('"1,500"', "thousands")],
)
def test_a_weight_must_be_a_clear_positive_number(value, words):
    with pytest.raises(InputError, match=words):
        read(f"from,to,weight\n1,2,1\n2,3,{value}\n", weight="weight")


def test_a_third_number_in_an_inline_edge_is_its_weight():
    edges = [[0, 1, 2], [2, 1, 0.25]]
    assert weights_of(graph_of({"edges": edges, "n": 4})) == {("0", "1"): 2, ("1", "2"): 0.25}
    with pytest.raises(InputError, match=r"edges\[2\]"):
        graph_of({"edges": [*edges, [2, 3]]})


def test_an_adjacency_list_keeps_a_robot_without_neighbours():
    graph = read("a b c\nb c\nd\n", format="adjacency-list")
    assert edges_of(graph) == {("a", "b"), ("a", "c"), ("b", "c")} and graph.robots == 4


@pytest.mark.parametrize("third, notes", [("2.5", 1), ("radio", 0), ("", 0)])
def test_a_third_column_of_numbers_is_not_ignored_in_silence(third, notes):
    path = write("lab.csv", f"from,to,link\na,b,{third}\nb,c,{third}\nc,d,\n")
    assert len(plan_of(topology={"file": path}).graph.notes) == notes
