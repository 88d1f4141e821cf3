"""The continuous-time chain, stepped exactly. It calls a rule through the loops of `turns`.

The number of wakes in a stretch of time is Poisson, and given that number their times are sorted
uniform draws. So no wake needs a time of its own, except the one that brings consensus.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from swarmrig.engines.kernel import batches
from swarmrig.engines.kernel.clocks import draw_wait, sift_down
from swarmrig.engines.kernel.frontier import find_frontier, spread_change, worthwhile_size
from swarmrig.engines.kernel.machine import below, inlined, reference, referent, uniform
from swarmrig.engines.kernel.work import Work
from swarmrig.engines.kernel.world import Model, make_world

_LEAST_STRETCH = 4096  # wakes

# Set by `compiling`, so that what a model has no use for is not compiled
HAS_OWN_CLOCKS = CAN_SKIP = False


def simulate(model: Model, work: Work, take_batch: Any, take_one: Any, rng: Any) -> None:
    model_at, work_at = reference(model), reference(work)
    # Looking for a frontier can cost a pass over the edges, so it is done only so often.
    look_every = max(2 * model.robots + len(model.targets) // 4, _LEAST_STRETCH)
    for replicate in range(len(work.seeds)):
        state, next_look = work.states[replicate], 0
        agreed = _reset(model_at, work_at, replicate)
        for sample in range(len(model.times)):
            until = model.times[sample]
            while state.time < until and not (agreed and model.stops_on[1]):
                if HAS_OWN_CLOCKS:
                    agreed = _wake_by_own_clocks(model_at, work_at, take_one, replicate, until)
                elif CAN_SKIP and (state.active >= 0 or state.turns >= next_look):
                    agreed = _wake_frontier(model_at, work_at, take_one, replicate, until)
                    next_look = state.turns + look_every
                else:
                    if len(work.orders):
                        end, wakes = until, work.schedules[replicate, sample] - state.turns
                    else:
                        end = min(until, state.time + look_every / model.robots)
                        wakes = _poisson(rng, (end - state.time) * model.robots)
                    agreed = _wake_stretch(model_at, work_at, take_batch, replicate, end, wakes)
                if work.cancelled[0]:
                    return
            for opinion in range(model.options + 1):
                work.counts[replicate, sample, opinion] = work.holders[opinion]
            work.regret[replicate, sample] = state.regret
            work.progress[1] = sample + 1
        work.progress[0], work.progress[1] = replicate + 1, 0


@inlined
def _reset(model_at: Any, work_at: Any, replicate: int) -> Any:
    """Returns whether the robots agree from the start."""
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
    return start[0] != 0 and work.holders[start[0]] == model.robots


@inlined
def _wake_stretch(
    model_at: Any, work_at: Any, take_batch: Any, replicate: int, until: float, wakes: int
) -> Any:
    """Returns whether consensus came."""
    model, work = referent(model_at), referent(work_at)
    state, done, has_agreed = work.states[replicate], 0, False
    world = make_world(model, state, work.opinions)
    while done < wakes and not (has_agreed and model.stops_on[1]) and not work.cancelled[0]:
        size = min(batches.SIZE, wakes - done)
        if len(work.orders):
            batches.take_in_order(world, work.orders[replicate], state.turns, work.batch, size)
        else:
            batches.draw_batch(world, model.common_degree, work.batch, size)
        taken, agreed = take_batch(model_at, work_at, replicate, size)
        batches.count_changes(work.batch, taken, work.holders)
        if agreed:
            has_agreed = True
            rank = agreed + (state.turns if len(work.orders) else done)
            _note_moment(work.moments[replicate], state.time, until - state.time, rank, wakes)
        state.turns += taken
        done += taken
    state.time = until
    return has_agreed


@inlined
def _wake_frontier(model_at: Any, work_at: Any, take_one: Any, replicate: int, until: float) -> Any:
    """Wakes only robots that can change, if they are few. Returns whether consensus came."""
    model, work = referent(model_at), referent(work_at)
    state, frontier = work.states[replicate], work.frontier
    world = make_world(model, state, work.opinions)
    if state.active < 0:
        find_frontier(model, world, frontier)
    most, agreed = 2 * worthwhile_size(model), False
    while state.active >= 0 and not (agreed and model.stops_on[1]) and not work.cancelled[0]:
        wait = -math.log(1 - uniform(state)) / state.active if state.active else math.inf
        is_last = wait >= until - state.time
        wait = min(wait, until - state.time)
        state.time = until if is_last else state.time + wait
        state.idle_wakes += wait * (model.robots - state.active)
        state.regret += wait * state.idle_regret * (state.idle_regret > 1e-9)
        if is_last:
            break
        robot = np.int64(frontier.members[below(state, state.active)])
        old = np.int64(world.opinions[robot])
        new = take_one(model_at, work_at, replicate, robot)
        state.turns += 1
        if new != old:
            agreed |= _count_change(
                work.holders, model.robots, state, old, new, work.moments[replicate]
            )
            spread_change(model, world, frontier, robot, old)
            if state.active > most:
                state.active = -1
    return agreed


@inlined
def _wake_by_own_clocks(
    model_at: Any, work_at: Any, take_one: Any, replicate: int, until: float
) -> Any:
    """Returns whether consensus came."""
    model, work = referent(model_at), referent(work_at)
    state, dues, sleepers, uneven = work.states[replicate], work.dues, work.sleepers, model.uneven
    for robot in range(-1 if state.is_scheduled else model.robots - 1, -1, -1):
        mean = _mean_wait(work.memory, robot, uneven.wait_word)
        dues[robot] = draw_wait(state, mean, uneven.speeds[robot], uneven.is_periodic, np.bool_(1))
        sleepers[robot] = robot
        sift_down(dues, sleepers, robot)
    state.is_scheduled, agreed = 1, False
    while dues[0] <= until and not (agreed and model.stops_on[1]) and not work.cancelled[0]:
        state.time, robot, regret = dues[0], int(sleepers[0]), state.regret
        old = np.int64(work.opinions[robot])
        new = take_one(model_at, work_at, replicate, robot)
        state.turns += 1
        if len(uneven.is_liar) and uneven.is_liar[robot]:
            state.regret = regret
        mean = _mean_wait(work.memory, robot, uneven.wait_word)
        if not 0 < mean < 1e9:
            raise ValueError("me.wait must be above 0 and below 1e9")
        dues[0] += draw_wait(state, mean, uneven.speeds[robot], uneven.is_periodic, np.bool_(0))
        sift_down(dues, sleepers, np.int64(0))
        agreed |= _count_change(
            work.holders, model.robots, state, old, new, work.moments[replicate]
        )
    state.time = until
    return agreed


@inlined
def _mean_wait(memory: Any, robot: int, word: int) -> Any:
    return 1.0 if word < 0 else memory[robot, word]


@inlined
def _count_change(holders: Any, robots: int, state: Any, old: int, new: int, moment: Any) -> Any:
    """Returns whether it brought consensus."""
    holders[old] -= 1
    holders[new] += 1
    state.opinion_sum += new - old
    if holders[new] < robots or new == old or new == 0:
        return False
    _note_moment(moment, state.time, 0.0, 1, 1)
    return True


@inlined
def _note_moment(moment: Any, start: float, length: float, rank: int, wakes: int) -> None:
    moment[0], moment[1], moment[2], moment[3] = start, length, rank, wakes


@njit(_nrt=True)  # numba's generators need the reference counting that the rest does without
def _poisson(rng: Any, mean: float) -> Any:
    return rng.poisson(mean)
