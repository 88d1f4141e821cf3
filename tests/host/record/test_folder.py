import json
import random
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import swarmrig
from support.running import ENDLESS, rows_of, run, write
from swarmrig import InputError
from swarmrig.cli import main
from swarmrig.record.turns import TurnWriter

NO_ARMS = {"p": [], "actual_p": None, "quality": None, "estimates": "fresh"}
STORED = Path(__file__).parent / "stored/format-1/virtual"


def test_an_existing_folder_is_never_overwritten():
    run("kernel", out="run")
    before = Path("run/summary.json").read_bytes()
    with pytest.raises(InputError, match="never overwrites"):
        run("kernel", out="run", seed=2)
    assert Path("run/summary.json").read_bytes() == before
    assert len({run("kernel").folder for _ in range(3)}) == 3


def test_the_resolved_experiment_repeats_the_run_without_the_original_files():
    topology = {"file": write("net.txt", "0 1\n1 2\n2 3")}
    first = swarmrig.run(engine="virtual", topology=topology, report=False)
    Path("net.txt").unlink()
    again = swarmrig.run(first.folder / "experiment.toml", report=False)
    assert rows_of(again.folder).tobytes() == rows_of(first.folder).tobytes()


def test_the_record_is_plain_arrow():
    result = run("virtual")
    table = pa.ipc.open_stream(result.folder / "turns.arrows").read_all()
    assert table["event"].to_pylist().count("turn") == result.summary["turns"]


@pytest.mark.parametrize("engine", ["kernel", "virtual"])
def test_a_stored_run_loads_as_it_was(engine):
    result = run(engine, report=True)
    assert swarmrig.load(result.folder).summary == result.summary


@pytest.mark.long
def test_a_record_cut_anywhere_is_read_up_to_there():
    folder = run("virtual", topology={"n": 3000}, **ENDLESS).folder
    whole = (folder / "turns.arrows").read_bytes()
    (folder / "replicates.jsonl").write_text('{"replicate":0,"rea')
    (folder / "turns.arrows").write_bytes(whole[: len(whole) * 9 // 10])
    summary = swarmrig.load(folder).summary
    assert not summary["complete"] and 15 < summary["times"][-1] < 30


@pytest.mark.parametrize("is_sealed", [True, False])
@pytest.mark.parametrize("command", ["report", "audit", "export"])
def test_a_finished_record_that_is_cut_is_refused_and_nothing_is_rewritten(
    command, is_sealed, capsys
):
    folder = shutil.copytree(STORED, "run") if not is_sealed else run("virtual", out="run").folder
    turns, summary = Path(folder, "turns.arrows"), Path(folder, "summary.json").read_bytes()
    turns.write_bytes(turns.read_bytes()[:-100])
    assert main([command, "run"]) == 2 and "has been cut" in capsys.readouterr().err
    assert Path(folder, "summary.json").read_bytes() == summary


def test_no_flipped_bit_changes_a_finished_record_unnoticed():
    path, rng = run("virtual", topology={"n": 10}).folder / "turns.arrows", random.Random(1)
    sound = path.read_bytes()
    for _ in range(50):
        flipped = bytearray(sound)
        flipped[rng.randrange(len(sound) - 8)] ^= 1 << rng.randrange(8)  # the last 8 end the stream
        path.write_bytes(flipped)
        with pytest.raises(InputError, match="damaged"):
            swarmrig.load(path.parent)


@pytest.mark.parametrize(
    "name, change",
    [
        ("run.json", lambda fields: fields | {"ode": []}),
        ("run.json", lambda run: run | {"experiment": run["experiment"] | {"arms": NO_ARMS}}),
        ("timing.json", lambda timing: [1]),
        ("timing.json", lambda timing: {"run_seconds": "long"}),
        ("verdict.json", lambda verdict: verdict | {"low": verdict["low"][1:]}),
        ("replicates.jsonl", lambda ending: ending | {"time": -1, "reason": "failed"}),
    ],
)
def test_a_file_of_the_wrong_shape_is_named(name, change, capsys):
    path = Path(shutil.copytree(STORED, "run"), name)
    path.write_text(json.dumps(change(json.loads(path.read_text().splitlines()[0]))) + "\n")
    assert main(["report", "run"]) == 2 and f"{name} is damaged" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["run.json", "turns.arrows", "replicates.jsonl", "graph.npz"])
def test_a_damaged_file_is_named(name, capsys):
    folder = run("virtual", topology={"kind": "ring"}).folder
    (folder / name).write_bytes(b"\x10\0\0\0 not what it should be\n" * 20)
    assert main(["report", str(folder)]) == 2
    assert f"{name} is damaged" in capsys.readouterr().err


def test_a_later_format_asks_for_an_upgrade():
    path = run("kernel").folder / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 999}))
    with pytest.raises(InputError, match="Upgrade swarmrig"):
        swarmrig.load(path.parent)


def test_the_folder_keeps_a_graphs_weights():
    folder = run("kernel", topology={"edges": [["a", "b", 0.5], ["b", "c", 2]]}).stored
    assert folder.graph().weights.tolist() == [0.5, 0.5, 2, 2]
    np.savez(folder / "graph.npz", offsets=[0, 1, 3, 4], targets=[1, 0, 2, 1], weights=[1, 1])
    with pytest.raises(swarmrig.InputError, match="damaged"):
        folder.graph()


def test_a_record_of_small_and_large_batches_is_plain_arrow_too():
    rows = run("virtual").turns()
    with closing(TurnWriter(Path("turns.arrows"), Path("endings"))) as writer:
        for piece in np.split(rows, [3, 4, 500, 510, 2000]):
            writer.write(piece)
            writer.flush()
    assert rows_of(".").tobytes() == rows.tobytes()
    assert pa.ipc.open_stream("turns.arrows").read_all()["robot"].to_pylist() == [*rows["robot"]]
