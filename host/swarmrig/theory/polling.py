"""Cruise and Ganesh: the minority's chance of winning falls exponentially with the swarm's size."""

import math

import numpy as np
from scipy.integrate import quad
from scipy.special import gammaln

from swarmrig.theory.statement import Setting, Statement, unless


def statements(setting: Setting) -> list[Statement]:
    m, k = int(setting.parameters["m"]), int(setting.parameters["k"])
    minority = float(setting.shares[1:].min())
    is_split = setting.options == 2 and minority > 0 and setting.shares[0] == 0
    majority_grows = all(_log_odds(x, m, k) > 1e-9 for x in np.linspace(0.01, 0.499, 50))
    assumptions = {
        "a complete graph": setting.graph.complete,
        "two options, both held at first, and no undecided robot": is_split,
        "an uneven start": minority < 0.5,
        "m and k with which a majority tends to grow": majority_grows,
    }
    if refusal := unless("Error exponent", setting.as_modelled | assumptions):
        return [refusal]
    exponent = error_exponent(m, k, minority)
    text = (
        f"From a share of {minority:g}, the minority's chance of winning falls as "
        f"exp(-{exponent:.5g} n) up to a slower factor, and the time to consensus grows as ln n. "
        "It is a limit, not a bound."
    )
    return [Statement("Error exponent", text, {"exponent": exponent})]


def error_exponent(m: int, k: int, minority: float) -> float:
    return float(quad(_log_odds, minority, 0.5, (m, k))[0])


def _log_odds(x: float, m: int, k: int) -> float:
    """The log odds that a minority with the share `x` shrinks rather than grows."""
    gains = math.log1p(-x) + _log_chance_of_k_votes(x, m, k)
    losses = math.log(x) + _log_chance_of_k_votes(1 - x, m, k)
    return losses - gains


def _log_chance_of_k_votes(share: float, m: int, k: int) -> float:
    """Of k votes or more. In a large poll the chance itself is too small for floating point."""
    votes = np.arange(k, m + 1)
    orders = gammaln(m + 1) - gammaln(votes + 1) - gammaln(m - votes + 1)
    terms = orders + votes * math.log(share) + (m - votes) * math.log1p(-share)
    return float(np.logaddexp.reduce(terms))
