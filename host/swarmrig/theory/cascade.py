"""Sequential social learning: each agent acts once, on a private signal and what it sees."""

from dataclasses import dataclass

import numpy as np

from swarmrig.errors import InputError

_MOST_VIEW = 12
_MOST_AGENTS = 1000


@dataclass(frozen=True)
class Cascade:
    exact: list[float]  # each agent's chance of acting rightly
    simulated: list[float]
    replicates: int
    right_cascade: float | None  # with a full view, the chance that the lasting cascade is right


def cascade(
    accuracy: float = 0.7,
    agents: int = 50,
    view: int | None = None,
    replicates: int = 20_000,
    seed: int = 1,
) -> Cascade:
    """Agents see the last `view` acts, follow Bayes' rule and break ties by their own signal."""
    if not 0.5 < accuracy < 1 or not 1 <= agents <= _MOST_AGENTS or seed < 0:
        raise InputError(
            f"the accuracy should be between 0.5 and 1, the agents 1 to {_MOST_AGENTS:,}, "
            "and the seed 0 or more."
        )
    if view is not None and not 0 <= view <= _MOST_VIEW:
        raise InputError(f"the view should be 0 to {_MOST_VIEW}, or left out for a full one.")
    if view is None:
        # The past matters only through the lead of one act over the other. At a lead of two,
        # every later agent follows it. `after[seen, act]` is what the next agent sees.
        after = np.array([[0, 0], [0, 2], [1, 3], [2, 4], [4, 4]])
        first = 2
    else:
        after = (np.arange(1 << view)[:, None] * 2 + [0, 1]) % (1 << view)
        first = 0
    signal = np.array([[accuracy, 1 - accuracy], [1 - accuracy, accuracy]])  # [truth, signal]
    chances = np.zeros((2, len(after)))  # [truth, what is seen]
    chances[:, first] = 1
    rng, seen = np.random.default_rng(seed), np.full(replicates, first)
    exact, simulated = [], []
    for _ in range(agents):
        joint = chances[:, :, None] * signal[:, None, :]
        is_tie = np.isclose(joint[1], joint[0], rtol=1e-9, atol=0)
        acts = np.where(is_tie, [0, 1], joint[1] > joint[0])
        following = np.take_along_axis(after, acts, axis=1)
        exact.append(float((joint[1] * acts).sum()))
        by_truth = [np.bincount(following.ravel(), part.ravel(), len(after)) for part in joint]
        chances = np.array(by_truth)
        signals = (rng.random(replicates) < accuracy).astype(int)  # the truth is 1
        simulated.append(float(acts[seen, signals].mean()))
        seen = following[seen, signals]
    right = accuracy**2 / (accuracy**2 + (1 - accuracy) ** 2) if view is None else None
    return Cascade(exact, simulated, replicates, right)
