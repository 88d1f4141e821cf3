"""The continuous-time chain, stepped exactly, around one rule's compiled `tick`.

The number of wakes in a stretch of time is Poisson, and given that number their times are sorted
uniform draws. So no wake needs a time of its own, except the one that brings consensus.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from swarmrig.engines.kernel import batches
from swarmrig.engines.kernel.batches import Batch, all_hold, count_changes
from swarmrig.engines.kernel.clocks import draw_wait, sift_down
from swarmrig.engines.kernel.frontier import Frontier, find_frontier, spread_change, worthwhile_size
from swarmrig.engines.kernel.machine import (
    INNER,
    below,
    copy_back,
    fence,
    inlined,
    pointer,
    stack_copy,
    u64,
    uniform,
)
from swarmrig.engines.kernel.world import Model, make_world

_LEAST_STRETCH = 4096  # wakes


class Work(NamedTuple):
    """One thread's replicates: their inputs, room to work in, and their results."""

    parameters: Any
    first_memory: Any
    starts: Any
    seeds: Any
    orders: Any  # periodic clocks: the order in which robots wake
    schedules: Any  # periodic clocks: the wakes before each sample time
    states: Any
    opinions: Any
    memory: Any
    holders: Any
    dues: Any  # with `sleepers`, a heap of the robots' own clocks
    sleepers: Any
    counts: Any
    regret: Any
    # Consensus came at wake `rank` of the `wakes` in a stretch: (start, length, rank, wakes).
    moments: Any
    progress: Any  # replicates finished, and samples taken in the next
    cancelled: Any


def build(tick: Any, has_memory: bool, sets_waits: bool, name: str) -> Any:
    def compiled(function: Any, **options: bool) -> Any:
        # Cached machine code is linked by name, so no two rules may share one.
        function.__qualname__ = f"{name}_{function.__name__}"
        return njit(function, **INNER, **options)

    def take_turn(world: Any, memory: Any, p: Any, robot: int, neighbour: int) -> Any:
        me = memory[robot] if has_memory else stack_copy(memory[0])
        me.opinion = world.opinions[robot]
        world.state.robot, world.state.first_neighbour = robot, neighbour
        tick(me, p, world)
        if u64(me.opinion) > u64(world.options):
            raise ValueError("me.opinion must be a whole number from 0 to p.options")
        world.opinions[robot] = me.opinion
        return me.opinion

    turn = compiled(take_turn, forceinline=True)

    def wake_batch(model: Model, work: Work, batch: Batch, replicate: int, size: int) -> Any:
        """Returns the turns taken, and which of them (from 1) last brought consensus."""
        state, p = stack_copy(work.states[replicate]), stack_copy(work.parameters[0])
        world, memory = make_world(model, state, work.opinions), work.memory
        if len(work.orders):
            batches.take_in_order(world, work.orders[replicate], state.turns, batch, size)
        else:
            batches.draw_batch(world, model.common_degree, batch, size)
        robots, neighbours = pointer(batch.robots), pointer(batch.neighbours)
        before, after = pointer(batch.before), pointer(batch.after)
        taken = agreed = 0
        while taken < size:
            robot = np.int64(robots[taken])
            old = np.int64(world.opinions[robot])
            new = turn(world, memory, p, robot, np.int64(neighbours[taken]))
            before[taken], after[taken] = old, new
            taken += 1
            state.opinion_sum += new - old
            # The sum is a test that costs nothing and rarely passes without consensus.
            if state.opinion_sum == new * model.robots:
                fence()  # the next tests are ones that the processor cannot predict
                if new != old and new != 0 and all_hold(world, new):
                    agreed = taken
                    if model.stops:
                        break
        count_changes(batch, taken, work.holders)
        state.turns += taken
        copy_back(work.states[replicate], state)
        return taken, agreed

    def wake_frontier(
        model: Model, work: Work, frontier: Frontier, replicate: int, until: float
    ) -> Any:
        """Wakes only robots that can change, if they are few. Returns whether consensus came."""
        state, p = stack_copy(work.states[replicate]), stack_copy(work.parameters[0])
        world, holders = make_world(model, state, work.opinions), work.holders
        if state.active < 0:
            find_frontier(model, world, frontier)
        most, agreed = 2 * worthwhile_size(model), False
        while state.active >= 0 and state.time < until and not work.cancelled[0]:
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
            new = turn(world, work.memory, p, robot, -1)
            state.turns += 1
            if new == old:
                continue
            holders[old] -= 1
            holders[new] += 1
            state.opinion_sum += new - old
            spread_change(model, world, frontier, robot, old)
            if state.active > most:
                state.active = -1
            if new != 0 and holders[new] == model.robots:
                agreed = True
                _note_moment(work.moments[replicate], state.time, 0.0, 1, 1)
                if model.stops:
                    break
        copy_back(work.states[replicate], state)
        return agreed

    def own_wait(memory: Any, robot: int) -> Any:
        return memory[robot].wait

    def usual_wait(memory: Any, robot: int) -> Any:
        return 1.0

    mean_wait = compiled(own_wait if sets_waits else usual_wait, forceinline=True)

    def wake_by_own_clocks(model: Model, work: Work, replicate: int, until: float) -> Any:
        """Returns whether consensus came."""
        state, p = stack_copy(work.states[replicate]), stack_copy(work.parameters[0])
        world, holders, memory = make_world(model, state, work.opinions), work.holders, work.memory
        dues, sleepers, speeds = work.dues, work.sleepers, model.uneven.speeds
        is_periodic, agreed = model.uneven.is_periodic, False
        for robot in range(-1 if state.is_scheduled else model.robots - 1, -1, -1):
            dues[robot] = draw_wait(
                state, mean_wait(memory, robot), speeds[robot], is_periodic, True
            )
            sleepers[robot] = robot
            sift_down(dues, sleepers, robot)
        state.is_scheduled = 1
        while dues[0] <= until and not (agreed and model.stops) and not work.cancelled[0]:
            state.time, robot, regret = dues[0], int(sleepers[0]), state.regret
            old = np.int64(world.opinions[robot])
            new = turn(world, memory, p, robot, -1)
            state.turns += 1
            if world.has_liars and world.is_liar[robot]:
                state.regret = regret
            if not 0 < mean_wait(memory, robot) < 1e9:
                raise ValueError("me.wait must be above 0 and below 1e9")
            dues[0] += draw_wait(state, mean_wait(memory, robot), speeds[robot], is_periodic, False)
            sift_down(dues, sleepers, 0)
            holders[old] -= 1
            holders[new] += 1
            if holders[new] == model.robots and new != old and new != 0:
                agreed = True
                _note_moment(work.moments[replicate], state.time, 0.0, 1, 1)
        state.time = until
        copy_back(work.states[replicate], state)
        return agreed

    def no_batch(model: Model, work: Work, batch: Batch, replicate: int, size: int) -> Any:
        return size, 0

    def no_frontier(
        model: Model, work: Work, frontier: Frontier, replicate: int, until: float
    ) -> Any:
        return False

    # What this rule can never use is not compiled, which saves seconds.
    wake_each = compiled(wake_by_own_clocks)
    wake_all = compiled(no_batch if sets_waits else wake_batch)
    wake_few = compiled(no_frontier if has_memory else wake_frontier)

    def wake_stretch(
        model: Model, work: Work, batch: Batch, replicate: int, until: float, wakes: int
    ) -> Any:
        state, done, has_agreed = work.states[replicate], 0, False
        while done < wakes and not (has_agreed and model.stops) and not work.cancelled[0]:
            size = min(batches.SIZE, wakes - done)
            taken, agreed = wake_all(model, work, batch, replicate, size)
            if agreed:
                has_agreed = True
                rank = state.turns - taken + agreed if len(work.orders) else done + agreed
                _note_moment(work.moments[replicate], state.time, until - state.time, rank, wakes)
            done += taken
        state.time = until
        return has_agreed

    def reset(model: Model, work: Work, replicate: int) -> Any:
        """Returns whether the robots agree from the start."""
        state, start = work.states[replicate], work.starts[replicate % len(work.starts)]
        state.counter, state.active = work.seeds[replicate], -1
        for opinion in range(model.options + 1):
            work.holders[opinion] = 0
        for robot in range(model.robots):
            work.opinions[robot] = start[robot]
            work.holders[start[robot]] += 1
            state.opinion_sum += start[robot]
            if has_memory:
                work.memory[robot] = work.first_memory[start[robot]]
        return start[0] != 0 and work.holders[start[0]] == model.robots

    stretch = compiled(wake_stretch, forceinline=True)
    restart = compiled(reset)

    def simulate(model: Model, work: Work, batch: Batch, frontier: Frontier, rng: Any) -> None:
        # Looking for a frontier can cost a pass over the edges, so it is done only so often.
        look_every = max(2 * model.robots + len(model.targets) // 4, _LEAST_STRETCH)
        for replicate in range(len(work.seeds)):
            state, next_look = work.states[replicate], 0
            agreed = restart(model, work, replicate)
            for sample in range(len(model.times)):
                until = model.times[sample]
                while state.time < until and not (agreed and model.stops):
                    if len(work.dues):
                        agreed = wake_each(model, work, replicate, until)
                    elif state.active >= 0 or (model.can_skip and state.turns >= next_look):
                        agreed = wake_few(model, work, frontier, replicate, until)
                        next_look = state.turns + look_every
                    else:
                        if len(work.orders):
                            end, wakes = until, work.schedules[replicate, sample] - state.turns
                        else:
                            end = min(until, state.time + look_every / model.robots)
                            wakes = _poisson(rng, (end - state.time) * model.robots)
                        agreed = stretch(model, work, batch, replicate, end, wakes)
                    if work.cancelled[0]:
                        return
                for opinion in range(model.options + 1):
                    work.counts[replicate, sample, opinion] = work.holders[opinion]
                work.regret[replicate, sample] = state.regret
                work.progress[1] = sample + 1
            work.progress[0], work.progress[1] = replicate + 1, 0

    return compiled(simulate)


@inlined
def _note_moment(moment: Any, start: float, length: float, rank: int, wakes: int) -> None:
    moment[0], moment[1], moment[2], moment[3] = start, length, rank, wakes


@njit(_nrt=True)  # numba's generators need the reference counting that the rest does without
def _poisson(rng: Any, mean: float) -> Any:
    return rng.poisson(mean)
