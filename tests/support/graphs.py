"""Reading small topology files, and saying what came out."""

from pathlib import Path

from swarmrig.experiment.loading import load_experiment
from swarmrig.experiment.topology import build_graph


def graph_of(topology):
    return build_graph(load_experiment({"topology": topology}).topology, 1, 10**7)[0]


def read(content, key="file", name="net.csv", **settings):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return graph_of({key: name, **settings})


def edges_of(graph):
    return {(graph.name(robot), graph.name(other)) for robot, other in graph.pairs().tolist()}


def pairs_of(graph):
    return set(map(frozenset, edges_of(graph)))


def weights_of(graph):
    askers = [robot for robot, degree in enumerate(graph.degrees) for _ in range(degree)]
    arcs = zip(askers, graph.targets.tolist(), graph.weights.tolist(), strict=True)
    return {(graph.name(a), graph.name(b)): w for a, b, w in arcs if graph.directed or a < b}
