"""Runs that released versions stored. They must open, whole, for ever: never rewrite these."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import swarmrig
from swarmrig.cli import main
from swarmrig.record.manifest import FORMAT

STORED = sorted((Path(__file__).parent / "stored").glob("format-*/*"))
KEYS = ("robots", "edges", "times", "shares", "consensus", "mean_consensus_time", "regret", "turns")


def test_the_present_format_has_a_run_of_each_engine():
    names = {path.name for path in STORED if path.parent.name == f"format-{FORMAT}"}
    assert names == {"kernel", "mqtt", "virtual"}


def test_the_shape_of_run_json_changes_only_with_the_format():
    stored = next(path for path in STORED if path.parent.name == f"format-{FORMAT}")
    then = json.loads((stored / "run.json").read_text())
    assert swarmrig.load(stored).stored.manifest.model_dump(mode="json") == then


def test_reading_a_run_does_not_depend_on_the_present_keys_of_an_experiment():
    path = Path(shutil.copytree(STORED[0], "run"), "run.json")
    fields = json.loads(path.read_text())
    fields["experiment"]["a_key_that_has_since_gone"] = 1
    path.write_text(json.dumps(fields))
    assert swarmrig.load("run").summary["shares"] == swarmrig.load(STORED[0]).summary["shares"]


@pytest.mark.parametrize("stored", STORED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_stored_run_gives_what_it_gave_then(stored):
    folder = shutil.copytree(stored, "run")
    then, now = json.loads((stored / "summary.json").read_text()), swarmrig.load(folder).summary
    for key in KEYS:
        assert np.array(now[key]) == pytest.approx(np.array(then[key])), key
    assert now["verdict"] == then["verdict"] and now["complete"]
    assert main(["report", folder]) == main(["export", folder]) == 0
