"""Verdicts of virtual runs, for the tests and the benchmark of their error rates."""

from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import swarmrig
from swarmrig.analysis.reading import read_run
from swarmrig.analysis.verdict.verdict import judge
from swarmrig.engines.planning import plan_run
from swarmrig.experiment.loading import load_experiment
from swarmrig.experiment.schema import Kind
from swarmrig.record.folder import open_folder

KINDS = get_args(Kind)
HALF_SPEED = {"network": {"clock_speed": 0.5}}
LOSSY = {"network": {"loss": 0.3}}


def verdict_of(experiment):
    """The verdict of `swarmrig run`, without the time that its figure takes."""
    experiment = {"engine": "virtual", "seed": 1, **experiment}
    with TemporaryDirectory() as out:
        swarmrig.run(experiment, out=out, workers=1, report=False)
        folder = open_folder(Path(out))
        plan = plan_run(load_experiment(experiment), folder.graph())
        return judge(plan, folder, read_run(folder))


def on_every_kind(seeds, robots, settings):
    """An experiment for each seed, with each kind of graph in turn."""
    for seed, kind in zip(seeds, cycle(KINDS)):
        yield {"seed": seed, "topology": {"kind": kind, "n": robots}, **settings}
