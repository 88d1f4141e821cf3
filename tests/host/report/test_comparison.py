from pathlib import Path

import swarmrig
from support.running import run
from swarmrig.cli import main


def test_runs_stand_side_by_side_with_the_settings_that_differ():
    first = run("kernel", out="_a $^$", replicates=20)
    second = run("virtual", out="b & c", topology={"kind": "ring", "n": 8}, arms={"p": [0, 0.5, 1]})
    page = swarmrig.compare(first, second.folder).read_text("utf-8")
    assert '<th scope="col">_a $^$</th><th scope="col">b &amp; c</th>' in page
    assert "topology.kind</th><td>complete</td><td>ring</td>" in page and ">seed<" not in page
    assert all(str(result).split("\n")[1] in page for result in (first, second))
    assert page.count("<svg") == 2 and page.count("<img") == 3


def test_a_comparison_never_overwrites_and_names_a_bad_folder(capsys):
    folder = str(run("kernel").folder)
    Path("mine.html").write_text("mine")
    assert main(["compare", folder, "--out", "mine.html"]) == 2
    assert main(["compare", folder, "absent"]) == 2
    assert "absent is not a run's folder" in capsys.readouterr().err
    assert Path("mine.html").read_text() == "mine" and not Path("comparison.html").exists()
