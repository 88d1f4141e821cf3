import json

import numpy as np
import pytest
from scipy import stats

from support.running import rows_of, run
from swarmrig.analysis.intervals import fraction_interval, mean_margin
from swarmrig_protocol.messages import TURN


def test_the_summary_follows_from_the_rows():
    result = run("virtual", arms={"p": [0.3, 0.9, 0.5]}, topology={"n": 50}, horizon=100)
    summary, rows = result.summary, rows_of(result.folder)
    for time, shares, regret in zip(
        summary["times"], summary["shares"], summary["regret"], strict=True
    ):
        past = rows[rows["time"] <= time]
        opinions = list(dict(past[["robot", "opinion"]].tolist()).values())
        assert shares == pytest.approx(np.bincount(opinions, minlength=4) / 50)
        assert regret == pytest.approx(np.take([0, 0.6, 0, 0.4], past["arm"]).sum() / 50)
    assert summary["consensus"] == [0, 0, 1, 0] and summary["times"][-1] == 100
    assert summary["mean_consensus_time"] == rows["time"][rows["before"] != rows["opinion"]].max()
    assert summary["turns"] == (rows["event"] == TURN).sum()
    assert summary["ode_distance"] == abs(np.subtract(summary["shares"], summary["ode"])).max()
    assert json.loads((result.folder / "summary.json").read_text()) == summary


def test_no_consensus_has_no_time():
    summary = run("kernel", horizon=1).summary
    assert (summary["consensus"], summary["mean_consensus_time"]) == ([1, 0, 0], None)


def test_intervals_agree_with_scipy():
    values = np.array([1.0, 4, 2, 8])
    margin = mean_margin(np.array([values.sum(), values @ values]), 4)
    assert values.mean() + margin == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval().high
    )
    for hits in (0, 3, 10):
        exact = stats.binomtest(hits, 10).proportion_ci()
        assert fraction_interval(np.array([hits]), 10)[0] == pytest.approx(exact)
