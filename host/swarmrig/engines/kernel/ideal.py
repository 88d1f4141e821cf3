"""Replicates of the ideal model, on threads, in chunks that do not depend on how many."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import lru_cache
from typing import TypeVar

import numpy as np

from swarmrig.engines.kernel.batches import new_batch
from swarmrig.engines.kernel.compiling import (
    blaming_compiled,
    memory_records,
    parameter_record,
    simulator,
    wait_word,
)
from swarmrig.engines.kernel.frontier import new_frontier
from swarmrig.engines.kernel.work import Work
from swarmrig.engines.kernel.world import STATE, Model, Unevenness
from swarmrig.experiment.plan import Plan
from swarmrig.model.rules.rule import Rule
from swarmrig.record.tally import Series
from swarmrig.support import seeds
from swarmrig.support.arrays import Floats, Opinions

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
        self._model = _model(plan, times)
        self._cancelled = np.zeros(1, bool)
        self._finished = 0
        self._running: dict[int, tuple[Work, Floats]] = {}  # with the phases of periodic clocks
        with blaming_compiled(plan.rule):
            self._simulate = simulator(plan.rule, self._model, _blank_work(plan, self._model))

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
        plan, model = self._plan, self._model
        rng = seeds.generator(plan.seed, self._purpose, first)
        is_periodic = plan.experiment.clock == "periodic" and plan.is_uniform
        phases = rng.random((count * is_periodic, model.robots))
        starts = plan.starts(count, first, purpose=f"{self._purpose} start")
        work = _work(plan, model, starts, count, phases, rng)._replace(cancelled=self._cancelled)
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
        start, length, rank, wakes, winners = work.moments[:kept].T.copy()
        if not plan.at_consensus.counts_first:
            winners = counts[:, -1].argmax(axis=1) * (counts[:, -1].max(axis=1) == model.robots)
        if len(phases):
            rounds, place = np.divmod(rank.astype(int) - 1, model.robots)
            times = np.where(rank > 0, rounds + phases[np.arange(kept), place], 0)
        else:
            times = start + length * rng.beta(np.maximum(rank, 1), np.maximum(wakes - rank, 0) + 1)
        return Series(
            counts,
            work.regret[:kept, :samples],
            winners.astype(np.uint8),
            np.where(winners > 0, times / plan.experiment.rate, np.nan),
            int(states["turns"].sum() + rng.poisson(states["idle_wakes"].sum())),
            # Skipped wakes would have asked too, and are not counted.
            -1 if model.can_skip else int(states["asks"].sum()),
            states["turns"].copy(),
        )


def one_replicate(plan: Plan) -> tuple[Model, Work]:
    """Of the same types as a run's. It compiles nothing."""
    model = _model(plan, plan.times)
    return model, _blank_work(plan, model)


def _blank_work(plan: Plan, model: Model) -> Work:
    return _work(plan, model, plan.starts(1), 1, np.zeros((0, 0)), np.random.default_rng(0))


def _work(
    plan: Plan, model: Model, starts: Opinions, count: int, phases: Floats, rng: np.random.Generator
) -> Work:
    """Sorts `phases`, which are those of periodic clocks, by replicate and robot."""
    parameters, first_memory = _rule_words(plan.rule)
    orders = phases.argsort(axis=1)
    phases.sort(axis=1)
    rounds, fractions = np.divmod(model.times, 1)
    schedules = [rounds * model.robots + np.searchsorted(row, fractions) for row in phases]
    return Work(
        parameters=parameters,
        first_memory=first_memory,
        starts=starts,
        seeds=rng.integers(2**64, size=count, dtype=np.uint64),
        orders=orders,
        schedules=np.array(schedules, np.int64).reshape(-1, len(model.times)),
        states=np.zeros(count, STATE),
        opinions=np.zeros(model.robots + 1, np.uint8),
        memory=np.zeros((model.robots if plan.rule.fields else 1, first_memory.shape[1])),
        holders=np.zeros(model.options + 1, np.int64),
        batch=new_batch(),
        frontier=new_frontier(model.robots * model.can_skip),
        dues=np.full(len(model.uneven.speeds) + 1, np.inf),
        sleepers=np.zeros(len(model.uneven.speeds), np.int32),
        counts=np.zeros((count, len(model.times), model.options + 1), np.int32),
        regret=np.zeros((count, len(model.times))),
        moments=np.zeros((count, 5)),
        replaces_earlier=np.array(plan.at_consensus.replaces_earlier),
        progress=np.zeros(2, np.int64),
        cancelled=np.zeros(1, bool),
    )


@lru_cache(8)
def _rule_words(rule: Rule) -> tuple[Floats, Floats]:
    """Its parameters, and its first memory by opinion."""
    records = parameter_record(rule), memory_records(rule)
    parameters, first_memory = (each.view(float).reshape(len(each), -1) for each in records)
    return parameters, first_memory


def _model(plan: Plan, times: Floats) -> Model:
    experiment, graph = plan.experiment, plan.graph
    least, most = int(graph.degrees.min()), int(graph.degrees.max())
    chances = [0, *(experiment.arms.p or [0] * plan.options)]
    has_frontier = not graph.complete and not graph.directed and experiment.clock == "poisson"
    return Model(
        robots=graph.robots,
        options=plan.options,
        complete=graph.complete and graph.robots > 1,
        common_degree=least if least == most else 0,
        offsets=np.zeros(2, np.int32) if graph.complete else graph.offsets,
        targets=graph.targets,
        thresholds=np.array([int(chance * 2**63) for chance in chances], np.uint64),
        gaps=plan.gaps.astype(float),
        can_skip=has_frontier and plan.is_uniform and bool(plan.habits.settled.any()),
        settled=plan.habits.settled.ravel(),
        idle_regret=np.nan_to_num(plan.habits.regret.ravel()),
        stops_on=plan.stops_on,
        times=times * experiment.rate,
        uneven=_unevenness(plan),
    )


def _unevenness(plan: Plan) -> Unevenness:
    arms, graph, cast = plan.experiment.arms, plan.graph, plan.cast
    is_liar = np.zeros((graph.robots + 1) * bool(cast.liars), np.uint8)
    is_liar[cast.liars] = True
    has_settled = arms.estimates == "equilibrium"
    return Unevenness(
        speeds=np.zeros(0) if plan.is_uniform else cast.speeds(graph),
        is_periodic=plan.experiment.clock == "periodic",
        wait_word=wait_word(plan.rule),
        cumulative_weights=np.zeros(0)
        if graph.weights is None
        else np.cumulative_sum(graph.weights, dtype=float, include_initial=True),
        is_liar=is_liar,
        lies=(cast.lies[0], cast.lies[1], cast.lies[2]),
        qualities=np.array([value for values in arms.qualities for value in values], float),
        quality_offsets=np.cumsum([0, *map(len, arms.qualities)]),
        is_in_equilibrium=(np.arange(plan.options + 1) != arms.best) * np.uint8(has_settled),
    )
