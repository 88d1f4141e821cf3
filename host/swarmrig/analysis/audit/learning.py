"""Checks of the rewards that robots report, and of what best-option robots make of them."""

import numpy as np
from scipy.stats import hypergeom

from swarmrig.analysis.audit.checks import binomial_p
from swarmrig.analysis.audit.histories import History
from swarmrig.record.rows import END
from swarmrig.support.arrays import Floats
from swarmrig_protocol.messages import TURN


class RewardRates:
    """Against what the same arm paid the other robots, so that a wrong arm blames no robot."""

    name, share = "rewards", 0.05

    def __init__(self, robots: int, options: int, sensing: list[int]) -> None:
        self._sensing = sensing  # these robots' rewards come from a sensor, so they are left out
        self.pulls, self.wins = np.zeros((2, robots, options + 1), np.int32)

    def add(self, history: History) -> None:
        is_pull, is_win = ~np.isnan(history.reward), history.reward > 0
        for counts, chosen in (self.pulls, is_pull), (self.wins, is_win):
            np.add.at(counts, (history.robot[chosen], history.arm[chosen]), np.int32(1))
            counts[self._sensing] = 0

    def p_values(self) -> Floats:
        robots, arms = np.nonzero(self.pulls)
        pulls, wins = self.pulls.sum(axis=0)[arms], self.wins.sum(axis=0)[arms]
        own = hypergeom(pulls, wins, self.pulls[robots, arms])
        tail = np.minimum(own.cdf(self.wins[robots, arms]), own.sf(self.wins[robots, arms] - 1))
        self._by_arm = np.ones(self.pulls.shape)
        self._by_arm[robots, arms] = 2 * tail
        tried = np.maximum(np.count_nonzero(self.pulls, axis=1), 1)
        return np.asarray(np.minimum(1, self._by_arm.min(axis=1) * tried))

    def explain(self, robot: int) -> str:
        arm = int(self._by_arm[robot].argmin())
        overall = self.wins[:, arm].sum() / self.pulls[:, arm].sum()
        return (
            f"it reported {self.wins[robot, arm]} rewards in {self.pulls[robot, arm]} pulls of arm "
            f"{arm}, which paid {overall:.2f} overall"
        )


class Exploration:
    """Only an undecided robot pulls an arm without asking first, with the chance mu."""

    name, share = "exploration", 0.1

    def __init__(self, robots: int, mu: float) -> None:
        self.chances, self.taken, self._while_decided = np.zeros((3, robots))
        self.mu = mu

    def add(self, history: History) -> None:
        is_turn = history.is_wake & history.follows_on
        explores = is_turn & (history.asked < 0) & (history.arm > 0)
        self.chances += history.count(is_turn & (history.before == 0))
        self.taken += history.count(explores & (history.before == 0))
        self._while_decided += history.count(explores & (history.before > 0))

    def p_values(self) -> Floats:
        return np.where(self._while_decided, 0, binomial_p(self.taken, self.chances, self.mu))

    def explain(self, robot: int) -> str:
        if self._while_decided[robot]:
            return f"it explored {self._while_decided[robot]:,.0f} times after it had decided"
        return (
            f"it explored in {self.taken[robot]:,.0f} of {self.chances[robot]:,.0f} undecided "
            f"turns, where mu is {self.mu:g}"
        )


class Adoption:
    """A robot pulls the arm that it heard, and adopts it exactly when it pays."""

    name, share = "adoption", 0.0  # it involves no chance

    _MISTAKES = (
        "it changed its opinion with no reward",
        "it did not adopt an arm that paid",
        "it did not pull the arm that it had heard",
    )

    def __init__(self, robots: int) -> None:
        self._counts = np.zeros((len(self._MISTAKES), robots), int)

    def add(self, history: History) -> None:
        is_turn, was_paid = history.event == TURN, history.reward > 0
        is_judged = history.follows_on & (history.is_wake | (history.event == END))
        mistakes = (
            is_judged & ~was_paid & (history.opinion != history.before),
            is_turn & was_paid & (history.opinion != history.arm),
            is_turn & (history.answer >= 0) & (history.arm != history.answer),
        )
        self._counts += [history.count(mistake) for mistake in mistakes]

    def p_values(self) -> Floats:
        return np.where(self._counts.any(axis=0), 0.0, 1.0)

    def explain(self, robot: int) -> str:
        counts = zip(self._MISTAKES, self._counts[:, robot], strict=True)
        return "; ".join(f"{mistake} ({count:,} times)" for mistake, count in counts if count)
