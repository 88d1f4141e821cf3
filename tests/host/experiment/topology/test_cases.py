"""Small files in the manner of real ones. Each gives the right graph, or says what is wrong."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support.graphs import graph_of
from support.platforms import needs_posix
from support.running import run
from swarmrig import InputError
from swarmrig.cli import main

CASES = Path(__file__).parent / "cases"


def counts(topology):
    summary = run("kernel", topology=topology, horizon=1).summary
    return summary["robots"], summary["edges"]


def case(name, **settings):
    return {"file": str(CASES / name), **settings}


def refusal(name, **settings):
    with pytest.raises(InputError) as caught:
        counts(case(name, **settings))
    return str(caught.value).replace(str(CASES / name), "FILE")


@pytest.mark.parametrize(
    "name, settings, robots, edges",
    [
        ("matrix_robot_headings.csv", {}, 5, 5),
        ("dyads_with_zeros.csv", {"weight": 3}, 4, 3),
        ("dyads_with_zeros.csv", {"columns": [1, 2], "weight": 3}, 4, 3),
        ("zero_weight.csv", {"weight": True}, 3, 2),
        ("hash_names.csv", {}, 4, 3),
        ("hashtags_all.csv", {}, 3, 2),
        ("konect_bipartite.txt", {}, 5, 4),
        ("gephi_directed.csv", {}, 3, 3),
        ("konect_asym.txt", {}, 3, 3),
        ("snap_directed.txt", {}, 3, 3),
        ("adjacency_with_header.csv", {"format": "adjacency-list"}, 4, 5),
        ("adjacency_with_header.csv", {"format": "adjacency-list", "header": True}, 4, 5),
        ("grid.adjlist", {}, 9, 12),
        ("grid_weighted.edgelist", {"weight": 3}, 9, 12),
        ("time_first.dat", {"columns": [2, 3]}, 4, 4),
        ("excel_1252.csv", {}, 3, 2),
        ("excel_unicode.txt", {}, 3, 2),
        ("edges.xlsx", {}, 3, 2),
        ("note_with_break.csv", {}, 3, 2),
        ("latin1.graphml", {}, 2, 1),
        ("matrix_na.csv", {}, 4, 4),
        ("tab_empty_last.tsv", {"columns": [1, 2]}, 3, 3),
    ],
)
def test_a_file_gives_its_graph(name, settings, robots, edges):
    assert counts(case(name, **settings)) == (robots, edges)


def test_a_data_frame_headed_by_numbered_robots_is_a_matrix():
    assert counts(pd.read_csv(CASES / "matrix_robot_headings.csv")) == (5, 5)


@pytest.mark.parametrize("name", ["gephi_directed.csv", "konect_asym.txt", "snap_directed.txt"])
def test_a_list_is_directed_if_it_says_so_unless_the_user_says_not(name):
    assert graph_of(case(name)).directed
    assert counts(case(name, directed=False)) == (3, 2)


def test_edges_drawn_without_arrows_go_both_ways():
    assert graph_of(case("yed_no_arrows.graphml")).degrees.tolist() == [2, 1, 1]


@pytest.mark.parametrize(
    "name, names",
    [
        ("float_ids.gexf", ["ant", "bee", "cow"]),
        ("excel_1252.csv", ["Büro", "Flur", "Küche"]),
        ("excel_unicode.txt", ["Büro", "Flur", "Küche"]),
        ("latin1.graphml", ["Flur", "Küche"]),
        ("konect_bipartite.txt", ["left 1", "left 2", "left 3", "right 1", "right 2"]),
    ],
)
def test_a_file_gives_its_names(name, names):
    assert graph_of(case(name)).names == names


@pytest.mark.parametrize(
    "name, settings, question, answer, robots, edges",
    [
        ("dyads_with_zeros.csv", {"columns": [1, 2]}, "'tie' say who", {"weight": False}, 4, 6),
        ("zero_weight.csv", {}, "'Weight' say who", {"weight": False}, 3, 3),
        ("dynamic.gexf", {}, "changes in time", {"ignore_times": True}, 3, 2),
        ("dynamic_weight.gexf", {"weight": True}, "changes in time", {"ignore_times": True}, 2, 1),
        ("count_line.txt", {}, "line 1: '4 5' .* counts", {"header": True}, 4, 5),
    ],
)
def test_a_question_names_the_key_that_answers_it(name, settings, question, answer, robots, edges):
    [(key, value)] = answer.items()
    message = refusal(name, **settings)
    assert re.search(question, message) and f"topology.{key} = {json.dumps(value)}" in message
    assert counts(case(name, **settings, **answer)) == (robots, edges)


def test_the_advice_on_columns_is_checked():
    message = refusal("time_first.dat")
    assert "20 | 101 | 102" in message and "topology.columns = [2, 3]" in message
    assert "[1, 2]" not in message and "weight" not in message


@pytest.mark.parametrize(
    "name, words",
    [
        ("missing_separator.csv", "line 3: 3 values"),
        ("matrix_stray_cell.csv", "line 7"),
        ("count_line.mtx", "lacks Matrix Market's banner"),
        ("no_size_line.mtx", "lacks Matrix Market's size line"),
        ("ucinet_edgelist.dl", "UCINET's DL.*below DATA:"),
        ("ucinet_matrix.dl", "UCINET's DL.*below DATA:"),
        ("ucinet_nodelist.dl", "UCINET's DL.*below DATA:"),
        ("commented.dot", "DOT.*read_dot"),
        ("lab.cyjs", "Cytoscape's JSON.*json.dump"),
        ("lab.sif", "SIF.*cut -f"),
        ("project.paj", "Pajek project.*Read_Pajek.*net.graphml"),
        ("pajek_lists.net", r"Pajek's \*Arcslist.*Read_Pajek"),
        ("pajek_matrix.net", r"Pajek's \*Matrix.*Read_Pajek"),
        ("lab.zip", "zip archive.*Unzip"),
        ("numpy_print.txt", "as numpy prints it.*savetxt"),
    ],
)
def test_a_refusal_names_the_cause(name, words, capsys):
    assert main(["run", "--engine", "kernel", "--set", f"topology.file={CASES / name}"]) == 2
    assert re.search(words, " ".join(capsys.readouterr().err.split()))


@pytest.mark.parametrize(
    "name, kind, edges",
    [("edgelist", "edges", 2), ("matrix", "matrix", 4), ("nodelist", "adjacency-list", 5)],
)
def test_the_advice_for_dl_works(name, kind, edges):
    assert f'"{kind}"' in refusal(f"ucinet_{name}.dl")
    Path("net").write_text((CASES / f"ucinet_{name}.dl").read_text().lower().split("data:")[1])
    assert counts({"file": "net", "format": kind})[1] == edges


def test_the_advice_for_cytoscapes_json_works():
    code = re.search(r"json\.dump.*\)", refusal("lab.cyjs"))[0]
    subprocess.run(
        [sys.executable, "-c", f"import json; FILE = {str(CASES / 'lab.cyjs')!r}; {code}"],
        check=True,
    )
    assert graph_of({"file": "net.json"}).names == ["ant", "bee", "cow"]


@needs_posix
def test_the_advice_for_sif_works():
    command = re.search("`(.*)`", refusal("lab.sif"))[1]
    shutil.copy(CASES / "lab.sif", "FILE")
    subprocess.run(command, shell=True, check=True)
    assert counts({"file": "net.adjlist"}) == (5, 3)


@pytest.mark.parametrize("show", [str, repr])
def test_the_advice_for_a_printed_array_works(show):
    array = 1 - np.eye(4)
    Path("printed.txt").write_text(show(array))
    with pytest.raises(InputError, match=r'numpy.savetxt\("net.txt", array\)'):
        counts({"file": "printed.txt"})
    np.savetxt("net.txt", array)
    assert counts({"file": "net.txt"}) == (4, 6)
