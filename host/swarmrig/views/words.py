"""The summary in sentences, for the terminal and the report."""

import json
from math import floor, log10

from swarmrig.analysis.summary import Summary, known_part
from swarmrig.engines.descriptor import ENGINES


def describe(summary: Summary) -> list[str]:
    lines = [setting(summary), outcome(summary), transport(summary), *summary["notes"]]
    if summary["ode_distance"] is not None:
        lines.insert(2, f"The shares were at most {summary['ode_distance']:.3f} from the ODE.")
    return [*lines, verdict(summary)]


def has_turns(summary: Summary) -> bool:
    return ENGINES[summary["engine"]].keeps_turns


def setting(summary: Summary) -> str:
    broker = f" ({summary['broker']} broker)" if summary["broker"] else ""
    where = f"{summary['rule']} on {summary['engine']}{broker}"
    return f"{where}: {size(summary)}, seed {summary['seed']}."


def size(summary: Summary) -> str:
    return ", ".join(counted(summary[key], key[:-1]) for key in ("robots", "edges", "components"))


def outcome(summary: Summary) -> str:
    consensus, time = summary["consensus"], summary["mean_consensus_time"]
    noun = "option" if summary["regret"] is None else "arm"
    if time is None:
        last = known_part(summary["shares"])[-1].tolist()
        leader = last.index(max(last))
        held = f"on {noun} {leader}" if leader else "undecided"
        return f"No consensus by t = {summary['times'][-1]:g}: {percent(last[leader])} are {held}."
    if summary["replicates"] == 1:
        return f"Consensus on {noun} {consensus.index(1)} at t = {time:.4g}."
    winners = sorted(range(1, len(consensus)), key=lambda option: -consensus[option])
    parts = []
    for option in filter(consensus.__getitem__, [*winners[:3], 0]):
        low, high = map(percent, summary["consensus_interval"][option])
        ending = f"on {noun} {option}" if option else "none"
        parts.append(f"{ending} in {percent(consensus[option])} ({low} to {high})")
    margin = summary["mean_consensus_time_margin"]
    return (
        f"Of {summary['replicates']:,} replicates, consensus {', '.join(parts)}; mean time "
        f"{with_margin(time, margin)} (95% intervals)."
    )


def transport(summary: Summary) -> str:
    seconds, latency, pace = summary["run_seconds"], summary["latency_ms"], summary["pace"]
    text = counted(summary["turns"], "turn") + ("" if seconds is None else f" in {seconds:.3g} s")
    if not has_turns(summary):
        return text + "."
    if pace is not None:
        text += f" at pace {pace:.3g}"
    if latency is not None:
        text += (
            f"; a turn took {latency['median']:.3g} ms (median), on average "
            f"{summary['turn_share']:.1%} of the time between wakes"
        )
    return (
        f"{text}; {counted(summary['missed'], 'missed wake')}, "
        f"{counted(summary['timeouts'], 'time-out')}, {counted(summary['log_gaps'], 'log gap')}."
    )


def verdict(summary: Summary) -> str:
    word, p = summary["verdict"], summary["p_value"]
    if word is None:
        return f"No verdict. {summary['verdict_sentence']}"
    if word == "distorted" or p is None:
        return f"Verdict: {word}. {summary['verdict_sentence']}"
    shown = "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}"
    return f"Verdict: {word} ({shown}). {summary['verdict_sentence']}"


def three_answers(summary: Summary) -> list[tuple[str, float | None, str]]:
    """Why a run may differ from the ODE: each cause, its size in shares, and what it means."""
    chance, topology, run = (summary["gaps"][key] for key in ("chance", "topology", "run"))
    topology_text = (
        "How far the ideal model on this graph, at this size, lies from the ODE. It is no fault."
    )
    run_text = "How far this run lies from the ideal model's mean. Only this can mean trouble."
    if not has_turns(summary):
        run, run_text = None, "None: this run is the ideal model."
        if chance is None:
            if margins := summary["shares_margin"]:
                chance = float(known_part(margins).max()) or None
            topology = summary["ode_distance"]
            topology_text += " Measured from this run, so it includes chance."
    return [
        ("Chance", chance, "How far 95% of ideal runs of this size stray from their mean."),
        ("Topology", topology, topology_text if summary["ode"] else "There is no ODE to compare."),
        ("This run", run, run_text),
    ]


def with_margin(value: float, margin: float | None) -> str:
    """The value has four digits and the margin two, with no exponent at everyday sizes."""
    shown = f"{float(f'{value:.4g}'):,.10g}"
    return shown if margin is None else f"{shown} +/- {float(f'{margin:.2g}'):,.10g}"


def label(value: object) -> str:
    """A setting's value as one would type it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def counted(number: object, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """With enough digits that only all reads as 100%, and only none as 0%."""
    nearest = min(share, 1 - share)
    return f"{share:.{max(1, -floor(log10(nearest)) - 1) if nearest > 0 else 0}%}"
