import csv
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import swarmrig
from support.running import run, write
from swarmrig.cli import main
from swarmrig.views import tables
from swarmrig.views.opinions import opinions_at

NAMES = ["=1+1", "@SUM(A1)", "a;=2", "-3", 'Zoë, "Z"\n<script>']


@pytest.fixture
def result():
    return run("virtual", topology={"edges": [[name, "hub"] for name in NAMES]}, replicates=3)


def test_csv_holds_every_turn_and_no_formula(result):
    assert main(["export", str(result.folder)]) == 0
    with (result.folder / "export/turns.csv").open(encoding="utf-8-sig", newline="") as file:
        turns = [row for row in csv.DictReader(file) if row["event"] == "turn"]
    assert len(turns) == result.summary["turns"]
    safe = {"'=1+1", "'@SUM(A1)", "a;'=2", "-3", NAMES[-1], "hub"}
    assert {row["robot"] for row in turns} == safe
    assert {row["asked"] for row in turns} <= safe | {""}
    series = pd.read_csv(result.folder / "export/series.csv")
    assert series.filter(like="share_").to_numpy() == pytest.approx(result.shares)


def test_parquet_holds_the_record_exactly_across_its_pieces():
    topology = {"edges": [[f"={n}", f"={n + 1}"] for n in range(399)]}
    result = run("virtual", topology=topology, horizon=83, stop_at_consensus=False)
    result.export("parquet", "out")
    turns, rows = pd.read_parquet("out/turns.parquet"), result.turns()
    assert len(list(tables.turn_tables(result.stored, None))) > 1
    assert turns["robot"].tolist() == [result.names[robot] for robot in rows["robot"]]
    assert (turns["time"] == rows["time"]).all()
    assert (turns["asked"].isna() == (rows["asked"] < 0)).all()


def test_an_export_never_overwrites(result, capsys):
    Path("out").mkdir()
    write("out/turns.csv", "mine")
    assert main(["export", str(result.folder), "--out", "out"]) == 2
    assert "turns.csv already exists" in capsys.readouterr().err
    assert [path.read_text() for path in Path("out").iterdir()] == ["mine"]


def test_a_killed_run_exports_without_its_rule_being_executed(capsys):
    rule = write("mine.py", "async def tick(me, p, world):\n me.opinion = 1")
    folder = run("virtual", rule={"file": rule}, topology={"n": 5}).folder
    write(folder / "inputs/rule/mine.py", "open('executed', 'w')")
    (folder / "replicates.jsonl").unlink()
    shutil.copytree(folder, "copy")
    assert main(["export", "copy"]) == main(["compare", "copy", str(folder)]) == 0
    assert "unfinished" in capsys.readouterr().out and not Path("executed").exists()


def test_a_kernel_run_exports_its_series_and_replicates():
    paths = run("kernel", replicates=7).export()
    assert [path.name for path in paths] == ["series.csv", "replicates.csv"]
    assert len(pd.read_csv(paths[1])) == 7


def test_robots_opinions_add_up_to_the_series():
    result = run("virtual", topology={"n": 30})
    held = opinions_at(swarmrig.load(result.folder).stored, result.times)
    assert np.array([np.bincount(now, minlength=3) / 30 for now in held]) == pytest.approx(
        result.shares
    )


def test_the_animation_turns_the_robots_from_grey_to_the_winners_colour():
    result = run("virtual", topology={"n": 30})
    assert result.winners == [1]
    with Image.open(result.export("gif")[0]) as animation:
        blue = []
        for frame in (0, animation.n_frames - 1):
            animation.seek(frame)
            left = np.array(animation.convert("RGB"), int)[:330, :350]
            blue.append(int((left[..., 2] - left[..., 0] > 100).sum()))
    assert blue[0] == 0 and blue[1] > 500
