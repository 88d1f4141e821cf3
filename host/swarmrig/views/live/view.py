"""Answers the page's questions from a run's folder. It writes nothing and executes nothing."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock, Thread

import numpy as np

from swarmrig.analysis.reading import NothingRecorded, Reading, read_run
from swarmrig.engines.descriptor import ENGINES
from swarmrig.errors import SwarmrigError
from swarmrig.model.graph import Graph
from swarmrig.record.ending import Ending, counted_until
from swarmrig.record.folder import MANIFEST, SUMMARY, VERDICT, RunFolder, open_folder
from swarmrig.record.timeline import Timeline
from swarmrig.support.budget import OverBudget
from swarmrig.views.live.band import Curves, can_draw_band, drawn_band, stored_band
from swarmrig.views.live.histories import Answer, RobotHistory, SwarmHistory
from swarmrig.views.live.progress import Progress
from swarmrig.views.live.reader import RecordReader
from swarmrig.views.opinions import COLOURS, UNDECIDED
from swarmrig.views.placing import place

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
        """None until the run has a folder. A bad question raises LookupError or ValueError."""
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
        self._has_turns = ENGINES[folder.manifest.engine].keeps_turns
        count = len(folder.manifest.times)
        self._samples = np.linspace(0, count - 1, min(count, _MOST_SAMPLES)).round().astype(int)
        self._times = np.take(folder.manifest.times, self._samples)
        self._progress = Progress(folder)
        self._endings: dict[int, Ending] = {}
        self._offsets: dict[int, int] = {}  # Where each replicate's first batch begins.
        self._offset_reader = RecordReader(folder)  # It reads the whole record to find them.
        self._drawing: Thread | None = None
        self._drawn: Curves | None = None
        self._swarms = lru_cache(4)(self._new_swarm)
        self._robots = lru_cache(16)(self._new_robot)

    @cached_property
    def setting(self) -> Answer:
        manifest = self._manifest
        ode = manifest.ode and np.take(manifest.ode, self._samples, axis=0).round(5).tolist()
        return {
            "run": self.id,
            "name": self._folder.path.name,
            **manifest.model_dump(include={"rule", "engine", "seed", "replicates", "rate"}),
            **manifest.graph.model_dump(include={"robots", "edges", "complete"}),
            "has_turns": self._has_turns,
            "options": manifest.options,
            "chances": manifest.rewards.chances,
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
            # Endings are read before rows, so a run that is called ended has all of its rows.
            endings = self._folder.endings()
            self._endings = {ending.replicate: ending for ending in endings}
            progress, history = self._progress.of_record(endings), self._history(replicate, first)
        else:
            try:
                reading = read_run(self._folder)
                progress, history = self._progress.of_tally(reading), self._mean_history(reading)
            except NothingRecorded:
                progress, history = self._progress.of_tally(None), None
        ending = self._endings.get(replicate)
        verdict = self._folder.read_json(VERDICT)
        return progress | {
            "history": history,
            "behind": self._offset_reader.is_behind or bool(history and history["behind"]),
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
        graph, neighbours = self._graph, []
        if not graph.complete:
            neighbours = graph.targets[graph.offsets[robot] : graph.offsets[robot + 1]].tolist()
        return self._robots(replicate, robot).until(time, self._new_timeline(replicate)) | {
            "degree": int(graph.degrees[robot]),
            "neighbours": neighbours[:_MOST_NEIGHBOURS],
        }

    @cached_property
    def _graph(self) -> Graph:
        return self._folder.graph()

    def _drawable_graph(self) -> Answer | None:
        if not self._has_turns or self._manifest.graph.robots > _MOST_ROBOTS:
            return None
        graph, edges = self._graph, []
        if not graph.complete and graph.edges <= _MOST_EDGES:
            edges = graph.pairs().tolist()
        return {"places": place(graph).round(4).tolist(), "edges": edges, "names": graph.names}

    def _history(self, replicate: int, first: int) -> Answer | None:
        for rows in self._offset_reader.new_rows():
            for number in np.unique(rows["replicate"]).tolist():
                self._offsets.setdefault(number, self._offset_reader.offset)
        if replicate not in self._offsets:
            return None
        # An early end changes what counts, so such a replicate is read again once that is known.
        end = counted_until(self._endings.get(replicate), self._manifest.times[-1])
        return self._swarms(replicate, end).since(first)

    def _mean_history(self, reading: Reading) -> Answer:
        """The kernel keeps only sums over replicates."""
        shares = reading.tally.mean_shares()
        known, _ = reading.tally.known_samples(self._manifest)
        samples = self._samples[self._samples < known]
        now = self._times[len(samples) - 1]
        return {"shares": shares[samples].round(5).tolist(), "now": now, "behind": False}

    def _draw_band(self) -> None:
        with suppress(SwarmrigError, OverBudget):  # the page then shows no band
            self._drawn = drawn_band(self._folder)

    def _new_swarm(self, replicate: int, end: float) -> SwarmHistory:
        """`end` serves only as part of the cache's key."""
        return SwarmHistory(self._new_reader(replicate), self._new_timeline(replicate))

    def _new_robot(self, replicate: int, robot: int) -> RobotHistory:
        return RobotHistory(self._new_reader(replicate), robot)

    def _new_reader(self, replicate: int) -> RecordReader:
        return RecordReader(self._folder, self._offsets[replicate], replicate)

    def _new_timeline(self, replicate: int) -> Timeline:
        return Timeline(self._manifest, self._graph, self._endings.get(replicate), self._times)
