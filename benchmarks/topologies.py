"""Each kind of graph, each file format and each Python object, in a kernel run to t = 3."""

import json
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import networkx as nx
import numpy as np
from scipy.io import mmwrite

from benchmarks.measure import run
from benchmarks.scaling import SCALES, scaling_heading, time_job, time_run
from swarmrig.experiment.schema import Kind

_SHORT = {"engine": "kernel", "horizon": 3}
_EDGES = 100_000


@cache
def graph(scale: int) -> nx.Graph:
    return nx.gnm_random_graph(_EDGES * scale // 5, _EDGES * scale, seed=1)


def _write_words(graph: nx.Graph, path: Path) -> None:
    path.write_text("from,to\n" + "".join(f"r{a},r{b}\n" for a, b in graph.edges))


def _write_matrix(graph: nx.Graph, path: Path) -> None:
    """With as many cells as the graph has edges."""
    cells = np.triu(np.random.default_rng(1).random([int(len(graph.edges) ** 0.5)] * 2) < 0.05, 1)
    np.savetxt(path, cells | cells.T, "%d", ",")


WRITERS: dict[str, tuple[str, Callable[[nx.Graph, Path], object]]] = {
    "Edge list of numbers": ("txt", partial(nx.write_edgelist, data=False)),
    "The same, gzipped": ("txt.gz", partial(nx.write_edgelist, data=False)),
    "Edge list of words": ("csv", _write_words),
    "Adjacency list": ("adjlist", nx.write_adjlist),
    "Matrix of 10^5 cells": ("matrix.csv", _write_matrix),
    "Matrix Market": ("mtx", lambda graph, path: mmwrite(path, nx.to_scipy_sparse_array(graph))),
    "JSON": ("json", lambda graph, path: path.write_text(json.dumps(nx.node_link_data(graph)))),
    "GraphML": ("graphml", nx.write_graphml),
    "GEXF": ("gexf", nx.write_gexf),
    "GML": ("gml", nx.write_gml),
    "Pajek": ("net", nx.write_pajek),
}
OBJECTS: dict[str, Callable[[nx.Graph], Any]] = {
    "networkx graph": lambda graph: graph,
    "scipy matrix": nx.to_scipy_sparse_array,
    "Data frame": nx.to_pandas_edgelist,
}


def main() -> None:
    for kind in ("complete", "ring"):  # each compiles a form of the kernel
        run(**_SHORT, topology={"kind": kind})
    scaling_heading("10^5 robots")
    for kind in get_args(Kind):
        time_run(f"`{kind}`", lambda x, k=kind: _SHORT | {"topology": {"kind": k, "n": x * 10**5}})
    print()
    scaling_heading("10^5 edges")
    with TemporaryDirectory() as folder:
        for name, (suffix, write) in WRITERS.items():
            paths = {scale: Path(folder, f"{scale}.{suffix}") for scale in SCALES}
            for scale, path in paths.items():
                write(graph(scale), path)
            time_run(name, lambda x, paths=paths: _SHORT | {"topology": {"file": str(paths[x])}})
        time_run("Positions", lambda x: _SHORT | {"topology": _positions(Path(folder), x)})
    for name, convert in OBJECTS.items():
        objects = {scale: convert(graph(scale)) for scale in SCALES}
        time_job(name, None, lambda x, objects=objects: run(**_SHORT, topology=objects[x]))


def _positions(folder: Path, scale: int) -> dict[str, Any]:
    path, robots = folder / f"{scale}.positions.csv", _EDGES * scale // 5
    if not path.exists():
        np.savetxt(path, np.random.default_rng(1).random((robots, 2)), "%.7f", ",")
    return {"positions": str(path), "radius": (10 / np.pi / robots) ** 0.5}
