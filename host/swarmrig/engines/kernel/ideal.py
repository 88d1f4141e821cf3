"""Replicates of the ideal model, on threads, in chunks that do not depend on how many."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

from swarmrig.engines.kernel.compiling import blaming_compiled, simulator
from swarmrig.engines.kernel.preparing import make_model, make_work, sample_work
from swarmrig.engines.kernel.records import Model, Work
from swarmrig.experiment.plan import Plan
from swarmrig.record.tally import Series
from swarmrig.support import seeds
from swarmrig.support.arrays import Floats

Digest = TypeVar("Digest")

_CHUNK_WAKES = 4_000_000
_LEAST_CHUNKS = 8
_USUAL_WAKES = 50
_CHUNK_VALUES = 400_000


class Ideal:
    """`purpose` names the random streams, so that a verdict never reuses those of the run.

    Making one compiles the rule, or loads it from the cache.
    """

    def __init__(self, plan: Plan, times: Floats, purpose: str) -> None:
        self._plan, self._purpose = plan, purpose
        self._model = make_model(plan, times)
        self._cancelled = np.zeros(1, bool)
        self._finished = 0
        self._running: dict[int, tuple[Work, Floats]] = {}  # with the phases of periodic clocks
        with blaming_compiled(plan.rule):
            self._simulate = simulator(plan.rule, self._model, sample_work(plan, self._model))

    def cancel(self) -> None:
        self._cancelled[0] = True

    @property
    def progress(self) -> float:
        """In replicates."""
        running = [work.progress for work, _ in list(self._running.values())]
        samples = len(self._model.times)
        return self._finished + sum(float(done + taken / samples) for done, taken in running)

    def so_far(self) -> Series | None:
        """What the first chunk has reached, while it runs."""
        running = self._running.get(0)
        if running is None or not running[0].progress.any():
            return None
        return self._series(*running, np.random.default_rng(0))

    def replicates(
        self,
        count: int,
        workers: int,
        digest: Callable[[Series], Digest],
        on_wait: Callable[[], None] = lambda: None,
    ) -> Iterator[Digest]:
        """`digest` runs on the worker. After `cancel`, the last series may be cut short."""
        model = self._model
        values = max(len(model.times) * (model.options + 2), model.robots)
        # A generous horizon says little about the work, where replicates stop at consensus.
        wakes = model.robots * min(
            model.times[-1], _USUAL_WAKES if model.stops_on.any() else np.inf
        )
        size = max(1, int(min(_CHUNK_WAKES / wakes, _CHUNK_VALUES / values, count / _LEAST_CHUNKS)))
        firsts = deque(range(0, count, size))
        pending: deque[Future[Digest]] = deque()

        def work_on(first: int) -> Digest:
            return digest(self._chunk(first, min(size, count - first)))

        with ThreadPoolExecutor(workers) as pool:
            try:
                while pending or (firsts and not self._cancelled[0]):
                    while firsts and len(pending) < 4 * workers and not self._cancelled[0]:
                        pending.append(pool.submit(work_on, firsts.popleft()))
                    if wait([pending[0]], 0.1).done:
                        yield pending.popleft().result()
                    on_wait()
            except BaseException:
                self.cancel()
                raise

    def _chunk(self, first: int, count: int) -> Series:
        return self._play(self._plan, self._model, first, count)

    def _play(self, plan: Plan, model: Model, first: int, count: int) -> Series:
        rng = seeds.generator(plan.seed, self._purpose, first)
        is_periodic = plan.experiment.clock == "periodic" and plan.is_uniform
        phases = rng.random((count * is_periodic, model.robots))
        starts = plan.starts(count, first, purpose=f"{self._purpose} start")
        work = make_work(plan, model, starts, count, phases, rng)._replace(
            cancelled=self._cancelled
        )
        self._running[first] = work, phases
        with blaming_compiled(plan.rule):
            self._simulate(model, work, rng)
        self._finished += int(work.progress[0])
        del self._running[first]
        return self._series(work, phases, rng)

    def _series(self, work: Work, phases: Floats, rng: np.random.Generator) -> Series:
        plan, model = self._plan, self._model
        done, taken = work.progress.tolist()
        # Whole replicates if there are any, and otherwise as much as there is of the first
        kept, samples = (done, len(model.times)) if done else (1, max(taken, 1))
        counts, states = work.counts[:kept, :samples], work.states[:kept]
        start, length, rank, wakes, winners = (
            work.consensus[name][:kept].copy()
            for name in ("start", "length", "rank", "wakes", "option")
        )
        if not plan.at_consensus.counts_first:
            winners = counts[:, -1].argmax(axis=1) * (counts[:, -1].max(axis=1) == model.robots)
        if len(phases):
            rounds, place = np.divmod(rank - 1, model.robots)
            times = np.where(rank > 0, rounds + phases[np.arange(kept), place], 0)
        else:
            times = start + length * rng.beta(np.maximum(rank, 1), np.maximum(wakes - rank, 0) + 1)
        return Series(
            counts,
            work.regret[:kept, :samples],
            winners.astype(np.uint8),
            np.where(winners > 0, times / model.rate, np.nan),
            int(states["turns"].sum() + rng.poisson(states["idle_wakes"].sum())),
            # Skipped wakes would have asked too, and are not counted.
            -1 if model.can_skip else int(states["asks"].sum()),
            states["turns"].copy(),
        )
