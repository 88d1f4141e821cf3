"""What a sweep's folder keeps: its seed, its cells, and all that is needed to run it again."""

import json
import shutil
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

from support.platforms import needs_posix
from support.running import write
from swarmrig import InputError
from swarmrig.cli import main
from swarmrig.sweep import run_sweep

STORED = Path(__file__).parent / "stored" / "0.1.0"
SMALL = "--engine virtual --replicates 3 --set topology.n=8 --vary rule.mu=0.1,0.5"
RULE = """
    PARAMETERS = {"mu": 0.2}

    async def tick(me, p, world):
        me.opinion = 1 if world.random() < p.mu else await world.ask()
"""


@pytest.fixture
def sweep(capsys):
    def command(text):
        assert main(["sweep", *text.split(), "--workers", "1", "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return command


def seeds(printed):
    return {cell["seed"] for cell in printed["cells"]}


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.long
def test_a_sweep_resumes_with_the_seed_that_it_was_last_given(sweep):
    first = sweep(f"{SMALL} --out out --seed 1")
    resumed = sweep(f"{SMALL} --out out")
    assert resumed["reused"] == 2 and resumed["cells"] == first["cells"]
    assert seeds(sweep(f"{write('two.toml', 'seed = 2')} {SMALL} --out out")) == {2}
    assert sweep(f"{SMALL} --out out --seed 1")["reused"] == 2
    assert sweep(f"{SMALL} --out out")["cells"] == first["cells"]


@pytest.mark.long
def test_a_colleague_with_only_the_folder_gets_the_same_table(sweep, monkeypatch):
    Path("lab").mkdir()
    write("lab/mine.py", RULE)
    write("lab/ring.txt", "a b\nb c\nc a\n")
    write("lab/path.txt", "a b\nb c\nc d\n")
    write("lab/study.toml", 'engine = "virtual"\nhorizon = 9\n[rule]\nfile = "mine.py"')
    grid = "--vary topology.file=lab/ring.txt,lab/path.txt --vary rule={mu=0.1},{mu=0.6}"
    sweep(f"lab/study.toml --replicates 3 {grid} --out made")  # with a seed that is drawn
    shutil.rmtree("lab")
    Path("away").mkdir()
    Path("made").rename("away/sent")
    monkeypatch.chdir("away")
    before = contents("sent")
    again = sweep("sent")
    assert again["reused"] == 0 and contents("sent") == before
    assert Path(again["folder"], "table.csv").read_bytes() == Path("sent/table.csv").read_bytes()
    assert sweep("sent --out sent")["reused"] == 4 and contents("sent") == before

    shutil.rmtree("sent")
    more = sweep(f"{again['folder']} --set horizon=2 --vary rule={{mu=0.3}} --vary rate=2")["cells"]
    shown = [(cell["robots"], cell["rule"], cell["rate"], cell["replicates"]) for cell in more]
    assert shown == [(3, '{"mu": 0.3}', 2, 3), (4, '{"mu": 0.3}', 2, 3)]
    assert all(cell["turns"] < 100 for cell in more)


@pytest.mark.long
def test_pythons_graphs_and_overrides_are_kept_too():
    shapes = {"karate": nx.karate_club_graph(), "ring": {"kind": "ring", "n": 5}}
    made = run_sweep(None, {"topology": shapes}, engine="virtual", sample_every=None, workers=1)
    pd.testing.assert_frame_equal(run_sweep(made.folder, workers=1).table, made.table)

    edges = {"engine": "virtual", "topology": {"edges": [[0, 1]]}}
    made = run_sweep(edges, {"topology.kind": ["ring", "star"]}, topology={"n": 6}, workers=1)
    assert run_sweep(made.folder, workers=1).table["robots"].tolist() == [6, 6]


@pytest.mark.long
def test_what_was_set_in_a_folder_gives_way_to_a_new_axis_as_in_a_file(sweep):
    sweep(f"--engine virtual --set rule.file={write('mine.py', RULE)} --vary horizon=1 --out out")
    cells = sweep("out --vary rule.name=voter,polling")["cells"]
    assert [cell["rule"] for cell in cells] == ["voter", "polling"]


@pytest.mark.long
def test_an_interrupted_sweep_leaves_no_table_of_another_experiment():
    def run(horizon, progress=None):
        settings = {"engine": "virtual", "horizon": horizon, "topology": {"n": 8}}
        return run_sweep(settings, {"rule.mu": [0.1, 0.5]}, out="out", workers=1, progress=progress)

    def interrupt(text, fraction):
        if fraction:
            raise KeyboardInterrupt

    run(1)
    first = contents("out")
    with pytest.raises(KeyboardInterrupt):
        run(1, interrupt)
    assert contents("out") == first
    with pytest.raises(KeyboardInterrupt):
        run(2, interrupt)
    assert "horizon = 2" in Path("out/experiment.toml").read_text()
    assert not [*Path("out").glob("table*"), *Path("out").glob("*.png")]
    assert run(1).reused == 2
    assert Path("out/table.csv").read_bytes() == first[Path("out/table.csv")]


@pytest.mark.long
def test_a_mistyped_sweep_leaves_the_folder_as_it_was(sweep):
    sweep(f"{SMALL} --out out")
    before = contents("out")
    assert (
        main(["sweep", *SMALL.split(), "--set", "rule.muu=1", "--seed", "5", "--out", "out"]) == 2
    )
    assert contents("out") == before


@pytest.mark.parametrize(
    "text, words",
    [
        ("{", "grid.json is damaged"),
        ('{"format": 1, "fixed": [], "axes": [{"keys": ["rate"]}]}', "grid.json is damaged"),
        (
            '{"format": 1, "fixed": [], "axes": [{"keys": ["a"], "steps": [[1]], "changes": []}]}',
            "do not fit",
        ),
        ('{"format": 2}', "Upgrade swarmrig"),
    ],
)
def test_a_grid_that_cannot_be_read_is_named(text, words):
    write("grid.json", text)
    with pytest.raises(InputError, match=words):
        run_sweep(".")


def test_a_value_that_is_edited_in_the_folder_is_its_own_label(sweep):
    sweep("--engine virtual --set horizon=1 --vary topology.n=4,6 --out out")
    grid = json.loads(Path("out/grid.json").read_text())
    grid["axes"][0]["changes"][1]["topology"]["n"] = 9
    write("out/grid.json", json.dumps(grid))
    shown = [(cell["topology.n"], cell["robots"]) for cell in sweep("out")["cells"]]
    assert shown == [(4, 4), (9, 9)]


@pytest.mark.long
@needs_posix
def test_a_folder_from_elsewhere_reads_and_writes_nothing_outside_itself(sweep):
    write("notes.txt", "1 2\n")
    missing = str(Path("missing.txt").absolute())
    files = {"topology.file": ["notes.txt", missing]}
    run_sweep(None, files, engine="virtual", workers=1, out="sent")
    assert len(run_sweep("sent", workers=1).failures) == 1

    Path("sent/table.csv").unlink()
    Path("sent/table.csv").symlink_to("../notes.txt")
    with pytest.raises(InputError, match="is a link"):
        run_sweep("sent", out="sent")
    assert Path("notes.txt").read_text() == "1 2\n"

    grid = Path("sent/grid.json")
    grid.write_text(grid.read_text().replace("inputs/missing.txt", "../notes.txt"))
    with pytest.raises(InputError, match="outside it"):
        run_sweep("sent")


def test_a_folder_of_0_1_0_keeps_its_seed_and_cells_but_no_old_row_joins_the_table(sweep):
    shutil.copytree(STORED, "old")  # made by SMALL, with --seed 1
    with pytest.raises(InputError, match="the command that made it, with out=old"):
        run_sweep("old")
    resumed = sweep(f"{SMALL} --out old")
    assert (resumed["reused"], resumed["outdated"], seeds(resumed)) == (0, 2, {1})
    assert Path("old/cells.jsonl").read_bytes().startswith((STORED / "cells.jsonl").read_bytes())
    assert sweep("old --out old")["cells"] == resumed["cells"]
    assert Path("old/table-0.1.0.csv").read_bytes() == (STORED / "table.csv").read_bytes()


def test_an_experiment_that_a_user_put_in_the_folder_is_not_replaced(capsys):
    shutil.copytree(STORED, "old")
    write("old/experiment.toml", "# my notes")
    assert main(["sweep", *SMALL.split(), "--out", "old"]) == 2
    assert "Move it" in capsys.readouterr().err
    assert Path("old/experiment.toml").read_text() == "# my notes"
