import numpy as np
import pytest
from matplotlib.text import Text

from swarmrig.cli import main
from swarmrig.sweep import run_sweep

SMALL = {"engine": "virtual", "seed": 1, "replicates": 10, "workers": 1}


def words(artist):
    return [text.get_text() for text in artist.findobj(Text)]


@pytest.fixture(scope="module")
def cut_short(tmp_path_factory):
    """No replicate agrees by the first horizon, some by the second, and all by the third."""
    vary = {"horizon": [0.1, 7, 200], "topology.n": [10]}
    return run_sweep(None, vary, out=tmp_path_factory.mktemp("sweep"), **SMALL)


@pytest.mark.long
@pytest.mark.parametrize("measures", [(), ("mean_consensus_time",)])
@pytest.mark.parametrize("kind", ["plot", "heat_map"])
def test_a_mean_time_says_how_many_replicates_it_leaves_out(cut_short, kind, measures):
    none, some, every = cut_short.table["consensus_0"]
    assert none == 1 > some > every == 0
    figure = getattr(cut_short, kind)(*measures)
    [panel] = [each for each in figure.axes if "unfinished replicates" in each.get_title("left")]
    assert [text.get_text() for text in panel.texts] == [f"{some:.0%}"]
    assert "Fraction unfinished at the horizon" in words(figure)


@pytest.mark.long
def test_the_plots_say_so_when_no_replicate_finished():
    sweep = run_sweep(None, {"horizon": [0.1, 0.2], "topology.n": [10]}, **SMALL)
    assert "Fraction unfinished at the horizon" in words(sweep.plot())
    assert sweep.heat_map("success").axes[0].images[0].get_clim() == (0, 1)


@pytest.mark.long
def test_other_measures_have_no_such_marks(cut_short):
    assert "unfinished" not in " ".join(words(cut_short.plot("success", "regret")))


@pytest.mark.long
def test_the_table_and_the_command_say_it_too(cut_short, capsys):
    table = cut_short.table
    assert table["unfinished"].tolist() == table["consensus_0"].tolist()
    again = ["sweep", str(cut_short.folder), "--out", "out", "--workers", "1"]
    assert main([*again, "--vary", "horizon=7,200"]) == 0
    said = f"in 1 of 2 cells, up to {table['consensus_0'][1]:.0%} of the replicates reached no"
    assert said in capsys.readouterr().out


def test_long_labels_that_end_alike_stay_different():
    chances = [[first, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25] for first in (0.5, 0.9)]
    sweep = run_sweep(None, {"arms.p": chances}, topology={"n": 3}, **SMALL)
    one, other = (text.get_text() for text in sweep.plot().axes[0].get_xticklabels())
    assert "0.5" in one and "0.9" in other


@pytest.mark.long
def test_what_a_stop_left_unknown_has_no_number():
    vary = {"stop_at_consensus": [True, False], "rule.name": ["ucb"]}
    sweep = run_sweep(None, vary, topology={"n": 4}, **SMALL)
    columns = [name for name in sweep.table if name.startswith(("regret", "share_"))]
    assert sweep.table[columns].isna().all(axis=1).tolist() == [True, False]
    assert np.isnan(sweep.plot("regret").axes[0].lines[0].get_ydata()).tolist() == [True, False]
    assert sweep.heat_map("regret").axes[0].images[0].get_array().mask.tolist() == [[True, False]]
