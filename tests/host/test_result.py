import asyncio
import subprocess
import sys
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import swarmrig
from support.running import run, write


@pytest.fixture
def pyplot():
    matplotlib.use("agg")
    from matplotlib import pyplot

    yield pyplot
    pyplot.close("all")


def test_arrays_and_frames_agree_with_the_summary():
    result = swarmrig.load(run("kernel", replicates=50, horizon=12).folder)
    summary, series, replicates = result.summary, result.frame(), result.frame("replicates")
    assert result.shares.shape == result.ode.shape == (len(result.times), 3)
    assert (series["share_1"] == result.shares[:, 1]).all()
    assert (series["regret"] == result.regret).all()
    assert 0 < (result.winners == 0).mean() == summary["consensus"][0] < 1
    assert np.nanmean(result.consensus_times) == pytest.approx(summary["mean_consensus_time"])
    assert replicates["consensus_time"].mean() == pytest.approx(summary["mean_consensus_time"])
    assert result.frame("turns").empty
    with pytest.raises(swarmrig.InputError, match="Did you mean 'turns'"):
        result.frame("turn")


def test_a_plot_shows_the_shares_alone_or_on_the_users_axes(pyplot):
    result, axes = run("kernel"), Figure().add_subplot()
    assert result.plot(axes) is axes.figure and len(result.plot().axes) == 1
    line = next(line for line in axes.lines if line.get_label() == "arm 1 (p = 0.8)")
    assert (line.get_ydata() == result.shares[:, 1]).all() and len(pyplot.get_fignums()) == 1


def test_a_rule_with_rewards_but_no_ode_also_shows_its_regret(pyplot):
    result = run("kernel")
    figure = replace(result, summary=result.summary | {"ode": None}).plot()
    assert (figure.axes[1].lines[0].get_ydata() == result.regret).all()


def test_a_notebook_shows_the_outcome_and_the_figure():
    display = run("kernel", out="a & b")._repr_html_()
    assert "Consensus on arm 1" in display and "a &amp; b" in display
    assert "data:image/png;base64," in display


@pytest.mark.parametrize("engine", ["mqtt", "virtual", "kernel"])
def test_a_run_works_inside_a_running_event_loop(engine):
    async def cell():
        return run(engine, topology={"n": 10}, horizon=2, rate=2)

    assert asyncio.run(cell()).summary["turns"] > 10


@pytest.mark.long
def test_a_plain_script_needs_no_main_guard_and_loads_no_unused_library():
    script = """
        import multiprocessing, sys
        import swarmrig
        multiprocessing.set_start_method("spawn")
        print("began")
        result = swarmrig.run(engine="virtual", replicates=8, workers=2, seed=1, report=False)
        print(len(result.winners), {"matplotlib", "networkx"} & sys.modules.keys())
    """
    printed = subprocess.check_output([sys.executable, write("script.py", script)], text=True)
    assert printed.split() == ["began", "8", "set()"]
