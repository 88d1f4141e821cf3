"""A timeline, fed in pieces of any size, agrees with a replay of the rows one by one."""

import math
import random
from itertools import pairwise

import numpy as np
import pytest

from support.running import ENDLESS, run
from swarmrig.analysis.audit.histories import histories
from swarmrig.record.folder import ENDINGS
from swarmrig.record.rows import END, START
from swarmrig.record.timeline import read_replicates
from swarmrig.views.opinions import opinions_at
from swarmrig_protocol.messages import TIMEOUT, TURN

ROBOTS, HORIZON = 6, 12
# Some robots miss the signal to stop here, so that there are rows past the end.
OVERLOADED = {"topology": {"n": ROBOTS}, "network": {"latency_ms": 400, "loss": 0.4}, **ENDLESS}


def cut_short(folder, time):
    """Makes the last replicate one that was interrupted at this time."""
    *whole, last = folder.endings()
    endings = [*whole, last.model_copy(update={"reason": "interrupted", "time": time})]
    (folder / ENDINGS).write_text("".join(f"{each.model_dump_json()}\n" for each in endings))


def random_run(seed):
    """Its rows, its folder, its faults, and the time up to which each replicate counts."""
    draw = random.Random(seed)
    faults = [
        {"at": draw.uniform(0, 9), draw.choice(["crash", "reboot"]): [draw.randrange(3)]}
        for _ in range(draw.randrange(4))
    ]
    network = {"latency_ms": draw.choice([0, 50, 400]), "loss": draw.choice([0, 0.1, 0.4])}
    settings = OVERLOADED | {"network": network, "horizon": HORIZON, "faults": faults}
    result = run("virtual", **settings, seed=seed, replicates=2, start={"counts": [2, 2, 2]})
    ends = [HORIZON, HORIZON]
    if seed % 3 == 1:
        ends[1] = draw.uniform(1, HORIZON)
        cut_short(result.stored, ends[1])
    if seed % 3 == 2:
        (result.stored / ENDINGS).unlink()
    return result.turns(), result.stored, faults, ends


def timelines(folder, rows, times, keeps):
    """Each with its own rows, which it has had in pieces of random sizes."""
    draw = np.random.default_rng(0)
    for number, (timeline, pieces) in enumerate(read_replicates(folder, times, keeps)):
        own = rows[rows["replicate"] == number]
        assert np.concatenate(list(pieces)).tobytes() == own.tobytes()
        for piece in np.split(own, np.sort(draw.integers(len(own), size=20))):
            timeline.add(piece)
        yield timeline, own


def held_at(rows, time):
    held = [0] * ROBOTS
    for robot, event, when, opinion in rows[["robot", "event", "time", "opinion"]].tolist():
        if when <= time and (time > 0 or event == START):
            held[robot] = opinion
    return held


@pytest.mark.parametrize("seed", range(12))
def test_who_held_what(seed):
    rows, folder, _, ends = random_run(seed)
    # Some of the times fall exactly on rows, and the last is not the horizon.
    times = np.unique([0, *np.random.default_rng(seed).choice(rows["time"], 15)])
    for (timeline, own), end in zip(timelines(folder, rows, times, "opinions"), ends, strict=True):
        held = [held_at(own, min(time, end)) for time in times]
        assert timeline.opinions().tolist() == held
        assert timeline.counts().tolist() == [[now.count(k) for k in range(3)] for now in held]
        assert timeline.final_counts().tolist() == [held_at(own, end).count(k) for k in range(3)]
        assert timeline.duration == pytest.approx(end)
        time_held = np.zeros(3)
        for since, until in pairwise(np.unique(own["time"].clip(max=end))):
            np.add.at(time_held, held_at(own, (since + until) / 2), until - since)
        assert timeline.time_held() == pytest.approx(time_held)


@pytest.mark.parametrize("seed", range(12))
def test_which_wakes_count_and_who_was_out(seed):
    rows, folder, faults, ends = random_run(seed)
    for (timeline, own), end in zip(timelines(folder, rows, None, "spells"), ends, strict=True):
        missed, timeouts, spells = [], [], []
        story = [(fault["at"], "out", *fault.get("crash", fault.get("reboot"))) for fault in faults]
        for row in own:
            time, began, robot = row["time"], row["time"] - row["duration"], row["robot"]
            due = math.inf if time <= end or row["event"] == END else max(math.ceil(end - began), 0)
            missed.append(min(row["missed"], due))
            timeouts.append(row["event"] == TIMEOUT and began <= end)
            if row["event"] == START or row["before"] != row["opinion"]:
                spells.append((time, robot, row["before"], row["opinion"]))
            if row["event"] == START and time > 0:
                story.append((time, "back", robot))
        assert timeline.missed_wakes(own).tolist() == missed
        assert timeline.is_timeout(own).tolist() == timeouts
        assert timeline.spells("time").tolist() == sorted(spells, key=lambda spell: spell[0])
        assert timeline.spells("robot").tolist() == sorted(spells, key=lambda spell: spell[1])
        for time in np.linspace(0.01, HORIZON, 40):
            states = {robot: state for at, state, robot in sorted(story) if at <= time}
            for robot in range(ROBOTS):
                assert timeline.outages.was_out(robot, time, time) == (states.get(robot) == "out")


def test_the_audit_counts_the_summarys_wakes_and_also_those_missed_late():
    result = run("virtual", **OVERLOADED, horizon=10)
    rows, summary = result.turns(), result.summary
    assert rows["missed"].sum() > summary["missed"]
    turns = ((rows["event"] == TURN) & (rows["time"] - rows["duration"] <= 10)).sum()
    [history] = histories(result.stored)
    others = rows["missed"].sum() + summary["timeouts"] + summary["log_gaps"]
    assert history.wakes.sum() == turns + others


def test_pictures_show_no_change_that_came_after_an_interruption():
    result = run("virtual", **OVERLOADED, horizon=30)
    cut_short(result.stored, 2.0)
    rows = result.turns()
    assert opinions_at(result.stored, np.array([30.0])).tolist() == [held_at(rows, 2)]
    assert held_at(rows, 2) != held_at(rows, 30)
