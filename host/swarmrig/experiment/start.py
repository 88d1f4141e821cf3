"""The opinions that robots hold at time 0."""

import numpy as np

from swarmrig.errors import InputError
from swarmrig.experiment.schema import Start
from swarmrig.support.arrays import Floats, Opinions


def resolve_start(start: Start, robots: int, options: int, undecided: bool) -> Start:
    """Checks the table against the swarm, or fills in the rule's default."""
    for key in ("counts", "shares"):
        values = getattr(start, key)
        if values is not None and len(values) != options + 1:
            raise InputError(
                f"start.{key} has {len(values)} values. Give {options + 1}: undecided first, "
                f"then one for each of the {options} options."
            )
    if start.counts is not None and sum(start.counts) != robots:
        raise InputError(
            f"start.counts adds up to {sum(start.counts)}. Make it {robots}, the number of robots."
        )
    if start.shares is not None and abs(sum(start.shares) - 1) > 1e-6:
        raise InputError(f"start.shares adds up to {sum(start.shares):g}. Make it 1.")
    if start.states is not None and len(start.states) != robots:
        raise InputError(
            f"start.states has {len(start.states)} values. Give {robots}, one for each robot."
        )
    if start.states is not None and max(start.states) > options:
        raise InputError(f"start.states holds {max(start.states)}. Use opinions 0 to {options}.")
    if start.given():
        return start
    if undecided:
        return Start(counts=[robots] + [0] * options)
    each, extra = divmod(robots, options)
    return Start(counts=[0] + [each + (option < extra) for option in range(options)])


def start_shares(start: Start, options: int) -> Floats:
    if start.states is not None:
        weights = np.bincount(start.states, minlength=options + 1)
    else:
        weights = np.array(start.counts or start.shares)
    shares: Floats = weights / weights.sum()
    return shares


def draw_starts(start: Start, robots: int, count: int, rng: np.random.Generator) -> Opinions:
    """One row of opinions a replicate, or a single row where all replicates start alike."""
    if start.states is not None:
        return np.array([start.states], np.uint8)
    if start.counts is not None:
        opinions = np.repeat(np.arange(len(start.counts), dtype=np.uint8), start.counts)
        if max(start.counts) == robots:
            return opinions[None]
        return rng.permuted(np.tile(opinions, (count, 1)), axis=1)
    assert start.shares is not None
    shares = start_shares(start, len(start.shares) - 1)
    return rng.choice(np.arange(len(shares), dtype=np.uint8), (count, robots), p=shares)
