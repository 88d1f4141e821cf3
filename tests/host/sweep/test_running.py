import csv
import json
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import psutil
import pytest

from support.running import ENDLESS, SWARMRIG, have_ended, run, wait_until, write
from swarmrig import InputError
from swarmrig.cli import main
from swarmrig.sweep import run_sweep

SMALL = {"engine": "virtual", "seed": 1, "replicates": 3, "topology": {"n": 8}, "workers": 1}
RULE = "async def tick(me, p, world):\n    print('awake')\n    me.opinion = {}\n"


def finished(folder):
    journal = Path(folder, "cells.jsonl")
    return journal.read_text().count('"key"') if journal.exists() else 0


def test_each_row_is_what_a_single_run_gives_and_the_plots_show_it():
    said, settings = [], {"engine": "kernel", "seed": 1, "replicates": 200, "topology": {"n": 20}}
    vary = {"rule.mu": [0.5, 0.1, 0.3], "arms.p": [[0.8, 0.6], [0.2, 0.5, 0.6]]}
    sweep = run_sweep(settings, vary, workers=2, progress=lambda text, _: said.append(text))
    row = sweep.table.iloc[3]
    alone = run(**settings, rule={"mu": 0.1}, arms={"p": [0.2, 0.5, 0.6]}).summary
    assert (row["rule.mu"], row["arms.p"], row["turns"]) == (0.1, "[0.2, 0.5, 0.6]", alone["turns"])
    assert row["success"] == row["consensus_3"] == alone["consensus"][3]
    assert [row["success_low"], row["success_high"]] == alone["consensus_interval"][3]
    assert row["regret_high"] == alone["regret"][-1] + alone["regret_margin"][-1]
    assert np.isnan(sweep.table["consensus_3"][0])
    pd.testing.assert_frame_equal(pd.read_parquet(sweep.folder / "table.parquet"), sweep.table)
    assert "6 of 6 cells, 0:00:00 left" in said

    assert sweep.plot("regret").axes[0].lines[1].get_xydata()[0].tolist() == [0.1, row["regret"]]
    assert sweep.heat_map("regret").axes[0].images[0].get_array()[1, 1] == row["regret"]
    assert all((sweep.folder / name).stat().st_size for name in ("lines.png", "heatmap.png"))
    with pytest.raises(InputError, match="Did you mean 'regret'"):
        sweep.plot("regrets")


@pytest.mark.long
def test_changing_parameters_compiles_nothing(monkeypatch, capfd):
    run("kernel")
    monkeypatch.setenv("NUMBA_DEBUG_CACHE", "1")
    vary = {"rule.mu": [0.1, 1], "arms.p": [[0.8, 0.4], [1, 0, 0.5]], "topology.n": [5, 30]}
    assert not run_sweep(None, vary, engine="kernel", seed=1, workers=1).failures
    log = capfd.readouterr().err
    assert log.count("data loaded") == 2 and "data saved" not in log  # the chain and the rule


@pytest.mark.long
def test_engines_can_be_compared_and_a_failed_cell_loses_no_other(capfd):
    grid = ["--vary", "engine=virtual,mqtt,=1+1", "--vary", "rule.mu=0.5,7"]
    fixed = ["--set", "topology.n=4", "--set", "horizon=2", "--seed", "1", "--workers", "1"]
    assert main(["sweep", *grid, *fixed, "--broker", "embedded", "--out", "out", "--json"]) == 1
    printed, complaints = capfd.readouterr()
    cells = json.loads(printed)["cells"]
    assert [cell["robots"] for cell in cells] == [4, None, 4, None, None, None]
    assert "engine=mqtt rule.mu=7: rule.mu = 7.0: it should be 0 to 1" in complaints
    with open("out/table.csv", encoding="utf-8") as file:
        assert [row["engine"] for row in csv.DictReader(file)][3:5] == ["mqtt", "'=1+1"]


@pytest.mark.long
def test_a_cells_error_names_a_keyword_in_python_and_a_flag_in_the_shell(capfd):
    """Remote robots need a lab's broker, and this machine has none."""
    vary = {"engine,robots": [["virtual", {}], ["mqtt", {"remote": 1}]]}
    [error] = run_sweep(None, vary, horizon=1, workers=1).errors
    assert isinstance(error, InputError) and str(error).endswith("their broker with `broker`.")
    cells = '--vary=engine,robots=["virtual",{}],["mqtt",{remote=1}]'
    assert main(["sweep", cells, "--set=horizon=1", "--workers=1"]) == 1
    assert "their broker with --broker." in capfd.readouterr().err


@pytest.mark.parametrize("key", ["topology.size_", "rule.muu"])
def test_a_mistake_in_every_cell_is_one_message_and_leaves_nothing(key, capfd):
    file = write("mine.toml", 'engine = "virtual"')
    assert main(["sweep", file, "--vary", f"{key}=1,2", "--out", "out", "--workers", "1"]) == 2
    [message] = capfd.readouterr().err.splitlines()
    assert f"mine.toml: unknown key {key}" in message and not Path("out").exists()


def test_a_folder_that_holds_something_else_is_left_alone():
    write("table.csv", "precious")
    with pytest.raises(InputError, match="not a sweep's folder"):
        run_sweep(None, {"rate": [1]}, out=".", **SMALL)


def test_only_cells_whose_inputs_changed_are_run_again():
    vary = {"rule.file": [write("a.py", RULE.format(1)), write("b.py", RULE.format(1))]}
    before = run_sweep(None, vary, out="out", **SMALL)
    write("b.py", RULE.format(2))
    after = run_sweep(None, vary, out="out", **SMALL)
    assert before.table["consensus_1"].tolist() == [1, 1] and after.table["success"].isna().all()
    assert after.table["consensus_1"].tolist() == [1, 0]
    assert (after.reused, after.outdated) == (1, 1)


@pytest.mark.long
def test_a_killed_sweep_leaves_no_process_and_resumes_with_its_seed():
    command = ["sweep", "--engine", "virtual", "--set", "topology.n=30", "--workers", "2"]
    command += ["--set", "stop_at_consensus=false", "--vary", "horizon=5,6,100000", "--out", "out"]
    sweep = psutil.Popen([*SWARMRIG, *command])
    try:
        wait_until(lambda: finished("out") == 2)
        family = sweep.children(recursive=True)
    finally:
        sweep.kill()
        sweep.wait()
    assert len(family) >= 2 and wait_until(lambda: have_ended(family))
    with open("out/cells.jsonl", "a") as journal:
        journal.write('\n{"ke')  # as if it had been killed while writing
    settings = {"engine": "virtual", "topology": {"n": 30}, "stop_at_consensus": False}
    resumed = run_sweep(settings, {"horizon": [5, 6, 7]}, out="out")
    assert resumed.reused == 2 and finished("out") == 3 and resumed.table["seed"].nunique() == 1


@pytest.mark.long
def test_a_cell_whose_worker_is_killed_is_tried_again():
    earlier, killed = set(psutil.Process().children()), []

    def kill_the_worker(text, _):
        if text.startswith("1 of"):
            ours = set(psutil.Process().children()) - earlier
            killed.extend(child for child in ours if "swarmrig.support.workers" in child.cmdline())
            killed[0].kill()

    vary = {"horizon": [1, 300, 301]}
    sweep = run_sweep(ENDLESS, vary, progress=kill_the_worker, **SMALL)
    assert len(killed) == 1 and not sweep.failures and sweep.table["turns"].notna().all()


@pytest.mark.long
def test_rules_without_rewards_have_no_regret_and_quality_decides_success():
    rules = {
        "plain": ({"name": "voter"}, {"count": 2}),
        "weighted": ({"name": "weighted-voter"}, {"quality": [1, 5]}),
    }
    table = run_sweep(None, {"rule,arms": rules}, **SMALL).table
    assert table["regret"].isna().all() and table["success"].isna().tolist() == [True, False]
    assert table["success"][1] == table["consensus_2"][1] > 0


@pytest.mark.long
def test_pythons_graphs_can_be_varied_by_name():
    graphs = {"ring": nx.cycle_graph(6), "karate": nx.karate_club_graph()}
    table = run_sweep(None, {"topology": graphs}, engine="virtual", seed=1, workers=1).table
    assert table[["topology", "edges"]].to_numpy().tolist() == [["ring", 6], ["karate", 78]]


@pytest.mark.long
def test_a_script_needs_no_main_guard():
    script = f"""
        from swarmrig.sweep import run_sweep
        print("top")
        print(len(run_sweep(vary={{"rate": [1, 2]}}, **{SMALL}).table))
    """
    assert subprocess.check_output([sys.executable, write("mine.py", script)]).split() == [
        b"top",
        b"2",
    ]
