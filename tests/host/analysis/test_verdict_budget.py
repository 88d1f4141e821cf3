"""The band is optional analysis, so it keeps to the budget and gives way to Ctrl-C."""

import threading

import pytest

from support.running import run
from support.verdicts import HALF_SPEED, verdict_of
from swarmrig.analysis.verdict import verdict as verdicts
from swarmrig.api import Interrupted

LEFT_OUT = "The band is left out"


@pytest.mark.long
@pytest.mark.parametrize(
    "settings",
    [
        {"rule": {"name": "voter"}, "topology": {"n": 10**6}, "horizon": 0.01},
        {"rule": {"name": "thompson"}, "arms": {"p": [0.5] * 255}, "horizon": 50},
        {"rule": {"name": "voter"}, "replicates": 20_000, "horizon": 0.001},
    ],
    ids=["robots", "options", "replicates"],
)
def test_a_kernel_run_with_few_turns_may_still_be_too_large_for_a_band(settings):
    result = run("kernel", **settings, report=True)
    assert result.summary["turns"] < 20_000
    assert LEFT_OUT in result.summary["verdict_sentence"] and not result.verdict.times


def test_without_its_band_a_run_can_be_inconsistent_but_never_consistent(monkeypatch):
    monkeypatch.setattr(verdicts, "STEPS", -1e9)  # which also takes away a long run's allowance
    healthy, slow = verdict_of({}), verdict_of(HALF_SPEED)
    assert healthy.word is None and LEFT_OUT in healthy.sentence
    assert slow.word == "inconsistent" and LEFT_OUT in slow.sentence


@pytest.mark.long
def test_ctrl_c_during_the_band_keeps_the_run_and_leaves_no_worker():
    threads = set(threading.enumerate())

    def interrupt_the_workers(text, fraction):
        if any("ThreadPool" in thread.name for thread in set(threading.enumerate()) - threads):
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as caught:
        run("virtual", topology={"n": 2000}, report=True, progress=interrupt_the_workers)
    assert caught.value.result.summary["complete"] and not caught.value.result.verdict.times
    assert set(threading.enumerate()) <= threads
