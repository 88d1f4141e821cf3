import pytest

from support.graphs import edges_of, read, weights_of
from swarmrig import InputError

MARKET = "%%MatrixMarket matrix coordinate"


@pytest.mark.parametrize(
    "content, names",
    [
        ("0 1 0\n1 0 1\n0 1 0\n", "012"),
        ("Our own test lab\r\n0,0;1,0;0,0\r\n1,0;0,0;1,0\r\n0,0;1,0;0,0\r\n", "012"),
        ("0,1,2\n0,1,0\n1,0,1\n0,1,0\n", "012"),
        (",1,2,3\n1,0,1,0\n2,1,0,1\n3,0,1,0\n", "123"),
        ("\ta\tb\tc\na\t\t1\t\nb\t1\t\t1\nc\t\t1\t\n", "abc"),
        ("robot,c,a,b\na,0,0,1\nb,1,1,0\nc,0,0,1\n", "abc"),
        ('"a" "b" "c"\n"a" 0 1 0\n"b" 1 0 1\n"c" 0 1 0\n', "abc"),
        ("a,b,c\nFALSE,TRUE,FALSE\nTRUE,FALSE,TRUE\nFALSE,TRUE,FALSE\n", "abc"),
        ("a,0,1,0\nb,1,0,1\nc,0,1,0\n", "abc"),
        (f"{MARKET} pattern symmetric\n3 3 2\n2 1\n3 2\n", "012"),
    ],
)
def test_a_matrix_reads_the_same_however_it_was_saved(content, names):
    graph, (a, b, c) = read(content), names
    assert edges_of(graph) == {(a, b), (b, c)} and (graph.robots, graph.repeated_edges) == (3, 0)


def test_the_first_row_of_a_symmetric_matrix_is_not_taken_for_names():
    assert read("0 1 1 0\n1 0 0 0\n1 0 0 1\n0 0 1 0\n").robots == 4
    content = "0 1 2 3\n1 0 1 0\n2 1 0 1\n3 0 1 0\n"
    with pytest.raises(InputError, match=r"topology\.header"):
        read(content)
    assert (read(content, header=False).robots, read(content, header=True).robots) == (4, 3)


def test_a_lopsided_matrix_asks_whether_it_is_directed():
    content = "0 0 0\n1 0 0\n0 1 1\n"
    with pytest.raises(InputError, match=r"topology\.directed"):
        read(content)
    assert edges_of(read(content, directed=True)) == {("1", "0"), ("2", "1")}
    graph = read(content, directed=False)
    assert edges_of(graph) == {("0", "1"), ("1", "2")} and graph.self_loops == 1


def test_entries_are_weights_when_that_is_asked_for():
    content = "0 2.5 0\n2.5 0 1\n0 1 0\n"
    assert weights_of(read(content, weight=True)) == {("0", "1"): 2.5, ("1", "2"): 1}
    assert read(content).weights is None and read(content).notes


def test_the_format_settles_a_table_that_could_be_either():
    assert read("1 1\n1 0\n", format="matrix").self_loops == 1
    assert edges_of(read("0 2\n2 0\n", format="edges")) == {("0", "2")}


@pytest.mark.parametrize(
    "content, words",
    [
        ("0 1 0\n1 0 1\n", "is no adjacency matrix"),
        ("0 -1 0\n-1 0 1\n0 1 0\n", "negative"),
        ("0 1 0\n1 0 x\n0 1 0\n", "line 2: 'x'"),
        (",a,b,d\na,0,1,0\nb,1,0,1\nc,0,1,0\n", "differ in their names"),
    ],
)
def test_a_broken_matrix_names_the_cause(content, words):
    with pytest.raises(InputError, match=words):
        read(content, format="matrix")


@pytest.mark.parametrize(
    "body", ["3 4 0", "9999999999 9999999999 0", "3 3 9999999999", "3 3 1", "2 2 1\n1 2 0,5"]
)
def test_a_matrix_market_file_is_not_taken_on_trust(body):
    with pytest.raises(InputError):
        read(f"{MARKET} real general\n{body}")


def test_numbered_robots_may_head_the_columns_in_any_order():
    graph = read("7,3,20,5\n0,1,0,0\n1,0,0,0\n0,0,0,1\n0,0,1,0\n")
    assert edges_of(graph) == {("3", "7"), ("5", "20")}


def test_three_columns_of_words_are_not_taken_for_a_matrix():
    with pytest.raises(InputError, match="Say which two hold the ends"):
        read("a,b,c\nb,c,d\nc,a,d")
