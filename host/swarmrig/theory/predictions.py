"""All that the theory says about an experiment."""

from collections.abc import Callable, Iterable

import numpy as np

from swarmrig.record.folder import GRAPH, RunFolder
from swarmrig.theory import bandits, best_option, polling, voter, weighted_voter
from swarmrig.theory.expansion import adjacency
from swarmrig.theory.markov import exact_consensus
from swarmrig.theory.statement import Setting, Statement, unless
from swarmrig.theory.switching import switching_rates

_BY_RULE: dict[str, Callable[[Setting], Iterable[Statement]]] = {
    "best-option": best_option.statements,
    "voter": voter.statements,
    "polling": polling.statements,
    "weighted-voter": weighted_voter.statements,
    **dict.fromkeys(
        ("ucb", "kl-ucb", "thompson", "social-ucb", "gosine", "aogb"), bandits.statements
    ),
}
_MOST_QUICK_ROBOTS = 20_000


def predict(setting: Setting) -> list[Statement]:
    name = setting.experiment.rule.name
    about_the_rule = _BY_RULE[name](setting) if name in _BY_RULE else []
    return [*_graph(setting), *about_the_rule, *_exact(setting)]


def predict_for(folder: RunFolder) -> list[Statement]:
    manifest = folder.manifest
    is_at_hand = (folder / GRAPH).exists() and manifest.graph.robots <= _MOST_QUICK_ROBOTS
    if not manifest.graph.complete and not is_at_hand:
        return [
            Statement("Theory", "For a graph this large, run `swarmrig theory` on the experiment.")
        ]
    return predict(Setting(manifest.experiment, folder.graph(), np.array(manifest.times), True))


def _graph(setting: Setting) -> Iterable[Statement]:
    graph = setting.graph
    least, most = int(graph.degrees.min()), int(graph.degrees.max())
    is_balanced = graph.robots > 1
    if not graph.complete:
        links = adjacency(graph)
        totals = links.sum(axis=1)
        heard = np.divide(1, totals, out=np.zeros(graph.robots), where=totals > 0) @ links
        is_balanced = bool(np.allclose(heard, 1))
    facts = {
        "connected": setting.is_strongly_connected,
        "regular": least == most,
        "doubly_stochastic": is_balanced,
    }
    listed = ", ".join(
        ("" if is_so else "not ") + name.replace("_", " ") for name, is_so in facts.items()
    )
    yield Statement(
        "Graph", f"It is {listed}. The least degree is {least}.", {**facts, "min_degree": least}
    )
    if refusal := unless("Expansion", setting.plain_graph):
        yield refusal
        return
    ranges = vars(setting.expansion)
    eta, phi = (
        f"{low:.4g}" if low == high else f"between {low:.4g} and {high:.4g}"
        for low, high in ranges.values()
    )
    yield Statement(
        "Expansion",
        f"The isoperimetric constant is {eta}, and the conductance {phi}.",
        dict(ranges),
    )


def _exact(setting: Setting) -> Iterable[Statement]:
    name, switching = "Exact chain", switching_rates(setting.experiment)
    if switching is None:
        return
    is_plain = setting.parameters.get("replace", True) or setting.graph.weights is None
    if refusal := unless(
        name, setting.as_modelled | {"replacement, on a weighted graph": bool(is_plain)}
    ):
        yield refusal
    elif (exact := exact_consensus(setting, switching)) is None:
        more = " `swarmrig theory` solves larger ones." * setting.is_quick
        yield Statement(name, f"It has too many states to solve, or consensus is too slow.{more}")
    else:
        listed = ", ".join(f"{chance:.6g}" for chance in exact.chances[1:])
        text = f"With no horizon, the chances of consensus on each option are {listed}"
        if exact.mean_time is not None:
            text += f", after a mean time of {exact.mean_time:.6g} (deviation {exact.sd_time:.4g})"
        yield Statement(name, text + ".", dict(vars(exact)))
