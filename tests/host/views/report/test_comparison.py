from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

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


def test_no_curve_is_called_level_where_a_stop_left_it_unknown(monkeypatch):
    labels = []
    monkeypatch.setattr(
        Figure, "savefig", lambda figure, *_, **__: labels.extend(map(Axes.get_xlabel, figure.axes))
    )
    stopped = {"topology": {"n": 5}, "rule": {"name": "ucb"}, "stop_at_consensus": True}
    swarmrig.compare(run("virtual", horizon=500, **stopped))
    assert labels and not any("level" in label for label in labels)
    swarmrig.compare(run("virtual", horizon=500, sample_every=100, **stopped), out="early.html")
    assert labels[-1].endswith("only the start is known")


def test_a_comparison_never_overwrites_and_names_a_bad_folder(capsys):
    folder = str(run("kernel").folder)
    Path("mine.html").write_text("mine")
    assert main(["compare", folder, "--out", "mine.html"]) == 2
    assert main(["compare", folder, "absent"]) == 2
    assert "absent is not a run's folder" in capsys.readouterr().err
    assert Path("mine.html").read_text() == "mine" and not Path("comparison.html").exists()
