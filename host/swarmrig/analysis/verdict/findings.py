"""The verdict's tests of a run's totals. The test of its shares is the band."""

from typing import NamedTuple

import numpy as np

from swarmrig.analysis.health import Health
from swarmrig.analysis.verdict import evidence
from swarmrig.analysis.verdict.evidence import RATE_TOLERANCE, DueTurns

# Each test's part of the error rate
SHARES_PART = 1 / 2
_TURNS_PART = 1 / 4
_REWARDS_PART = 1 / 8
_LOSSES_PART = 1 / 8


class Evidence(NamedTuple):
    p_value: float  # divided by the test's part of the error rate, so the least is the run's
    text: str  # what the test saw


def in_totals(health: Health, due: DueTurns | None) -> list[Evidence]:
    """`due` is None where nothing says how many turns there should have been."""
    findings = [_deaths(health), *_losses(health)]
    if due is not None:
        findings.append(_turns(health, due))
    if chances := health.manifest.rewards.chances:
        findings.append(_rewards(health, chances))
    return findings


def what_could_pass(health: Health, due: DueTurns) -> str | None:
    """A clear defect that the run is too small to rule out."""
    if not evidence.rules_out_other_speeds(health.turns_in_time, due):
        return "robots at half speed"
    for requests in health.asks, health.pull_requests:
        lost = requests.unanswered
        if lost and not evidence.rules_out_heavy_loss(lost, requests.sent):
            return "a network that loses a third of its messages"
    return None


def _deaths(health: Health) -> Evidence:
    """No chance is involved. The shares can hide this, because the dead keep their opinions."""
    share = health.deaths / (health.manifest.graph.robots * health.replicates)
    return Evidence(0 if share > RATE_TOLERANCE else 1, f"{share:.0%} of robots died or rebooted")


def _losses(health: Health) -> list[Evidence]:
    """The ideal model loses nothing, so these need no estimate of how often robots wake."""
    counts = {
        "wakes were missed or timed out": (health.missed + health.timeouts, health.wakes),
        "asks got no answer": (health.asks.unanswered, health.asks.sent),
        "pulls got no answer": (health.pull_requests.unanswered, health.pull_requests.sent),
    }
    part = _LOSSES_PART / len(counts)
    return [
        Evidence(evidence.loss_p(lost, total) / part, f"{lost / max(total, 1):.0%} of {what}")
        for what, (lost, total) in counts.items()
    ]


def _turns(health: Health, due: DueTurns) -> Evidence:
    turns = health.turns_in_time
    p_value = evidence.turn_rate_p(turns / due.dispersion, due.mean / due.dispersion)
    text = f"robots completed {turns / max(due.mean, 1):.0%} of the turns that their rate implies"
    return Evidence(p_value / _TURNS_PART, text)


def _rewards(health: Health, chances: list[float]) -> Evidence:
    rewards, pulls = health.rewards[1:], health.pulls[1:]
    p_values = evidence.reward_ps(rewards, pulls, np.array(chances))
    arm = int(p_values.argmin())
    paid = rewards[arm] / max(pulls[arm], 1)
    text = f"arm {arm + 1} paid {paid:.2f} where {chances[arm]:g} was declared"
    return Evidence(float(p_values[arm]) * len(chances) / _REWARDS_PART, text)
