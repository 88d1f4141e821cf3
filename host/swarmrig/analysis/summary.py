"""A run's results as plain values: what summary.json holds. docs/runs.md explains each key."""

from typing import Any, TypedDict

import numpy as np

from swarmrig.analysis.health import Health
from swarmrig.analysis.intervals import fraction_interval, mean_margin
from swarmrig.analysis.reading import Reading
from swarmrig.analysis.verdict.verdict import Verdict, Word
from swarmrig.engines.descriptor import ENGINES
from swarmrig.errors import some_of
from swarmrig.record.boards import BoardRecord
from swarmrig.record.folder import RunFolder
from swarmrig.record.manifest import Manifest
from swarmrig.record.tally import Tally
from swarmrig.support.arrays import Floats


class Summary(TypedDict):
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
    # These hold None at the times that a stop at consensus left unknown.
    shares: list[list[float | None]]
    shares_margin: list[list[float | None]] | None
    regret: list[float | None] | None
    regret_margin: list[float | None] | None
    ode: list[list[float]] | None
    ode_distance: float | None
    consensus: list[float]
    consensus_interval: list[list[float]]
    mean_consensus_time: float | None
    mean_consensus_time_margin: float | None
    sd_consensus_time: float | None
    turns: int
    asks: int | None
    missed: int
    timeouts: int
    log_gaps: int
    reboots: int
    dropped: dict[str, int]
    pace: float | None
    latency_ms: dict[str, float] | None
    turn_share: float
    run_seconds: float | None
    verdict: Word | None
    verdict_sentence: str
    p_value: float | None
    gaps: dict[str, float | None]
    boards: list[dict[str, Any]]
    notes: list[str]
    folder: str


def known_part(series: list[Any]) -> Floats:
    """One of the summary's series, up to where it begins to hold None."""
    values = np.array(series, float)
    return values[: np.isfinite(values.reshape(len(values), -1)[:, 0]).sum()]


def summarise(folder: RunFolder, reading: Reading, verdict: Verdict) -> Summary:
    manifest, tally = folder.manifest, reading.tally
    graph, count = manifest.graph, tally.replicates
    shares = tally.mean_shares()
    ode = None if manifest.ode is None else manifest.ode[: tally.samples]
    endings = np.bincount(tally.winners, minlength=manifest.options + 1)
    times = tally.consensus_times[tally.winners > 0]
    time_margin = None
    if len(times) > 1:
        time_margin = float(mean_margin(np.array([times.sum(), times @ times]), len(times)))
    timing, boards = folder.wall_time(), folder.boards()
    health = reading.health or Health(manifest)  # The kernel has no transport, so all is 0.
    is_timed = ENGINES[manifest.engine].keeps_wall_time and health.wall_time > 0
    latencies = {"median": health.latency_ms(0.5), "p99": health.latency_ms(0.99)}
    distances = {"chance": verdict.chance, "topology": verdict.topology_gap, "run": verdict.run_gap}
    known_shares, known_regret = tally.known_samples(manifest)

    def margin(moments: Floats, scale: int, known: int) -> Any:
        return _up_to(known, mean_margin(moments, count) / scale) if count > 1 else None

    regret = regret_margin = None
    if manifest.rewards.chances is not None:
        regret = _up_to(known_regret, tally.regret[0] / (count * manifest.learners))
        regret_margin = margin(tally.regret, manifest.learners, known_regret)
    return {
        "engine": manifest.engine,
        "broker": timing.broker,
        "rule": manifest.rule,
        "seed": manifest.seed,
        "replicates": count,
        "complete": reading.is_complete,
        "robots": graph.robots,
        "edges": graph.edges,
        "components": graph.components,
        "verdict": verdict.word,
        "verdict_sentence": verdict.sentence,
        "p_value": verdict.p_value,
        "gaps": distances,
        "consensus": (endings / count).tolist(),
        "consensus_interval": fraction_interval(endings, count).tolist(),
        "mean_consensus_time": float(times.mean()) if len(times) else None,
        "mean_consensus_time_margin": time_margin,
        "sd_consensus_time": float(times.std(ddof=1)) if len(times) > 1 else None,
        "ode_distance": None if ode is None else float(abs(shares - ode)[:known_shares].max()),
        "turns": reading.health.turns if reading.health else tally.turns,
        "asks": tally.asks if tally.asks >= 0 else None,
        "missed": health.missed,
        "timeouts": health.timeouts,
        "log_gaps": health.lost_reports,
        "reboots": health.reboots,
        "dropped": dict(health.dropped),
        "pace": health.model_time / health.wall_time if is_timed else None,
        "latency_ms": latencies if health.latencies.any() else None,
        "turn_share": health.turn_share,
        "run_seconds": timing.run_seconds,
        "boards": [board.model_dump() for board in boards],
        "notes": _notes(manifest, reading) + _board_notes(boards),
        "folder": str(folder.path),
        "times": manifest.times[: tally.samples],
        "shares": _up_to(known_shares, shares),
        "shares_margin": margin(tally.counts, graph.robots, known_shares),
        "ode": ode,
        "regret": regret,
        "regret_margin": regret_margin,
    }


def _up_to(known: int, series: Floats) -> Any:
    """As lists, with None for each value after the first `known` samples."""
    return series[:known].tolist() + np.full(series[known:].shape, None).tolist()


def _notes(manifest: Manifest, reading: Reading) -> list[str]:
    graph, tally = manifest.graph, reading.tally
    notes = []
    end = manifest.times[tally.samples - 1]
    if tally.samples < len(manifest.times):
        notes.append(f"The run is unfinished: it stops at t = {end:g}.")
    elif not reading.is_complete:
        done = f"{tally.replicates:,} of {manifest.replicates:,} replicates"
        notes.append(f"The run is unfinished: {done}.")
        if len(set(manifest.at_consensus.stops[1:])) > 1:
            notes.append(
                "Some kinds of consensus stop a replicate and others run on. The replicate that "
                "was cut off is left out, and is more likely one that ran on."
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
    notes += _consensus_notes(manifest, tally)
    if manifest.learners < graph.robots:
        roles = manifest.roles
        notes.append(
            f"Stubborn robots: {len(roles.stubborn):,}. Liars: {len(roles.liars):,}. "
            "Both count in the shares, and neither in the regret."
        )
    has_regret = manifest.rewards.chances and tally.known_samples(manifest)[1] == tally.samples
    if has_regret and manifest.ode is None and tally.asks >= 0:
        regret = tally.regret[0, -1] / (manifest.learners * tally.replicates)
        asks = tally.asks / (graph.robots * tally.replicates)
        has_stopped = np.take(manifest.at_consensus.stops, tally.winners).any()
        until = " until consensus" if has_stopped else ""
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


def _consensus_notes(manifest: Manifest, tally: Tally) -> list[str]:
    notes, at_consensus = [], manifest.at_consensus
    could_break = np.logical_not(at_consensus.lasts)[tally.winners[tally.winners > 0]].any()
    if at_consensus.counts_first and could_break:
        after = " after the last fault" if manifest.faults else ""
        notes.append(f"Consensus may break again here. What is counted is the first{after}.")
    known_shares, known_regret = tally.known_samples(manifest)
    if (known := min(known_shares, known_regret)) < tally.samples:
        unknown = "regret" if known_shares == tally.samples else "number"
        notes.append(
            f"The run was told to stop at consensus, so it has no {unknown} for the times after "
            f"t = {manifest.times[known - 1]:g}. Without stop_at_consensus, it runs on."
        )
    return notes


def _board_notes(boards: list[BoardRecord]) -> list[str]:
    notes = []
    for board in boards:
        if causes := [facts.get("reset", "cause unknown") for facts in board.boots[1:]]:
            who = f"Board {board.id} (robot {board.robot})"
            notes.append(f"{who} rebooted and lost its memory: {some_of(causes)}.")
    if unknown := [board.id for board in boards if None in board.bodies.values()]:
        notes.append(
            f"The folder lacks the source of the body on these boards: {some_of(unknown)}. "
            "Flash it from this machine with --body."
        )
    if sensing := [board.id for board in boards if board.has_sensor]:
        notes.append(f"These boards took their rewards from a sensor: {some_of(sensing)}.")
    return notes
