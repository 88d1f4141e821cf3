import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support.running import ENDLESS, rows_of, run, write
from swarmrig import Interrupted, RunError
from swarmrig.api import run_supervised
from swarmrig.engines.supervisor import Supervisor
from swarmrig.engines.virtual.replay import replay
from swarmrig.record.folder import open_folder
from swarmrig.record.rows import END, START
from swarmrig.record.turns import TurnWriter
from swarmrig_protocol.messages import TIMEOUT, TURN

ROUGH = {
    "latency_ms": 10,
    "jitter_ms": 20,
    "loss": 0.05,
    "burst_loss": 0.05,
    "duplicate": 0.1,
    "reorder": 0.1,
    "clock_drift": 0.1,
}
FAULTS = [
    {"at": 1, "crash": [3]},
    {"at": 2, "partition": [0, 1, 2]},
    {"at": 4, "heal": True, "reboot": [3, 4]},
]


def record_bytes(result):
    return [(result.folder / name).read_bytes() for name in ("turns.arrows", "replicates.jsonl")]


def replayed(folder):
    return replay(open_folder(Path(folder)), Supervisor(), 1)


def turns_of(result):
    rows = rows_of(result.folder)
    return rows[rows["event"] == TURN]


@pytest.mark.long
def test_one_seed_gives_one_record_whatever_the_workers():
    settings = {"network": ROUGH, "faults": FAULTS, "replicates": 24, **ENDLESS}
    one, three = (record_bytes(run("virtual", workers=w, **settings)) for w in (1, 3))
    assert one == three
    assert record_bytes(run("virtual", seed=2)) != record_bytes(run("virtual"))


def test_a_rule_that_fails_late_leaves_one_record_whatever_the_workers():
    rule = """
        def start(me, p):
            me.turns = 0

        async def tick(me, p, world):
            me.turns += 1
            me.opinion = 1 // int(me.turns < 1105)  # few robots have so many by the horizon
    """
    settings = {"rule": {"file": write("late.py", rule)}, "topology": {"n": 10}}
    settings |= {"horizon": 1024, "replicates": 24}
    errors = []
    for workers in (1, 3):
        with pytest.raises(RunError, match="ZeroDivisionError") as caught:
            run("virtual", workers=workers, stop_at_consensus=False, **settings)
        errors.append(caught.value)
    one, three = (rows_of(error.folder) for error in errors)
    assert errors[0].args == errors[1].args and one.tobytes() == three.tobytes()
    assert one["replicate"].max() >= 4  # past the first chunk, which the host runs itself


@pytest.mark.long
def test_workers_start_from_a_script_with_no_main_guard():
    call = "swarmrig.run(engine='virtual', replicates=40, workers=2, report=False)"
    script = write("script.py", f"import swarmrig; print({call}.summary['replicates'])")
    assert subprocess.check_output([sys.executable, script], text=True) == "40\n"


def test_a_replay_confirms_the_record_and_names_a_changed_row():
    folder = run("virtual", network=ROUGH, faults=FAULTS, replicates=2).folder
    rows = rows_of(folder)
    assert replayed(folder) == len(rows)
    rows["answer"][700] ^= 1
    (folder / "turns.arrows").unlink()
    writer = TurnWriter(folder / "turns.arrows", Path("endings"))
    writer.write(rows)
    writer.close()
    with pytest.raises(RunError, match="row 700: answer"):
        replayed(folder)


def test_an_interrupted_run_replays():
    supervisor = Supervisor()
    supervisor.on_progress = lambda text, part: setattr(
        supervisor, "stopping", (part or 0) > 0.6 or supervisor.stopping
    )
    with pytest.raises(Interrupted) as caught:
        settings = {"engine": "virtual", "replicates": 2, "network": ROUGH, **ENDLESS}
        run_supervised(settings, {}, supervisor, workers=1, report=False)
    result = caught.value.result
    assert (result.summary["replicates"], result.summary["complete"]) == (1, False)
    assert replayed(result.folder) == len(rows_of(result.folder))


@pytest.mark.long
def test_a_killed_run_replays_as_far_as_it_was_recorded():
    folder = run("virtual", topology={"n": 2000}, **ENDLESS).folder
    turns = folder / "turns.arrows"
    turns.write_bytes(turns.read_bytes()[:-1000])
    (folder / "replicates.jsonl").write_text("")
    assert replayed(folder) == len(rows_of(folder)) > 30_000


def test_a_turn_takes_one_latency_for_each_message():
    turns = turns_of(run("virtual", network={"latency_ms": 5}, rate=2, horizon=10, **ENDLESS))
    messages = 2 * (turns["asked"] >= 0) + 2 * (turns["arm"] > 0)
    assert turns["latency"] == pytest.approx(0.005 * messages, abs=1e-6)


def test_jitter_spreads_the_latency():
    turns = turns_of(run("virtual", network={"jitter_ms": 10}, start={"counts": [0, 100, 100]}))
    assert turns["latency"].mean() == pytest.approx(0.020, rel=0.03)
    assert turns["latency"].std() == pytest.approx(0.010 / np.sqrt(3), rel=0.1)


def test_loss_times_turns_out_at_its_rate_and_the_record_stays_whole():
    start = {"counts": [0, 100, 100]}
    summary = run("virtual", network={"loss": 0.1}, start=start, **ENDLESS).summary
    share = summary["timeouts"] / (summary["turns"] + summary["timeouts"])
    assert share == pytest.approx(1 - 0.9**4, abs=0.025)  # four standard errors
    assert summary["log_gaps"] == 0


def test_losses_in_bursts_come_in_runs():
    def repeat_chance(network):
        rows = rows_of(run("virtual", network=network, **ENDLESS).folder)
        rows = np.sort(rows[rows["event"] <= TIMEOUT], order=["robot", "number"])
        is_lost = rows["event"] == TIMEOUT
        return is_lost[1:][is_lost[:-1]].mean() / is_lost.mean()

    assert repeat_chance({"burst_loss": 0.05, "burst_ms": 5000}) > 2 > repeat_chance({"loss": 0.03})


def test_duplicates_are_counted_and_change_nothing():
    clean, doubled = (run("virtual", network={"duplicate": d}) for d in (0, 0.5))
    assert doubled.summary["dropped"]["repeated"] > 1000
    assert doubled.summary["shares"] == clean.summary["shares"]


def test_drifting_clocks_wake_at_their_own_rates():
    result = run("virtual", network={"clock_drift": 0.5}, clock="periodic", horizon=100, **ENDLESS)
    wakes = np.bincount(turns_of(result)["robot"])
    assert 49 <= wakes.min() < 60 and 140 < wakes.max() <= 151


def test_a_crashed_robot_is_silent_and_returns_undecided():
    faults = [{"at": 10, "crash": [3]}, {"at": 20, "reboot": [3]}]
    result = run("virtual", faults=faults, start={"counts": [0, 200, 0]})
    rows = rows_of(result.folder)
    own = rows[rows["robot"] == 3]
    assert not ((own["time"] > 10) & (own["time"] < 20)).any()
    assert own[own["event"] == START][["life", "opinion"]].tolist() == [(0, 1), (1, 0)]
    assert result.summary["reboots"] == 1 and result.summary["timeouts"] > 0


def test_a_robot_that_never_returns_is_named_and_the_run_ends():
    summary = run("virtual", faults=[{"at": 1, "crash": [3]}]).summary
    assert summary["complete"] and "no last report: 1" in summary["notes"][0]


def test_no_gossip_crosses_a_partition_until_it_heals():
    faults = [{"at": 0, "partition": list(range(100))}, {"at": 10, "heal": True}]
    turns = turns_of(run("virtual", faults=faults, **ENDLESS))
    crossing = turns[(turns["asked"] >= 0) & ((turns["asked"] < 100) != (turns["robot"] < 100))]
    assert 10 <= crossing["time"].min() < 10.2


def test_a_rule_that_fails_ends_the_run_with_its_error():
    source = "def start(me, p):\n me.n = 3\nasync def tick(me, p, world):\n me.n -= 1\n 1 / me.n"
    with pytest.raises(RunError, match=r"robot \d+ failed in its rule or body: ZeroDivisionError"):
        run("virtual", rule={"file": write("rule.py", source)})


def test_reports_lost_for_good_are_gaps_and_the_last_word_still_counts():
    result = run("virtual", network={"loss": 0.6}, topology={"n": 30}, horizon=300, **ENDLESS)
    assert result.summary["log_gaps"] > 0
    assert (rows_of(result.folder)["event"] == END).sum() == 30


def test_wakes_after_the_horizon_are_not_counted():
    summary = run("virtual", network={"loss": 0.05, "timeout_ms": 1e5}, **ENDLESS).summary
    wakes = summary["turns"] + summary["missed"] + summary["timeouts"]
    assert wakes == pytest.approx(6000, rel=0.1)


def test_with_no_undecided_state_a_rebooted_robot_takes_its_first_opinion():
    source = "UNDECIDED = False\nasync def tick(me, p, world):\n me.opinion = await world.ask()"
    faults = [{"at": 1, "reboot": [0, 1, 2]}]
    result = run("virtual", rule={"file": write("rule.py", source)}, faults=faults)
    assert result.summary["reboots"] == 3 and 0 not in rows_of(result.folder)["opinion"]
