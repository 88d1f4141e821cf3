"""Turns a plan into the records that the compiled code takes."""

from functools import lru_cache

import numpy as np

from swarmrig.engines.kernel import batches, records
from swarmrig.engines.kernel.compiling import memory_records, parameter_record, wait_word
from swarmrig.engines.kernel.records import Batch, Clocks, Frontier, Liars, Model, Work
from swarmrig.experiment.plan import Plan
from swarmrig.model.rules.rule import Rule
from swarmrig.support.arrays import Floats, Opinions


def make_model(plan: Plan, times: Floats) -> Model:
    """The ideal model: arms pay what is declared, and there is no network."""
    experiment, graph, absorption = plan.experiment, plan.graph, plan.absorption
    least, most = int(graph.degrees.min()), int(graph.degrees.max())
    is_periodic = experiment.clock == "periodic"
    has_frontier = not graph.complete and not graph.directed and not is_periodic
    is_liar = np.zeros(graph.robots + 1 if plan.roles.liars else 0, bool)
    is_liar[plan.roles.liars] = True
    lies = np.array(plan.roles.possible_lies, np.uint8)
    speeds = np.zeros(0) if plan.is_uniform else plan.speeds
    return Model(
        robots=graph.robots,
        options=plan.options,
        rate=experiment.rate,
        contacts=plan.contacts,
        payouts=plan.rewards.payouts(),
        liars=Liars(is_liar, lies, len(lies)),
        clocks=Clocks(speeds, is_periodic, wait_word(plan.rule)),
        common_degree=least if least == most else 0,
        can_skip=has_frontier and plan.is_uniform and bool(absorption.is_absorbing.any()),
        is_absorbing=absorption.is_absorbing.ravel(),
        idle_regret=np.nan_to_num(absorption.regret.ravel()),
        stops_on=plan.stops_on,
        replaces_earlier=np.array(plan.at_consensus.replaces_earlier),
        times=times * experiment.rate,
    )


def make_work(
    plan: Plan, model: Model, starts: Opinions, count: int, phases: Floats, rng: np.random.Generator
) -> Work:
    """`phases` are those of periodic clocks, by replicate and robot. They are sorted in place."""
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
        states=np.zeros(count, records.STATE),
        opinions=np.zeros(model.robots + 1, np.uint8),
        memory=np.zeros((model.robots if plan.rule.traits.fields else 1, first_memory.shape[1])),
        holders=np.zeros(model.options + 1, np.int64),
        batch=Batch(
            *np.zeros((2, batches.SIZE), np.uint32), *np.zeros((2, batches.SIZE), np.uint8)
        ),
        frontier=Frontier(*np.zeros((3, model.robots * model.can_skip), np.int32)),
        dues=np.full(len(model.clocks.speeds) + 1, np.inf),
        sleepers=np.zeros(len(model.clocks.speeds), np.int32),
        counts=np.zeros((count, len(model.times), model.options + 1), np.int32),
        regret=np.zeros((count, len(model.times))),
        consensus=np.zeros(count, records.CONSENSUS),
        progress=np.zeros(2, np.int64),
        cancelled=np.zeros(1, bool),
    )


def sample_work(plan: Plan, model: Model) -> Work:
    """For one replicate. It has the types that a run's will have, which the compiler needs."""
    return make_work(plan, model, plan.starts(1), 1, np.zeros((0, 0)), np.random.default_rng(0))


@lru_cache(8)
def _rule_words(rule: Rule) -> tuple[Floats, Floats]:
    """Its parameters, and its first memory by opinion."""
    records = parameter_record(rule), memory_records(rule)
    parameters, first_memory = (each.view(float).reshape(len(each), -1) for each in records)
    return parameters, first_memory
