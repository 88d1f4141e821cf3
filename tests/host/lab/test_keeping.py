"""A flash keeps what it is not told to remove, and a run knows which bodies it ran."""

import io
import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from support.boards import (
    flash,
    flash_as_the_first_release_did,
    flash_until_the_power_fails,
    make_image,
    settings_of,
)
from support.brokers import OwnBroker
from support.running import ENDLESS, run, write
from swarmrig import RunError
from swarmrig.lab.flashing.console import open_console
from swarmrig.support.files import short_digest
from swarmrig.sweep import run_sweep

pytestmark = pytest.mark.board

SMALL = {"topology": {"n": 6}, "horizon": 4, "pace": 5, "robots": {"boards": "all"}}
SENSOR = "def reward(arm):\n return 1\n"
MOTOR = "def act(arm):\n yield 1\n\ndef stop():\n pass\n"
PULLING = "async def tick(me, p, world):\n await world.pull(1)\n"


def own_rewards(result):
    rows = result.turns()
    return set(rows["reward"][(rows["robot"] == 0) & (rows["arm"] > 0)])


@pytest.mark.long
def test_following_a_runs_advice_after_a_rule_edit_changes_nothing_else(new_board):
    board, rule = new_board(), write("my rule.py", PULLING)
    assert flash([board], "--rule", rule, "--body", write("b.py", SENSOR), "--watchdog=30") == 0
    write(rule, PULLING + " me.opinion = 1\n")
    Path("b.py").unlink()
    experiment = SMALL | {"rule": {"file": rule}, "arms": {"p": [0, 0]}, "clock": "periodic"}
    with pytest.raises(RunError) as refusal:
        run("mqtt", **experiment)
    assert (
        flash([board], *shlex.split(re.search("`swarmrig flash (.*)`", str(refusal.value))[1])) == 0
    )
    assert settings_of(board)["watchdog"] == 30
    result = run("mqtt", **experiment, stop_at_consensus=False)
    assert own_rewards(result) == {1}
    (recorded,) = json.loads((result.folder / "boards.json").read_text())
    digest = recorded["boots"][0]["body_hash"]
    assert digest == short_digest(SENSOR)
    assert (result.folder / recorded["bodies"][digest]).read_text() == SENSOR


@pytest.mark.long
def test_a_sweep_keeps_no_cell_that_was_measured_with_another_body(new_board):
    board, experiment = new_board(), SMALL | {"horizon": 1}

    def reused_after_flashing(source):
        assert flash([board], "--body", write("b.py", source)) == 0
        return run_sweep(experiment, {"rule.mu": [0.5]}, out="grid").reused

    assert reused_after_flashing(SENSOR) == 0
    assert reused_after_flashing(SENSOR) == 1
    assert reused_after_flashing(SENSOR.replace("1", "0")) == 0


@pytest.mark.long
def test_a_sweep_keeps_no_cell_from_after_a_reflash(new_board):
    board, experiment = new_board(), SMALL | {"horizon": 1}
    assert flash([board], "--body", write("b.py", SENSOR)) == 0

    def reflash(text, _):
        if text.startswith("0 of"):
            assert flash([board], "--body", write("b.py", SENSOR.replace("1", "0"))) == 0

    with pytest.raises(RunError, match="another body during the sweep"):
        run_sweep(experiment, {"rule.mu": [0.5]}, out="grid", progress=reflash)


BUMPING = """
    UNDECIDED = False
    async def tick(me, p, world):
        if await world.pull(me.opinion) {test}:
            me.opinion = 3 - me.opinion
"""


@pytest.mark.long
@pytest.mark.parametrize("test", ["< 0", "== -1", "* 2 < -1"])
def test_a_consensus_that_only_a_sensor_can_break_stops_no_run(new_board, test):
    rule = write("r.py", BUMPING.format(test=test))
    body = write("b.py", "def reward(arm):\n    return -1\n")
    assert flash([new_board()], "--rule", rule, "--body", body) == 0
    start = {"states": [1] * SMALL["topology"]["n"]}
    summary = run("mqtt", **SMALL, rule={"file": rule}, start=start, clock="periodic").summary
    assert max(shares[2] for shares in summary["shares"]) > 0


def test_each_removal_is_asked_for_and_named(new_board, capsys):
    board = new_board()
    given = "--rule", write("r.py", PULLING), "--body", write("b.py", SENSOR), "--watchdog=30"
    assert flash([board], *given) == 0
    everything = settings_of(board)
    capsys.readouterr()
    assert flash([board], "--no-rule", "--no-body", "--no-watchdog", "--dry-run") == 0
    said = capsys.readouterr().out
    assert all(f"remove the {part}" in said for part in ("rule r.py", "body b.py", "watchdog"))
    shutil.rmtree("lab-secrets/boards")  # the board itself remembers, on any machine
    assert flash([board]) == 0 and settings_of(board) == everything
    assert "copied 0 files, kept the rule r.py" in capsys.readouterr().out
    assert flash([board], "--no-rule", "--no-watchdog") == 0
    assert re.search(
        "removed the rule.*kept the body.*removed the watchdog", capsys.readouterr().out
    )
    left = settings_of(board)
    assert left["body"] and not left["watchdog"] and not left["hashes"]["rule"]


@pytest.mark.long
def test_a_body_that_acts_gets_a_watchdog_unless_that_is_declined(new_board):
    board, assigned = new_board(), "def drive(arm):\n pass\nact = drive\ndef show(opinion): pass"

    def watchdog_after(*options):
        assert flash([board], *options) == 0
        return settings_of(board)["watchdog"]

    assert watchdog_after("--no-watchdog", "--body", write("b.py", SENSOR)) == 0
    assert watchdog_after("--body", write("b.py", assigned)) == 10
    assert watchdog_after("--no-watchdog") == 0
    assert watchdog_after("--body", write("b.py", MOTOR)) == 0


@pytest.mark.parametrize(
    "source, problem",
    [
        ("def stop(motor): pass", "`stop` takes no argument"),
        ("def stop():\n yield 5", "`stop` would never run"),
        ("def act(): pass", "`act` takes one argument"),
        ("async def act(arm): pass", "plain `def`"),
    ],
)
def test_a_hook_that_could_not_work_is_refused_with_its_line(source, problem, new_board, capsys):
    assert flash([], "--body", write("b.py", source), "no-such-port") == 2
    assert re.search(f"b.py, line 1: .*{problem}", capsys.readouterr().err)


@pytest.mark.long
def test_a_board_from_the_first_release_keeps_its_rule_body_and_broker(new_board, capsys):
    board, rule = new_board(), write("rule.py", PULLING)
    with OwnBroker("embedded", password="secret") as broker:
        old = {"port": broker.address.port, "username": "me", "password": "secret"}
        old["hashes"] = {"firmware": "old", "rule": short_digest(PULLING)}
        flash_as_the_first_release_did(board, old, rule=PULLING, body=SENSOR + MOTOR)
        assert flash([board], "--wifi=lab", as_typed=True) == 0
        said = capsys.readouterr().out
        assert (
            "without its source" in said and f"--broker mqtt://me@127.0.0.1:{old['port']}" in said
        )
        assert settings_of(board)["watchdog"] == 10
        url = f"mqtt://me:secret@127.0.0.1:{old['port']}"
        experiment = SMALL | {"rule": {"file": rule}, "arms": {"p": [0, 0]}, "clock": "periodic"}
        result = run("mqtt", **experiment, stop_at_consensus=False, broker=url)
    assert own_rewards(result) == {1}
    assert [*json.loads((result.folder / "boards.json").read_text())[0]["bodies"].values()] == [
        None
    ]
    assert flash([board]) == 0  # with --host
    assert "removed the broker" in capsys.readouterr().out


@pytest.mark.long
def test_an_erase_keeps_what_it_can_read_and_warns_where_it_cannot(new_board, monkeypatch, capsys):
    used, blank, keyboard = new_board(), new_board(is_blank=True), io.StringIO("y\n")
    flash_as_the_first_release_did(used, {"watchdog": 40}, body=SENSOR)
    keyboard.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", keyboard)
    assert flash([used, blank], "--erase", "--image", make_image("esp32")) == 0
    asked = capsys.readouterr().out.split("Go on?")[0].splitlines()
    assert "keep the body" in asked[1] and "losing any rule, body or watchdog" in asked[2]
    kept = settings_of(used)
    assert used.rom.erasures == 1 and kept["body"] and kept["watchdog"] == 40


@pytest.mark.long
def test_an_interrupted_flash_forgets_nothing(new_board):
    board = new_board()
    flash_as_the_first_release_did(board, {"watchdog": 40}, body=SENSOR)
    assert flash_until_the_power_fails(board) == 1
    assert flash([board]) == 0
    assert settings_of(board)["watchdog"] == 40 and settings_of(board)["body"]


@pytest.mark.long
def test_a_run_refuses_bodies_that_differ_unless_it_is_asked(new_board, capsys):
    first, second, other = new_board(), new_board(), SENSOR.replace("1", "0")
    assert flash([first], "--body", write("b.py", SENSOR)) == flash([second]) == 0
    assert "bodies differ" in capsys.readouterr().out
    with pytest.raises(RunError, match=r"no body.*robots.mixed_bodies = true"):
        run("mqtt", **SMALL)
    assert flash([second], "--body", write("b.py", other)) == 0
    with pytest.raises(RunError, match=short_digest(other)):
        run("mqtt", **SMALL)
    result = run("mqtt", **SMALL | {"robots": {"boards": "all", "mixed_bodies": True}})
    assert {path.read_text() for path in result.folder.glob("inputs/bodies/*")} == {SENSOR, other}


@pytest.mark.long
def test_a_board_that_reboots_with_another_body_ends_the_run(new_board):
    board = new_board()
    assert flash([board], "--body", write("b.py", SENSOR)) == 0
    settings, swaps = settings_of(board), []
    settings["body"], settings["hashes"]["body_hash"] = False, None

    def swap_once(text, fraction):
        if text.startswith("t =") and not swaps:
            with open_console(board.port, 30) as console:
                swaps.append(console.write("/swarmrig.json", json.dumps(settings).encode()))

    with pytest.raises(RunError, match="it has no body, and it began the run with body"):
        run("mqtt", **SMALL | {"horizon": 300}, **ENDLESS, progress=swap_once)
