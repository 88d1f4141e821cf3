"""Answers the page's questions from a run's folder. It writes nothing and executes nothing."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock, Thread
from typing import Any

import numpy as np

from swarmrig.analysis.reading import NothingRecorded, Reading, read_run
from swarmrig.engines.descriptor import ENGINES
from swarmrig.errors import SwarmrigError
from swarmrig.model.graph import Graph
from swarmrig.record.ending import Ending, counted_until
from swarmrig.record.folder import MANIFEST, SUMMARY, VERDICT, RunFolder, open_folder
from swarmrig.support.budget import OverBudget
from swarmrig.views.live.expecting import Curves, can_draw_band, drawn_band, stored_band
from swarmrig.views.live.histories import HealthCounter, RobotHistory, SwarmHistory
from swarmrig.views.live.progress import Progress
from swarmrig.views.live.tailing import Tail
from swarmrig.views.opinions import COLOURS, UNDECIDED
from swarmrig.views.placing import place

Answer = dict[str, Any]

_MOST_ROBOTS = 20_000
_MOST_EDGES = 30_000
_MOST_SAMPLES = 500
_MOST_NEIGHBOURS = 200


class RunReplaced(Exception):
    """The page asks about a run that its folder no longer holds."""


class View:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._run: _Run | None = None
        self._stamp: tuple[int, int] | None = None
        self._lock = Lock()

    def answer(self, question: str, query: Mapping[str, str]) -> Answer | None:
        """None until the run has made its folder. LookupError or ValueError for a bad question."""
        with self._lock:
            run = self._current_run()
            if "run" in query and (run is None or run.id != query["run"]):
                raise RunReplaced
            if run is None:
                return None
            match question:
                case "setting":
                    return run.setting
                case "band":
                    return run.band()
                case "news":
                    return run.news(int(query["replicate"]), int(query["first"]))
                case "robot":
                    where = int(query["replicate"]), int(query["robot"]), float(query["time"])
                    return run.robot(*where)
            raise LookupError(question)

    def _current_run(self) -> "_Run | None":
        """A folder may be removed and used again, and nothing read from the old run then holds."""
        try:
            file = (self._path / MANIFEST).stat()
        except OSError:
            return None
        if (stamp := (file.st_ino, file.st_mtime_ns)) != self._stamp:
            self._run, self._stamp = _Run(open_folder(self._path)), stamp
        return self._run


class _Run:
    def __init__(self, folder: RunFolder) -> None:
        self._folder, self._manifest = folder, folder.manifest
        self.id = folder.manifest.started.isoformat()
        self._has_turns = ENGINES[folder.manifest.experiment.engine].keeps_turns
        count = len(folder.manifest.times)
        self._samples = np.linspace(0, count - 1, min(count, _MOST_SAMPLES)).round().astype(int)
        self._times = np.take(folder.manifest.times, self._samples)
        self._progress = Progress(folder)
        self._endings: dict[int, Ending] = {}
        self._scout = Tail(folder)
        self._offsets: dict[int, int] = {}  # where each replicate's first batch begins
        self._drawing: Thread | None = None
        self._drawn: Curves | None = None
        self._swarms = lru_cache(4)(self._new_swarm)
        self._robots = lru_cache(16)(self._new_robot)

    @cached_property
    def setting(self) -> Answer:
        manifest, experiment = self._manifest, self._manifest.experiment
        ode = manifest.ode and np.take(manifest.ode, self._samples, axis=0).round(5).tolist()
        return {
            "run": self.id,
            "name": self._folder.path.name,
            "rule": manifest.rule,
            **experiment.model_dump(include={"engine", "seed", "replicates", "rate"}),
            **manifest.graph.model_dump(include={"robots", "edges", "complete"}),
            "has_turns": self._has_turns,
            "options": manifest.options,
            "chances": experiment.arms.p,
            "colours": [UNDECIDED, *COLOURS],
            "times": self._times.tolist(),
            "ode": ode,
            "why_no_ode": manifest.why_no_ode,
            "graph": self._drawable_graph(),
        }

    def band(self) -> Answer:
        band = self._drawn or stored_band(self._folder)
        if band is None and self._drawing is None and can_draw_band(self._folder):
            self._drawing = Thread(target=self._draw_band, daemon=True)
            self._drawing.start()
        is_drawing = self._drawing is not None and self._drawing.is_alive()
        may_come = is_drawing or not (self._folder / SUMMARY).exists()
        return {"band": band or self._drawn, "may_come": may_come}

    def news(self, replicate: int, first: int) -> Answer:
        if self._has_turns:
            # Looked at first: if the run had ended by now, the history is the whole of it.
            endings = self._folder.endings()
            self._endings = {ending.replicate: ending for ending in endings}
            progress, history = self._progress.of_record(endings), self._history(replicate, first)
        else:
            reading = self._kernel_reading()
            progress = self._progress.of_tally(reading)
            history = self._mean_history(reading) if reading else None
        ending = self._endings.get(replicate)
        verdict = self._folder.read_json(VERDICT)
        return progress | {
            "history": history,
            "behind": self._scout.is_behind or bool(history and history["behind"]),
            "recorded": max(self._offsets, default=-1) + 1,
            "ending": ending and ending.model_dump(),
            "verdict": verdict.get("sentence") if isinstance(verdict, dict) else None,
            "boards": [
                {"id": board.id, "robot": self._graph.index(board.robot), "boots": board.boots}
                for board in self._folder.boards()
            ],
        }

    def robot(self, replicate: int, robot: int, time: float) -> Answer:
        if robot not in range(self._manifest.graph.robots):
            raise LookupError(robot)
        graph = self._graph
        neighbours = graph.targets[:0]
        if not graph.complete:
            neighbours = graph.targets[graph.offsets[robot] : graph.offsets[robot + 1]]
        end = self._end(replicate)
        if time >= end:  # as in the swarm's health
            time = np.inf
        counter = HealthCounter(self._manifest, graph, end)
        return self._robots(replicate, robot).until(time, counter) | {
            "degree": int(graph.degrees[robot]),
            "neighbours": neighbours[:_MOST_NEIGHBOURS].tolist(),
        }

    @cached_property
    def _graph(self) -> Graph:
        return self._folder.graph()

    def _drawable_graph(self) -> Answer | None:
        if not self._has_turns or self._manifest.graph.robots > _MOST_ROBOTS:
            return None
        graph, edges = self._graph, []
        if not graph.complete and graph.edges <= _MOST_EDGES:
            sources = np.repeat(np.arange(graph.robots), graph.degrees)
            pairs = np.column_stack([sources, graph.targets])
            edges = pairs[graph.directed | (sources < graph.targets)].tolist()
        return {"places": place(graph).round(4).tolist(), "edges": edges, "names": graph.names}

    def _end(self, replicate: int) -> float:
        return counted_until(self._endings.get(replicate), self._manifest.times[-1])

    def _history(self, replicate: int, first: int) -> Answer | None:
        for rows in self._scout.more():
            for number in np.unique(rows["replicate"]).tolist():
                self._offsets.setdefault(number, self._scout.offset)
        if replicate not in self._offsets:
            return None
        # An early end changes what counts, so such a replicate is read again once that is known.
        return self._swarms(replicate, self._end(replicate)).since(first)

    def _kernel_reading(self) -> Reading | None:
        try:
            return read_run(self._folder)
        except NothingRecorded:
            return None

    def _mean_history(self, reading: Reading) -> Answer:
        """The kernel keeps only sums over replicates."""
        shares = reading.tally.mean_shares()
        known, _ = reading.tally.known_samples(self._manifest)
        samples = self._samples[self._samples < known]
        now = self._times[len(samples) - 1]
        return {"shares": shares[samples].round(5).tolist(), "now": now, "behind": False}

    def _draw_band(self) -> None:
        with suppress(SwarmrigError, OverBudget):  # the page does without
            self._drawn = drawn_band(self._folder)

    def _new_swarm(self, replicate: int, end: float) -> SwarmHistory:
        return SwarmHistory(self._tail(replicate), self._times, self._manifest, self._graph, end)

    def _new_robot(self, replicate: int, robot: int) -> RobotHistory:
        return RobotHistory(self._tail(replicate), robot)

    def _tail(self, replicate: int) -> Tail:
        return Tail(self._folder, self._offsets[replicate], replicate)
