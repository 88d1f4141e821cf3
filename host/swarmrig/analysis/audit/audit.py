"""Runs every check that fits a run, with one error rate for all robots and checks together."""

from typing import TypedDict

import numpy as np
from scipy.special import gammaincinv

from swarmrig.analysis.audit.checks import Check, Subject
from swarmrig.analysis.audit.clocks import (
    EvenSpacing,
    LastReport,
    MeasuredWakeRate,
    PoissonSpacing,
    SharedStream,
    WakeRate,
)
from swarmrig.analysis.audit.gossip import Answers, NeighbourChoice
from swarmrig.analysis.audit.histories import histories
from swarmrig.analysis.audit.learning import Adoption, Exploration, Rewards
from swarmrig.analysis.intervals import fraction_interval
from swarmrig.engines.descriptor import ENGINES
from swarmrig.errors import InputError
from swarmrig.record.folder import RunFolder
from swarmrig.theory.catalogue import look_up

ERROR_RATE = 0.01


class Finding(TypedDict):
    robot: int
    name: str
    board: str | None
    check: str
    p_value: float  # allowing for all robots and checks
    text: str


class Estimate(TypedDict):
    value: float
    interval: list[float]
    declared: float


class Audit(TypedDict):
    robots: int
    checks: list[str]
    findings: list[Finding]
    estimates: dict[str, Estimate]
    least_noticed_speed: float | None


def audit(folder: RunFolder) -> Audit:
    manifest = folder.manifest
    if not ENGINES[manifest.engine].keeps_turns:
        raise InputError(
            f"{folder.path} is a {manifest.engine} run, which keeps no turns to audit."
        )
    subject = Subject(manifest, folder.graph())
    boards = folder.boards()
    sensing = subject.graph.indices(board.robot for board in boards if board.has_sensor)
    rate, rewards, exploration = _wake_rate_check(subject), Rewards(subject, sensing), None
    checks: list[Check] = [rate] if rate else []
    checks += [LastReport(subject), NeighbourChoice(subject), Answers(subject)]
    if manifest.total_speed is not None and not manifest.is_weighted:
        if not manifest.is_periodic:
            checks += [PoissonSpacing(subject), SharedStream(subject)]
        else:
            checks.append(EvenSpacing(subject))
    if manifest.rewards.chances:
        checks.append(rewards)
    for_the_rule = look_up(manifest.built_in).audits
    if "exploration" in for_the_rule:
        checks.append(exploration := Exploration(subject))
    if "adoption" in for_the_rule:
        checks.append(Adoption(subject))
    length = 0.0
    for history in histories(folder):
        length += history.end
        for check in checks:
            check.add(history)
    if not length:
        raise InputError(f"{folder.path} holds no turns to audit.")

    robots = subject.graph.robots
    estimates: dict[str, Estimate] = {}
    least_noticed_speed = None
    if rate and rate.expected.any():
        estimates |= _rate(rate, manifest.rate)
        least_noticed_speed = rate.least_noticed(ERROR_RATE * rate.share / robots)
    if exploration:
        estimates |= _fraction(
            "mu", exploration.taken.sum(), exploration.chances.sum(), exploration.mu
        )
    for arm, chance in enumerate(manifest.rewards.chances or [], 1):
        estimates |= _fraction(
            f"p{arm}", rewards.wins[:, arm].sum(), rewards.pulls[:, arm].sum(), chance
        )
    return Audit(
        robots=robots,
        checks=[check.name for check in checks],
        findings=_findings(checks, subject, {b.robot: b.id for b in boards}),
        estimates=estimates,
        least_noticed_speed=least_noticed_speed,
    )


def _wake_rate_check(subject: Subject) -> WakeRate | None:
    """The record does not hold the waits that a user's rule sets."""
    if subject.manifest.total_speed is not None:
        return WakeRate(subject)
    if "measured waits" in look_up(subject.manifest.built_in).audits:
        return MeasuredWakeRate(subject)
    return None


def _findings(checks: list[Check], subject: Subject, boards: dict[str, str]) -> list[Finding]:
    findings = []
    for check in checks:
        adjusted = check.p_values() * subject.graph.robots / (check.share or 1)
        for robot in np.flatnonzero(adjusted <= ERROR_RATE).tolist():
            name = subject.graph.name(robot)
            findings.append(
                Finding(
                    robot=robot,
                    name=name,
                    board=boards.get(name),
                    check=check.name,
                    p_value=float(adjusted[robot]),
                    text=check.explain(robot),
                )
            )
    return sorted(findings, key=lambda finding: (finding["p_value"], finding["robot"]))


def _rate(rate: WakeRate, declared: float) -> dict[str, Estimate]:
    wakes, exposure = rate.wakes.sum(), rate.expected.sum() / declared
    bounds = np.nan_to_num(gammaincinv([wakes, wakes + 1], [0.025, 0.975])) / exposure
    return {"rate": Estimate(value=wakes / exposure, interval=bounds.tolist(), declared=declared)}


def _fraction(name: str, hits: float, tries: float, declared: float) -> dict[str, Estimate]:
    if not tries:
        return {}
    interval = fraction_interval(np.array([int(hits)]), int(tries))[0].tolist()
    return {name: Estimate(value=float(hits / tries), interval=interval, declared=declared)}
