"""When the shares are sampled."""

import math

import numpy as np

from swarmrig.errors import InputError
from swarmrig.support import limits
from swarmrig.support.arrays import Floats

_STEPS = 100
_GROWTH = 0.05


def sample_times(horizon: float, rate: float, every: float | None = None) -> Floats:
    """Without `every`, a long horizon starts with short steps, so as not to miss the action."""
    step = every or _round_up(horizon / _STEPS)
    steps = max(1, math.ceil(horizon / step - 1e-9))
    if steps >= limits.SAMPLES:
        raise InputError(
            f"sample_every = {step:g} gives {steps + 1:,} samples, past the limit of "
            f"{limits.SAMPLES:,}. Sample less often."
        )
    early = [0.0]
    while not every and (short := _round_up(max(0.5 / rate, early[-1] * _GROWTH))) < step:
        early.append(_next(early[-1], short))
    even = [step * k for k in range(steps) if step * k > early[-1] * (1 + 1e-9)]
    # Through text, so that three steps of 0.1 are 0.3.
    return np.array([float(f"{time:.12g}") for time in early + even] + [horizon])


def _next(time: float, step: float) -> float:
    return (math.floor(time / step + 1e-9) + 1) * step


def _round_up(step: float) -> float:
    decade = 10.0 ** math.floor(math.log10(step))
    return next(decade * k for k in (1, 2, 5, 10) if decade * k >= step * 0.99999)
