"""All that the theory says about an experiment."""

import numpy as np

from swarmrig.record.folder import GRAPH, RunFolder
from swarmrig.support.budget import Budget, OverBudget
from swarmrig.theory.catalogue import look_up, switching_rates
from swarmrig.theory.expansion import adjacency
from swarmrig.theory.markov import exact_consensus
from swarmrig.theory.statement import QUICK, Setting, Statement, left_out, unless


def predict(setting: Setting) -> list[Statement]:
    about_the_rule = look_up(setting.built_in).statements(setting)
    return [_graph(setting), _expansion(setting), *about_the_rule, *_exact(setting)]


def predict_for(folder: RunFolder) -> list[Statement]:
    manifest, facts = folder.manifest, folder.manifest.graph
    if not facts.complete:
        # The kernel does not store the very largest graphs.
        steps = 100 * facts.robots + 20 * facts.edges if (folder / GRAPH).exists() else np.inf
        try:
            Budget("the theory of a graph this large", QUICK).spend(steps)
        except OverBudget as reason:
            return [left_out("Theory", reason, QUICK)]
    has_sensors = any(board.has_sensor for board in folder.boards())
    times = np.array(manifest.times)
    return predict(
        Setting(folder.experiment, folder.graph(), times, manifest.built_in, QUICK, has_sensors)
    )


def _graph(setting: Setting) -> Statement:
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
    listed = ", ".join(name if is_so else f"not {name}" for name, is_so in facts.items())
    text = f"It is {listed.replace('_', ' ')}. The least degree is {least}."
    return Statement("Graph", text, {**facts, "min_degree": least})


def _expansion(setting: Setting) -> Statement:
    if refusal := unless("Expansion", setting.plain_graph):
        return refusal
    found = setting.expansion
    ranges = {"isoperimetric": found.isoperimetric, "conductance": found.conductance}
    eta, phi = (
        f"{low:.4g}" if low == high else f"between {low:.4g} and {high:.4g}"
        for low, high in ranges.values()
    )
    text = f"The isoperimetric constant is {eta}, and the conductance {phi}."
    if found.is_rough and found.conductance[0] < found.conductance[1]:
        text += " The spectral gap, which gives closer bounds, would take too long to work out."
    return Statement("Expansion", text, dict(ranges))


def _exact(setting: Setting) -> list[Statement]:
    name = "Exact chain"
    switching = switching_rates(setting, Budget("each poll's chances", setting.steps))
    if switching is None:
        return []
    is_plain = setting.parameters.get("replace", True) or setting.graph.weights is None
    assumptions = setting.as_modelled | {"replacement, on a weighted graph": bool(is_plain)}
    if refusal := unless(name, assumptions):
        return [refusal]
    try:
        exact = exact_consensus(setting, switching)
    except OverBudget as reason:
        return [left_out(name, reason, setting.steps)]
    if exact is None:
        return [Statement(name, "Left out: consensus is so slow that rounding swamps the answer.")]
    listed = ", ".join(f"{chance:.6g}" for chance in exact.chances[1:])
    text = f"With no horizon, the chances of consensus on each option are {listed}"
    if exact.mean_time is not None:
        text += f", after a mean time of {exact.mean_time:.6g} (deviation {exact.sd_time:.4g})"
    return [Statement(name, text + ".", dict(vars(exact)))]
