"""The right-hand side of the mean-field ODE: from a source, or derived from a rule's code."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from swarmrig.model.rules.outcomes import deriving, outcomes
from swarmrig.model.rules.rule import Rule
from swarmrig.support.arrays import Floats
from swarmrig.theory.switching import Switching


@dataclass(frozen=True)
class Drift:
    """From the shares, to their rates of change for robots that wake at rate 1."""

    function: Callable[[Floats], Floats]
    steps: float = 0  # of the budget, for one call
    fails_undecided: bool = False  # the rule raises where it meets an undecided robot

    def __call__(self, shares: Floats) -> Floats:
        return self.function(shares)


def best_option_drift(chances: Sequence[float], mu: float) -> Drift:
    """Equations (6) and (7) of Su, Zubeldia and Lynch."""
    p = np.array(chances)
    exploring = mu / len(p) * p

    def drift(shares: Floats) -> Floats:
        undecided, y = shares[0], shares[1:]
        leaving = -undecided * (exploring.sum() + (1 - mu) * p @ y)
        rising = undecided * exploring + y * ((1 - mu) * p * undecided + p * y.sum() - p @ y)
        return np.concatenate([[leaving], rising])

    return Drift(drift)


def switching_drift(switching: Switching, options: int) -> Drift:
    def drift(shares: Floats) -> Floats:
        heard = np.tile(shares.clip(0, 1), (len(shares), 1))
        flows = shares[:, None] * switching(np.arange(len(shares)), heard, None)
        return np.asarray(flows.sum(axis=0) - flows.sum(axis=1))

    return Drift(drift, options**2 / 2)


def derived_drift(rule: Rule, p: Sequence[float]) -> Drift:
    """Each way of changing one's mind flows at its chance times the shares that it needs."""
    opinions = range(rule.options + 1)
    flows: dict[tuple[int, ...], float] = defaultdict(float)
    fails_undecided = False
    with deriving("the ODE", rule, p) as budget:
        # The budget is handed out an opinion at a time, so a hopeless derivation ends early.
        instalment, budget.left = 0.9 * budget.left / len(opinions), 0.1 * budget.left
        for old in opinions:
            budget.left += instalment
            for way in outcomes(rule, p, old, opinions, budget):
                if way.opinion is None:
                    fails_undecided = True
                elif way.opinion != old:
                    flows[way.opinion, old, *sorted(way.answers)] += way.chance
    # Padded with the index of a share that is always 1.
    terms = np.full((len(flows), max(map(len, flows), default=2)), len(opinions))
    for row, key in zip(terms, flows, strict=True):
        row[: len(key)] = key
    chances = np.array(list(flows.values()))

    def drift(shares: Floats) -> Floats:
        flow = chances * np.append(shares, 1)[terms[:, 1:]].prod(axis=1)
        gained, lost = (np.bincount(terms[:, end], flow, len(opinions)) for end in (0, 1))
        return (gained - lost).astype(float)

    return Drift(drift, terms.size, fails_undecided)
