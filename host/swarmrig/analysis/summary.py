"""A run's results as plain values: what summary.json holds. docs/runs.md explains each key."""

from typing import Any, TypedDict

import numpy as np

from swarmrig.analysis.health import Health
from swarmrig.analysis.intervals import fraction_interval, mean_margin
from swarmrig.analysis.reading import Reading
from swarmrig.analysis.verdict import Verdict, Word
from swarmrig.errors import some_of
from swarmrig.record.boards import BoardRecord
from swarmrig.record.folder import RunFolder
from swarmrig.record.manifest import Manifest


class Transport(TypedDict):
    missed: int
    timeouts: int
    log_gaps: int
    reboots: int
    dropped: dict[str, int]
    pace: float | None
    latency_ms: dict[str, float] | None
    turn_share: float


class Summary(Transport):
    engine: str
    broker: str | None
    rule: str
    seed: int | None
    replicates: int
    complete: bool
    robots: int
    edges: int
    components: int
    times: list[float]
    shares: list[list[float]]
    shares_margin: list[list[float]] | None
    ode: list[list[float]] | None
    ode_distance: float | None
    consensus: list[float]
    consensus_interval: list[list[float]]
    mean_consensus_time: float | None
    mean_consensus_time_margin: float | None
    sd_consensus_time: float | None
    regret: list[float] | None
    regret_margin: list[float] | None
    turns: int
    asks: int | None
    run_seconds: float | None
    verdict: Word | None
    verdict_sentence: str
    p_value: float | None
    gaps: dict[str, float | None]
    boards: list[dict[str, Any]]
    notes: list[str]
    folder: str


def summarise(folder: RunFolder, reading: Reading, verdict: Verdict) -> Summary:
    manifest, tally = folder.manifest, reading.tally
    experiment, graph, count = manifest.experiment, manifest.graph, tally.replicates
    shares = tally.mean_shares()
    ode = None if manifest.ode is None else manifest.ode[: tally.samples]
    endings = np.bincount(tally.winners, minlength=manifest.options + 1)
    times = tally.consensus_times[tally.winners > 0]
    time_moments = np.array([times.sum(), times @ times])
    timing = folder.wall_time()
    boards = folder.boards()
    has_rewards = experiment.arms.p is not None

    def margin(moments: Any, count: int, scale: int = 1) -> Any:
        return (mean_margin(moments, count) / scale).tolist() if count > 1 else None

    return {
        "engine": experiment.engine,
        "broker": timing.broker,
        "rule": manifest.rule,
        "seed": experiment.seed,
        "replicates": count,
        "complete": reading.is_complete,
        "robots": graph.robots,
        "edges": graph.edges,
        "components": graph.components,
        "verdict": verdict.word,
        "verdict_sentence": verdict.sentence,
        "p_value": verdict.p_value,
        "gaps": {
            "chance": verdict.chance,
            "topology": verdict.topology_gap,
            "run": verdict.run_gap,
        },
        "consensus": (endings / count).tolist(),
        "consensus_interval": fraction_interval(endings, count).tolist(),
        "mean_consensus_time": float(times.mean()) if len(times) else None,
        "mean_consensus_time_margin": margin(time_moments, len(times)),
        "sd_consensus_time": float(times.std(ddof=1)) if len(times) > 1 else None,
        "ode_distance": None if ode is None else float(abs(shares - ode).max()),
        "turns": reading.health.turns if reading.health else tally.turns,
        "asks": tally.asks if tally.asks >= 0 else None,
        **_transport(manifest, reading.health or Health(np.zeros(0), np.zeros(0))),
        "run_seconds": timing.run_seconds,
        "boards": [board.model_dump() for board in boards],
        "notes": _notes(manifest, reading) + _board_notes(boards),
        "folder": str(folder.path),
        "times": manifest.times[: tally.samples],
        "shares": shares.tolist(),
        "shares_margin": margin(tally.counts, count, graph.robots),
        "ode": ode,
        "regret": (tally.regret[0] / (count * manifest.learners)).tolist() if has_rewards else None,
        "regret_margin": margin(tally.regret, count, manifest.learners) if has_rewards else None,
    }


def _transport(manifest: Manifest, health: Health) -> Transport:
    is_timed = manifest.experiment.engine == "mqtt" and health.wall_time > 0
    latencies = {"median": health.latency(0.5), "p99": health.latency(0.99)}
    return {
        "missed": health.missed,
        "timeouts": health.timeouts,
        "log_gaps": health.log_gaps,
        "reboots": health.reboots,
        "dropped": dict(health.dropped),
        "pace": health.model_time / health.wall_time if is_timed else None,
        "latency_ms": {k: v * 1000 for k, v in latencies.items() if v is not None} or None,
        "turn_share": health.mean_turn * manifest.experiment.rate,
    }


def _notes(manifest: Manifest, reading: Reading) -> list[str]:
    graph, experiment, tally = manifest.graph, manifest.experiment, reading.tally
    notes = []
    if tally.samples < len(manifest.times):
        notes.append(
            f"The run is unfinished: it stops at t = {manifest.times[tally.samples - 1]:g}."
        )
    elif not reading.is_complete:
        notes.append(
            f"The run is unfinished: {tally.replicates:,} of {experiment.replicates:,} replicates."
        )
    if graph.components > 1:
        notes.append(
            f"The graph has {graph.components:,} components. No gossip passes between them, so "
            "each settles by itself, and the swarm reaches consensus only if all happen to agree."
        )
    if graph.isolated:
        notes.append(f"Robots with no neighbour to ask, which always hear 0: {graph.isolated:,}.")
    if graph.repeated_edges or graph.self_loops:
        notes.append(
            f"Dropped from the topology: {graph.repeated_edges:,} repeated edges and "
            f"{graph.self_loops:,} self-loops."
        )
    if manifest.cast.liars and tally.winners.any():
        notes.append(
            "With liars, consensus can break. What is counted is agreement at the horizon."
        )
    if manifest.learners < graph.robots:
        cast = manifest.cast
        notes.append(
            f"Stubborn robots: {len(cast.stubborn):,}. Liars: {len(cast.liars):,}. "
            "Both count in the shares, and neither in the regret."
        )
    if experiment.arms.p and manifest.ode is None and tally.asks >= 0:
        regret = tally.regret[0, -1] / (manifest.learners * tally.replicates)
        asks = tally.asks / (graph.robots * tally.replicates)
        end = manifest.times[tally.samples - 1]
        until = " until consensus" * bool(experiment.stop_at_consensus and tally.winners.any())
        notes.append(
            f"On average a robot had regret {regret:.4g} by t = {end:g}, "
            f"and made {asks:.4g} asks{until}."
        )
    notes += graph.notes
    if manifest.why_no_ode:
        notes.append(f"There is no ODE curve: {manifest.why_no_ode}.")
    if reading.health and reading.health.silent:
        notes.append(
            f"Robots that gave no last report: {len(reading.health.silent):,}. "
            "They count with the opinion that they last reported."
        )
    return notes


def _board_notes(boards: list[BoardRecord]) -> list[str]:
    notes = []
    for board in boards:
        if causes := [facts.get("reset", "cause unknown") for facts in board.boots[1:]]:
            notes.append(
                f"Board {board.id} (robot {board.robot}) rebooted and lost its memory: "
                f"{some_of(causes)}."
            )
    sensing = [board.id for board in boards if board.has_sensor]
    if sensing:
        notes.append(f"These boards took their rewards from a sensor: {some_of(sensing)}.")
    return notes
