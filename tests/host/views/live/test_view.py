import shutil
from pathlib import Path

import numpy as np
import pytest

from support.running import ENDLESS, run, wait_until, write
from swarmrig import InputError
from swarmrig.views.live.view import View


def news(view, replicate=0):
    def when_read():
        answer = view.answer("news", {"replicate": replicate, "first": 0})
        return not answer["behind"] and answer

    return wait_until(when_read)


@pytest.mark.long
def test_a_record_read_while_it_grows_gives_the_runs_own_figures():
    result = run("virtual", **ENDLESS, horizon=400, network={"loss": 0.01})
    record = (result.folder / "turns.arrows").read_bytes()
    view = View(Path("growing"))
    assert view.answer("setting", {}) is None
    shutil.copytree(result.folder, "growing")
    times = []
    for size in [0, 5, 900, *np.linspace(1000, len(record), 9, dtype=int)]:
        Path("growing/turns.arrows").write_bytes(record[:size])
        history = news(view)["history"]
        times.append(history["now"] if history else 0)
    assert times == sorted(times) and len(set(times)) > 2
    assert np.allclose(history["shares"], result.summary["shares"])
    for name in ("turns", "timeouts"):
        assert history["health"][name][-1] == result.summary[name]


def test_each_replicate_and_robot_has_its_own_history():
    result = run("virtual", **ENDLESS, replicates=7, topology={"kind": "ring"})
    view, rows = View(result.folder), result.turns()
    for replicate in (6, 0, 5):
        own = rows[(rows["replicate"] == replicate) & (rows["time"] <= 30)]
        changes = own[own["before"] != own["opinion"]]
        shown = news(view, replicate)["history"]["changes"]
        assert np.array_equal(
            np.compress(np.array(shown["opinion"]) >= 0, shown["time"]), changes["time"]
        )
    query = {"replicate": 5, "robot": 9, "time": 10}
    robot = wait_until(lambda: not (answer := view.answer("robot", query))["behind"] and answer)
    turns = own[(own["robot"] == 9) & (own["time"] <= 10) & (own["event"] == 0)]
    assert robot["neighbours"] == [8, 10] and robot["health"]["turns"] == len(turns)
    assert robot["recent"][0]["time"] == turns["time"][-1]


def test_a_built_in_rule_gets_a_band_before_any_verdict():
    result = run("virtual", topology={"n": 50})
    view = View(result.folder)
    band = wait_until(lambda: view.answer("band", {})["band"], 120)
    low, high, ode = map(np.array, (band["low"], band["high"], result.summary["ode"]))
    assert (low <= ode + 1e-3).all() and (ode <= high + 1e-3).all() and (high - low).mean() < 0.4


def test_a_rule_in_the_folder_is_never_executed(capsys):
    source = 'print("executed")\nasync def tick(me, p, world):\n    me.opinion = 1'
    folder = run("virtual", rule={"file": write("mine.py", source)}, topology={"n": 4}).folder
    assert "executed" in capsys.readouterr().out
    view = View(folder)
    assert view.answer("setting", {})["rule"] == "mine" and news(view)["finished"]
    assert view.answer("band", {}) == {"band": None, "may_come": False}
    assert "executed" not in capsys.readouterr().out


def test_a_damaged_record_is_named():
    folder = run("virtual", topology={"n": 4}).folder
    (folder / "turns.arrows").write_bytes(b"\x08\0\0\0" + bytes(range(200)))
    with pytest.raises(InputError, match=r"turns\.arrows is damaged"):
        news(View(folder))
