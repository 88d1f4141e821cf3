"""Runs every check that fits a run, with one error rate for all robots and checks together."""

from typing import TypedDict

import numpy as np
from scipy.special import gammaincinv

from swarmrig.analysis.audit import clocks, gossip, learning
from swarmrig.analysis.audit.checks import Check
from swarmrig.analysis.audit.histories import histories
from swarmrig.analysis.intervals import fraction_interval
from swarmrig.engines.descriptor import ENGINES
from swarmrig.errors import InputError
from swarmrig.model.graph import Graph
from swarmrig.record.folder import RunFolder
from swarmrig.support.arrays import Floats, Ints
from swarmrig.theory.catalogue import look_up

ERROR_RATE = 0.01

_Counts = Floats | Ints  # by robot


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
    graph, boards, for_the_rule = folder.graph(), folder.boards(), look_up(manifest.built_in).audits
    robots, speeds = graph.robots, manifest.roles.speeds(graph)
    # The wake rate goes unchecked where a user's rule sets the waits, which the record lacks.
    rate = exploration = None
    if manifest.total_speed is not None:
        rate = clocks.WakeRate(speeds)
    elif "measured waits" in for_the_rule:
        rate = clocks.MeasuredWakeRate(speeds)
    choice = gossip.NeighbourChoice(graph, manifest.asks_at_random and not manifest.is_weighted)
    checks: list[Check] = [rate] if rate else []
    checks += [clocks.LastReport(robots), choice, gossip.Answers(robots)]
    if manifest.total_speed is not None and not manifest.is_weighted:
        if manifest.is_periodic:
            checks.append(clocks.EvenSpacing(robots))
        else:
            checks += [clocks.PoissonSpacing(robots), clocks.SharedStream(graph)]
    sensing = graph.indices(board.robot for board in boards if board.has_sensor)
    rewards = learning.RewardRates(robots, manifest.options, sensing)
    if manifest.rewards.chances:
        checks.append(rewards)
    if "exploration" in for_the_rule:
        checks.append(exploration := learning.Exploration(robots, manifest.parameters["mu"]))
    if "adoption" in for_the_rule:
        checks.append(learning.Adoption(robots))

    length = 0.0
    for history in histories(folder):
        length += history.end
        for check in checks:
            check.add(history)
    if not length:
        raise InputError(f"{folder.path} holds no turns to audit.")

    estimates: dict[str, Estimate] = {}
    least_noticed_speed = None
    if rate and rate.expected.any():
        estimates |= _rate(rate, manifest.rate)
        least_noticed_speed = rate.least_noticed(ERROR_RATE * rate.share / robots)
    if exploration:
        estimates |= _fraction("mu", exploration.taken, exploration.chances, exploration.mu)
    for arm, chance in enumerate(manifest.rewards.chances or [], 1):
        estimates |= _fraction(f"p{arm}", rewards.wins[:, arm], rewards.pulls[:, arm], chance)
    return Audit(
        robots=robots,
        checks=[check.name for check in checks],
        findings=_findings(checks, graph, {b.robot: b.id for b in boards}),
        estimates=estimates,
        least_noticed_speed=least_noticed_speed,
    )


def _findings(checks: list[Check], graph: Graph, boards: dict[str, str]) -> list[Finding]:
    findings = []
    for check in checks:
        adjusted = check.p_values() * graph.robots / (check.share or 1)
        for robot in np.flatnonzero(adjusted <= ERROR_RATE).tolist():
            name = graph.name(robot)
            finding = Finding(
                robot=robot,
                name=name,
                board=boards.get(name),
                check=check.name,
                p_value=float(adjusted[robot]),
                text=check.explain(robot),
            )
            findings.append(finding)
    return sorted(findings, key=lambda finding: (finding["p_value"], finding["robot"]))


def _rate(rate: clocks.WakeRate, declared: float) -> dict[str, Estimate]:
    wakes, exposure = rate.wakes.sum(), rate.expected.sum() / declared
    bounds = np.nan_to_num(gammaincinv([wakes, wakes + 1], [0.025, 0.975])) / exposure
    return {"rate": Estimate(value=wakes / exposure, interval=bounds.tolist(), declared=declared)}


def _fraction(name: str, hits: _Counts, tries: _Counts, declared: float) -> dict[str, Estimate]:
    """The swarm's estimate of a chance, from each robot's counts."""
    if not tries.any():
        return {}
    interval = fraction_interval(np.array([int(hits.sum())]), int(tries.sum()))[0].tolist()
    value = float(hits.sum() / tries.sum())
    return {name: Estimate(value=value, interval=interval, declared=declared)}
