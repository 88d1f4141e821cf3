"""The verdict's tests of a run's totals. The test of its shares is the band."""

from typing import NamedTuple

import numpy as np

from swarmrig.analysis.health import Health
from swarmrig.analysis.verdict.evidence import (
    RATE_TOLERANCE,
    DueTurns,
    loss_p,
    reward_ps,
    rules_out_heavy_loss,
    rules_out_other_speeds,
    turn_rate_p,
)
from swarmrig.record.manifest import Manifest

# Each test's part of the error rate
SHARES_PART = 1 / 2
_TURNS_PART = 1 / 4
_REWARDS_PART = 1 / 8
_LOSSES_PART = 1 / 8


class Finding(NamedTuple):
    p_value: float  # over the test's part of the error rate, so that the least of them is the run's
    text: str  # what the test saw


def findings_in_totals(manifest: Manifest, health: Health, due: DueTurns | None) -> list[Finding]:
    """`due` is None where nothing says how many turns there should have been."""
    findings = [_deaths(manifest, health), *_losses(health)]
    if due is not None:
        findings.append(_turns(health, due))
    if manifest.rewards.chances:
        findings.append(_rewards(health, manifest.rewards.chances))
    return findings


def what_could_pass(health: Health, due: DueTurns) -> str | None:
    """A clear fault that the run is too small to rule out."""
    if not rules_out_other_speeds(health.turns_in_time, due):
        return "robots at half speed"
    for requests in health.asks, health.pull_requests:
        if requests.unanswered and not rules_out_heavy_loss(requests.unanswered, requests.sent):
            return "a network that loses a third of its messages"
    return None


def _deaths(manifest: Manifest, health: Health) -> Finding:
    """No chance is involved. The shares can hide this, because the dead keep their opinions."""
    share = health.deaths / (manifest.graph.robots * health.replicates)
    return Finding(0 if share > RATE_TOLERANCE else 1, f"{share:.0%} of robots died or rebooted")


def _losses(health: Health) -> list[Finding]:
    """The ideal model loses nothing, so these need no estimate of how often robots wake."""
    counts = {
        "wakes were missed or timed out": (health.missed + health.timeouts, health.wakes),
        "asks got no answer": (health.asks.unanswered, health.asks.sent),
        "pulls got no answer": (health.pull_requests.unanswered, health.pull_requests.sent),
    }
    part = _LOSSES_PART / len(counts)
    return [
        Finding(loss_p(lost, total) / part, f"{lost / max(total, 1):.0%} of {what}")
        for what, (lost, total) in counts.items()
    ]


def _turns(health: Health, due: DueTurns) -> Finding:
    turns = health.turns_in_time
    return Finding(
        turn_rate_p(turns / due.dispersion, due.mean / due.dispersion) / _TURNS_PART,
        f"robots completed {turns / max(due.mean, 1):.0%} of the turns that their rate implies",
    )


def _rewards(health: Health, chances: list[float]) -> Finding:
    rewards, pulls = health.rewards[1:], health.pulls[1:]
    p_values = reward_ps(rewards, pulls, np.array(chances))
    arm = int(p_values.argmin())
    paid = rewards[arm] / max(pulls[arm], 1)
    return Finding(
        float(p_values[arm]) * len(chances) / _REWARDS_PART,
        f"arm {arm + 1} paid {paid:.2f} where {chances[arm]:g} was declared",
    )
