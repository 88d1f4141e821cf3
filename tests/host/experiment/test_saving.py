"""A run's experiment.toml runs again, and takes overrides as the original did."""

import pytest

import swarmrig
from support.running import plan_of, run
from swarmrig.engines.planning import plan_run
from swarmrig.experiment.loading import load_experiment


@pytest.mark.long
def test_a_saved_experiment_does_not_stop_another_rule_at_consensus():
    saved = run("kernel").folder / "experiment.toml"
    again = swarmrig.run(saved, rule={"name": "ucb"}, report=False)
    assert again.summary["regret"] == run("kernel", rule={"name": "ucb"}).summary["regret"]


@pytest.mark.parametrize(
    ("original", "override"),
    [
        ({}, {"rule": {"name": "voter"}}),
        ({}, {"topology": {"n": 50}}),
        ({}, {"arms": {"p": [0.5, 0.6, 0.7]}}),
        ({"rule": {"name": "voter"}}, {"rule": {"name": "best-option"}}),
        ({"rule": {"name": "ucb"}}, {"rule": {"name": "aogb"}}),
        ({"topology": {"kind": "geometric"}}, {"topology": {"n": 40}}),
        ({"topology": {"kind": "torus"}}, {"topology": {"n": 400}}),
        ({"topology": {"kind": "small-world"}}, {"topology": {"kind": "ring"}}),
        ({"topology": {"kind": "geometric", "radius": 0.3}}, {"topology": {"n": 40}}),
    ],
    ids=str,
)
def test_defaults_are_worked_out_again(original, override):
    saved = run("virtual", horizon=0.1, **original).folder / "experiment.toml"
    original = {"engine": "virtual", "seed": 1, "horizon": 0.1} | original
    from_saved, from_original = (plan_run(load_experiment(s, override)) for s in (saved, original))
    assert from_saved.experiment == from_original.experiment
    assert plan_run(load_experiment(saved)).experiment == plan_of(**original).experiment


def test_the_defaults_that_were_used_can_still_be_read():
    text = (run("virtual", horizon=0.1).folder / "experiment.toml").read_text()
    assert "# rule.mu = 0.2\n" in text and "# start.counts = [200, 0, 0]\n" in text
