"""The continuous-time chain, stepped exactly. It calls a rule through the loops of `turns`.

The number of wakes in a stretch of time is Poisson, and given that number their times are sorted
uniform draws. So no wake needs a time of its own, except the one that brings consensus.
"""

import math

import numpy as np
from numba import njit

from swarmrig.engines.kernel import batches
from swarmrig.engines.kernel.clocks import draw_wait, sift_down
from swarmrig.engines.kernel.frontier import find_frontier, spread_change, worthwhile_size
from swarmrig.engines.kernel.machine import draw_below, i64, inlined, reference, referent, uniform
from swarmrig.engines.kernel.records import Model, Reference, TakeBatch, TakeOne, Work
from swarmrig.engines.kernel.world import make_world
from swarmrig.support.arrays import Floats

_LEAST_STRETCH = 4096  # wakes

# Set by `compiling`, so that what a model has no use for is not compiled
HAS_OWN_CLOCKS = CAN_SKIP = False


def simulate(
    model: Model, work: Work, take_batch: TakeBatch, take_one: TakeOne, rng: np.random.Generator
) -> None:
    model_at, work_at = reference(model), reference(work)
    # Looking for a frontier can cost a pass over the edges, so it is done only so often.
    look_every = max(2 * model.robots + len(model.contacts.targets) // 4, _LEAST_STRETCH)
    for replicate in range(len(work.seeds)):
        state, next_look = work.states[replicate], 0
        has_stopped = _reset(model_at, work_at, replicate)
        for sample in range(len(model.times)):
            until = model.times[sample]
            while state.time < until and not has_stopped:
                if HAS_OWN_CLOCKS:
                    has_stopped = _wake_by_own_clocks(model_at, work_at, take_one, replicate, until)
                elif CAN_SKIP and (state.active >= 0 or state.turns >= next_look):
                    has_stopped = _wake_frontier(model_at, work_at, take_one, replicate, until)
                    next_look = state.turns + look_every
                else:
                    if len(work.orders):
                        end, wakes = until, work.schedules[replicate, sample] - state.turns
                    else:
                        end = min(until, state.time + look_every / model.robots)
                        wakes = _poisson(rng, (end - state.time) * model.robots)
                    has_stopped = _wake_stretch(
                        model_at, work_at, take_batch, replicate, end, wakes
                    )
                if work.cancelled[0]:
                    return
            for opinion in range(model.options + 1):
                work.counts[replicate, sample, opinion] = work.holders[opinion]
            work.regret[replicate, sample] = state.regret
            work.progress[1] = sample + 1
        work.progress[0], work.progress[1] = replicate + 1, 0


@inlined
def _reset(model_at: Reference[Model], work_at: Reference[Work], replicate: int) -> bool:
    """Returns whether the replicate stops at once, in a consensus."""
    model, work = referent(model_at), referent(work_at)
    state, start = work.states[replicate], work.starts[replicate % len(work.starts)]
    state.counter, state.active = work.seeds[replicate], -1
    for opinion in range(model.options + 1):
        work.holders[opinion] = 0
    for robot in range(model.robots):
        work.opinions[robot] = start[robot]
        work.holders[start[robot]] += 1
        state.opinion_sum += start[robot]
    for robot in range(model.robots if len(work.first_memory) > 1 else 0):
        for word in range(work.memory.shape[1]):
            work.memory[robot, word] = work.first_memory[start[robot], word]
    if start[0] == 0 or work.holders[start[0]] < model.robots:
        return False
    _note_consensus(model, work, replicate, i64(start[0]), 0.0, 0.0, 0, 0)
    return bool(model.stops_on[start[0]])


@inlined
def _wake_stretch(
    model_at: Reference[Model],
    work_at: Reference[Work],
    take_batch: TakeBatch,
    replicate: int,
    until: float,
    wakes: int,
) -> bool:
    """Returns whether the replicate has stopped."""
    model, work = referent(model_at), referent(work_at)
    state, done, has_stopped = work.states[replicate], 0, False
    world = make_world(model, state, work.opinions)
    while done < wakes and not has_stopped and not work.cancelled[0]:
        size = min(batches.SIZE, wakes - done)
        if len(work.orders):
            batches.take_in_order(world, work.orders[replicate], state.turns, work.batch, size)
        else:
            batches.draw_batch(world, model.common_degree, work.batch, size)
        taken, agreed = take_batch(model_at, work_at, replicate, size)
        batches.count_changes(work.batch, taken, work.holders)
        if agreed:
            option = i64(work.batch.after[agreed - 1])
            has_stopped = model.stops_on[option]
            rank = agreed + (state.turns if len(work.orders) else done)
            _note_consensus(
                model, work, replicate, option, state.time, until - state.time, rank, wakes
            )
        state.turns += taken
        done += taken
    state.time = until
    return has_stopped


@inlined
def _wake_frontier(
    model_at: Reference[Model],
    work_at: Reference[Work],
    take_one: TakeOne,
    replicate: int,
    until: float,
) -> bool:
    """Wakes only robots that can change, if they are few. Returns whether it has stopped."""
    model, work = referent(model_at), referent(work_at)
    state, frontier = work.states[replicate], work.frontier
    world = make_world(model, state, work.opinions)
    if state.active < 0:
        find_frontier(model, world, frontier)
    most, has_stopped = 2 * worthwhile_size(model), False
    while state.active >= 0 and not has_stopped and not work.cancelled[0]:
        wait = -math.log(1 - uniform(state)) / state.active if state.active else math.inf
        is_last = wait >= until - state.time
        wait = min(wait, until - state.time)
        state.time = until if is_last else state.time + wait
        state.idle_wakes += wait * (model.robots - state.active)
        state.regret += wait * state.idle_regret * (state.idle_regret > 1e-9)
        if is_last:
            break
        robot = i64(frontier.members[draw_below(state, state.active)])
        old = i64(world.opinions[robot])
        new = take_one(model_at, work_at, replicate, robot)
        state.turns += 1
        if new != old:
            has_stopped = _count_change(model, work, replicate, old, new)
            spread_change(model, world, frontier, robot, old)
            if state.active > most:
                state.active = -1
    return has_stopped


@inlined
def _wake_by_own_clocks(
    model_at: Reference[Model],
    work_at: Reference[Work],
    take_one: TakeOne,
    replicate: int,
    until: float,
) -> bool:
    """Returns whether the replicate has stopped."""
    model, work = referent(model_at), referent(work_at)
    state, dues, sleepers, clocks = work.states[replicate], work.dues, work.sleepers, model.clocks
    for robot in range(-1 if state.is_scheduled else model.robots - 1, -1, -1):
        mean = _mean_wait(work.memory, robot, clocks.wait_word)
        dues[robot] = draw_wait(state, mean, clocks.speeds[robot], clocks.is_periodic, True)
        sleepers[robot] = robot
        sift_down(dues, sleepers, robot)
    state.is_scheduled, has_stopped = 1, False
    while dues[0] <= until and not has_stopped and not work.cancelled[0]:
        state.time, robot, regret = dues[0], int(sleepers[0]), state.regret
        old = i64(work.opinions[robot])
        new = take_one(model_at, work_at, replicate, robot)
        state.turns += 1
        if model.liars.lie_count and model.liars.is_liar[robot]:  # a liar's regret does not count
            state.regret = regret
        mean = _mean_wait(work.memory, robot, clocks.wait_word)
        if not 0 < mean < 1e9:
            raise ValueError("me.wait must be above 0 and below 1e9")
        dues[0] += draw_wait(state, mean, clocks.speeds[robot], clocks.is_periodic, False)
        sift_down(dues, sleepers, i64(0))
        has_stopped = _count_change(model, work, replicate, old, new)
    state.time = until
    return has_stopped


@inlined
def _mean_wait(memory: Floats, robot: int, word: int) -> float:
    return 1.0 if word < 0 else float(memory[robot, word])


@inlined
def _count_change(model: Model, work: Work, replicate: int, old: int, new: int) -> bool:
    """Returns whether it stops the replicate."""
    state, holders = work.states[replicate], work.holders
    holders[old] -= 1
    holders[new] += 1
    state.opinion_sum += new - old
    if state.time == 0 and new != old:  # turns at time 0 have no order, so only their end counts
        work.consensus[replicate].option = 0
    if holders[new] < model.robots or new == old or new == 0:
        return False
    _note_consensus(model, work, replicate, new, state.time, 0.0, 1, 1)
    return bool(model.stops_on[new])


@inlined
def _note_consensus(
    model: Model,
    work: Work,
    replicate: int,
    option: int,
    start: float,
    length: float,
    rank: int,
    wakes: int,
) -> None:
    noted = work.consensus[replicate]
    if noted.option == 0 or model.replaces_earlier[option]:
        noted.start, noted.length, noted.rank, noted.wakes = start, length, rank, wakes
        noted.option = option


@njit(_nrt=True)  # numba's generators need the reference counting that the rest does without
def _poisson(rng: np.random.Generator, mean: float) -> int:
    return rng.poisson(mean)
