"""Answers the page's questions from a run's folder. It writes nothing and executes nothing."""

import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock, Thread
from typing import Any

import numpy as np

from swarmrig.analysis.reading import NothingRecorded, read_run
from swarmrig.errors import SwarmrigError
from swarmrig.record.folder import MANIFEST, SUMMARY, TALLY, TURNS, VERDICT, RunFolder, open_folder
from swarmrig.report.opinions import COLOURS, UNDECIDED
from swarmrig.topology import Graph
from swarmrig.topology.placing import place
from swarmrig.watch.expecting import Curves, can_draw_band, drawn_band, stored_band
from swarmrig.watch.histories import RobotHistory, SwarmHistory
from swarmrig.watch.tailing import Tail

Answer = dict[str, Any]

_MOST_ROBOTS = 20_000
_MOST_EDGES = 30_000
_MOST_SAMPLES = 500
_MOST_NEIGHBOURS = 200


class View:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._run: _Run | None = None
        self._lock = Lock()

    def answer(self, question: str, query: Mapping[str, str]) -> Answer | None:
        """None until the run has made its folder. LookupError or ValueError for a bad question."""
        with self._lock:
            if self._run is None and not (self._path / MANIFEST).exists():
                return None
            run = self._run = self._run or _Run(open_folder(self._path))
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


class _Run:
    def __init__(self, folder: RunFolder) -> None:
        self._folder, self._manifest = folder, folder.manifest
        self._has_turns = folder.manifest.experiment.engine != "kernel"
        count = len(folder.manifest.times)
        self._samples = np.linspace(0, count - 1, min(count, _MOST_SAMPLES)).round().astype(int)
        self._times = np.take(folder.manifest.times, self._samples)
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
            "name": self._folder.path.name,
            "rule": manifest.rule,
            **experiment.model_dump(include={"engine", "seed", "replicates", "rate"}),
            **manifest.graph.model_dump(include={"robots", "edges", "complete"}),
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
        # Looked at first: if the run had finished by now, the reading below is the whole of it.
        is_finished = (self._folder / SUMMARY).exists()
        for rows in self._scout.more():
            for number in np.unique(rows["replicate"]).tolist():
                self._offsets.setdefault(number, self._scout.offset)
        if not self._has_turns:
            history = self._mean_history()
        elif replicate in self._offsets:
            history = self._swarms(replicate).since(first)
        else:
            history = None
        ending = next((e for e in self._folder.endings() if e.replicate == replicate), None)
        verdict = self._folder.read_json(VERDICT)
        files = [
            path for name in (MANIFEST, TURNS, TALLY) if (path := self._folder / name).exists()
        ]
        return {
            "history": history,
            "behind": self._scout.is_behind or bool(history and history["behind"]),
            "recorded": max(self._offsets, default=-1) + 1,
            "finished": is_finished,
            "quiet_seconds": time.time() - max((p.stat().st_mtime for p in files), default=0),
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
        if time >= self._folder.manifest.times[-1]:  # as in the swarm's health
            time = np.inf
        return self._robots(replicate, robot).until(time) | {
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

    def _mean_history(self) -> Answer | None:
        """The kernel keeps only sums over replicates."""
        try:
            shares = read_run(self._folder).tally.mean_shares()
        except NothingRecorded:
            return None
        samples = self._samples[self._samples < len(shares)]
        now = self._times[len(samples) - 1]
        return {"shares": shares[samples].round(5).tolist(), "now": now, "behind": False}

    def _draw_band(self) -> None:
        with suppress(SwarmrigError):  # the page does without
            self._drawn = drawn_band(self._folder)

    def _new_swarm(self, replicate: int) -> SwarmHistory:
        robots, options = self._manifest.graph.robots, self._manifest.options
        return SwarmHistory(self._tail(replicate), self._times, robots, options)

    def _new_robot(self, replicate: int, robot: int) -> RobotHistory:
        return RobotHistory(self._tail(replicate), robot)

    def _tail(self, replicate: int) -> Tail:
        return Tail(self._folder, self._offsets[replicate], replicate)
