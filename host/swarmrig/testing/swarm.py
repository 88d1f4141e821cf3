"""What a test gets from the `swarm` fixture."""

from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

import pytest

from swarmrig.api import Result, run
from swarmrig.experiment.loading import Source, load_experiment
from swarmrig.testing.bench import Bench


class Swarm:
    def __init__(self, bench: Bench, folder: Path) -> None:
        self.boards = bench.boards
        self._bench = bench
        self._folders = (folder / f"run-{number}" for number in count(1))
        self._log_starts = {name: len(console.log) for name, console in bench.consoles.items()}

    def run(
        self,
        experiment: Source = None,
        /,
        during: Mapping[float, Callable[[], object]] = {},
        **overrides: Any,
    ) -> Result:
        """As `swarmrig.run`, with board n as robot n.

        `during` maps model times to functions. Each is called once, or else the test fails.
        """
        robots = {"boards": self.boards, "places": [*range(len(self.boards))]}
        settings = load_experiment(load_experiment(experiment, {"robots": robots}), overrides)
        pending = sorted(during)
        for time in pending:
            if not 0 <= time < settings.horizon:
                pytest.fail(
                    f"during: t = {time:g} never comes in a run with horizon {settings.horizon:g}. "
                    "Move one of them."
                )
        if pending and settings.stop_at_consensus is None:
            settings = load_experiment(settings, {"stop_at_consensus": False})

        def progress(text: str, fraction: float | None) -> None:
            replicates_done = round((fraction or 0) * settings.replicates, 9)
            while pending and replicates_done % 1 * settings.horizon > pending[0]:
                during[pending.pop(0)]()

        out, broker = next(self._folders), self._bench.file.broker
        result = run(settings, out=out, broker=broker, progress=progress, report=False)
        if pending:
            remedy = "Raise the horizon or lower the pace."
            if settings.stop_at_consensus:
                remedy = "Remove stop_at_consensus = true, or call it earlier."
            pytest.fail(f"during: the run ended before the call at t = {pending[0]:g}. {remedy}")
        return result

    def restart_broker(self) -> None:
        if self._bench.broker.process is None:
            pytest.skip("the bench did not start this broker, so it cannot restart it")
        self._bench.restart_broker()

    def logs(self) -> dict[str, str]:
        """What each board has printed during this test."""
        consoles = self._bench.consoles
        return {name: consoles[name].log[start:] for name, start in self._log_starts.items()}
