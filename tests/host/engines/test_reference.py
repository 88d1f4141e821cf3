"""The engines against exact values. support/reference.py gives the error rate."""

import numpy as np
import pytest
from scipy.stats import t

from support import reference
from support.reference import BEST_OPTION, CASES, LIMIT, errors
from support.running import ROOT, run, write
from swarmrig.model.contacts import Contacts

pytestmark = pytest.mark.long

REPLICATES = {"kernel": 200_000, "virtual": 2000}
SMALL = BEST_OPTION["five undecided robots"]


def run_case(engine, case, **changes):
    settings = {"horizon": 400, "sample_every": 100, "replicates": REPLICATES[engine]}
    return run(engine, **(settings | case.settings | changes)).summary


@pytest.mark.parametrize("engine, count", [("kernel", 100_000), ("virtual", 400)])
def test_figure_1s_means_and_deviations(engine, count):
    summary = run(engine, replicates=count, horizon=70, sample_every=1).summary
    times, sd = reference.FIGURE_1_TIMES, np.array(reference.FIGURE_1_SD)
    means = np.array(summary["shares"])[times]
    assert (abs(means - reference.FIGURE_1_MEAN) < LIMIT * sd / np.sqrt(count)).all()
    deviations = (
        np.array(summary["shares_margin"])[times] * np.sqrt(count) / t.ppf(0.975, count - 1)
    )
    # The shares' kurtosis is below 7 until t = 10, and below 60 at t = 15.
    kurtosis = np.array([7, 7, 7, 7, 7, 60])[:, None]
    assert (abs(deviations / sd - 1) < LIMIT * np.sqrt((kurtosis - 1) / (4 * count))).all()
    assert max(errors(summary, reference.FIGURE_1)) < LIMIT
    margin = LIMIT * np.sqrt(1.5 / count)
    assert summary["sd_consensus_time"] == pytest.approx(reference.FIGURE_1.sd_time, rel=margin)


@pytest.mark.parametrize("engine", REPLICATES)
@pytest.mark.parametrize("name", CASES)
def test_consensus_chance_and_time(engine, name):
    case = CASES[name]
    is_large = case.settings["topology"].get("n") == 100
    summary = run_case(engine, case, replicates=REPLICATES[engine] // (10 if is_large else 1))
    assert max(errors(summary, case)) < LIMIT
    # These times have a kurtosis below 13, which bounds the error of their deviation.
    margin = LIMIT * np.sqrt(3 / summary["replicates"])
    assert summary["sd_consensus_time"] == pytest.approx(case.sd_time, rel=margin)


def test_the_check_fails_if_decided_robots_explore():
    source = (ROOT / "firmware/swarmrig_robot/rules/best_option.py").read_text()
    rule = {"file": write("bug.py", source.replace("me.opinion == 0 and ", ""))}
    summary = run_case("virtual", SMALL, rule=rule, stop_at_consensus=True)
    assert max(errors(summary, SMALL)) > LIMIT


def test_the_check_fails_if_a_robot_may_ask_itself(monkeypatch):
    monkeypatch.setattr(Contacts, "ranges", lambda contacts, robot: [(0, contacts.robots)])
    assert max(errors(run_case("virtual", SMALL, workers=1), SMALL)) > LIMIT
