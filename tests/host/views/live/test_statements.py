"""What the live view says of a run is true, however the run ended. In Chromium."""

import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

import swarmrig
from support.running import ENDLESS, SWARMRIG, run, wait_until, write
from swarmrig.api import Interrupted
from swarmrig.cli import main
from swarmrig.record.turns import read_batches

# Robots that miss the signal to stop go on missing wakes, which are no part of the run.
OVERLOADED = {"topology": {"n": 30}, "network": {"latency_ms": 400, "loss": 0.4}, **ENDLESS}


def interrupted(engine, past, **settings):
    """With Ctrl-C once the run's progress is past this fraction."""
    pressed = []

    def press(_, fraction):
        if (fraction or 0) > past and not pressed:
            pressed.append(True)
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(Interrupted) as caught:
        run(engine, progress=press, **settings)
    return caught.value.result


def expect_health_of(page, summary):
    names = ("turns", "timeouts", "missed", "log_gaps", "reboots")
    shown = page.locator("#health div").filter(has_not_text="latency").locator("dd")
    counts = [f"{summary[name]:,}" for name in names]
    expect(shown).to_have_text([counts[0], *(c if c == "0" else f"⚠ {c}" for c in counts[1:])])


@pytest.mark.long
def test_health_is_the_summarys_and_its_robots_add_up_to_it(page, serve):
    result = run("virtual", **OVERLOADED | {"topology": {"n": 5}}, horizon=10)
    assert result.turns()["missed"].sum() > result.summary["missed"] > 0
    server = serve(result.folder)
    page.goto(server.url)
    expect_health_of(page, result.summary)
    robots = [
        page.request.get(f"{server.url}robot?replicate=0&robot={n}&time=10") for n in range(5)
    ]
    for name in ("missed", "timeouts"):
        assert sum(robot.json()["health"][name] for robot in robots) == result.summary[name]


@pytest.mark.long
def test_an_interrupted_run_says_so_and_stops_where_its_summary_does(page, serve):
    result = interrupted("virtual", 0.001, **OVERLOADED, horizon=10_000)
    page.goto(serve(result.folder).url)
    expect(page.locator("#status")).to_have_text("Interrupted")
    expect_health_of(page, result.summary)
    end = result.stored.endings()[0].time
    expect(page.locator("#clock")).to_have_text(f"t = {end:.2f}")


@pytest.mark.long
def test_a_kernel_run_that_was_interrupted_says_how_far_it_got(page, serve):
    result = interrupted("kernel", 0, **ENDLESS, replicates=100_000, horizon=300)
    page.goto(serve(result.folder).url)
    expect(page.locator("#status")).to_contain_text("Unfinished: stopped after")
    expect(page.locator("#status")).to_contain_text("of 100,000 replicates")


@pytest.mark.long
def test_a_report_finishes_neither_a_running_run_nor_a_killed_one(page, serve):
    write("mine.py", "async def tick(me, p, world):\n    me.opinion = 1 + world.below(2)")
    command = "run --engine virtual --set rule.file=mine.py --set horizon=1e5 --out out"
    turns = Path("out/turns.arrows")
    with subprocess.Popen([*SWARMRIG, *command.split()]) as process:
        try:
            wait_until(lambda: len(list(read_batches(turns))) > 1)
        finally:
            process.kill()
    record, (_, first_end) = turns.read_bytes(), next(read_batches(turns))
    turns.write_bytes(record[:first_end])
    assert main(["report", "out"]) == 0
    page.goto(serve("out").url)
    expect(page.locator("#status")).to_have_text("Unfinished: stopped")
    turns.write_bytes(record)  # as if it were still going
    expect(page.locator("#live")).to_be_visible()
    assert main(["report", "out"]) == 0
    expect(page.locator("#status")).to_have_text("Unfinished: stopped")
    expect_health_of(page, swarmrig.load("out").summary)


@pytest.mark.long
def test_a_folder_that_is_used_again_shows_only_its_new_run(page, serve):
    run("virtual", **ENDLESS, topology={"n": 20}, out="out")
    page.goto(serve("out").url)
    expect(page.locator("#status")).to_have_text("Finished")
    second = run("virtual", **ENDLESS, topology={"n": 10}, horizon=200, seed=2)
    shutil.rmtree("out")
    second.folder.rename("out")
    expect(page.locator("#title")).to_have_text("best-option, 10 robots")
    expect_health_of(page, second.summary)
    shutil.rmtree("out")
    expect(page.locator("#status")).to_contain_text("Waiting")


@pytest.mark.long
@pytest.mark.parametrize("engine", ["kernel", "virtual"])
def test_the_view_ends_where_a_stop_left_the_shares_unknown(page, serve, engine):
    summary = run(engine, rule={"name": "ucb"}, topology={"n": 4}, stop_at_consensus=True).summary
    pairs = zip(summary["times"], summary["shares"], strict=True)
    first_unknown = next(time for time, shares in pairs if shares[0] is None)
    page.goto(serve(summary["folder"]).url)
    expect(page.locator("#status")).to_have_text("Finished")
    expect(page.locator("#legend b").first).to_be_visible()
    assert float(page.get_attribute("#time", "max")) < first_unknown
