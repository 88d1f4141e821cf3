"""Graphs, matrices, data frames and positions from Python, as values for [topology].

Each becomes an `UnsavedFile`. A graph or a matrix is planned as it is, and its text is made only
for the run's folder. A data frame is read from its CSV, because the table reader works on cells of
text, and its guesses and checks must be the same when the folder's copy runs.
"""

import csv
import io
import json
from collections.abc import Iterator, Mapping, Set
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import coo_array, csr_array, issparse

from swarmrig.errors import InputError
from swarmrig.experiment.topology.parsed import NO_ATTRIBUTES, Edge, ParsedGraph, by_id, parsing
from swarmrig.experiment.unsaved import UnsavedFile
from swarmrig.support import limits
from swarmrig.support.garbage import not_collecting

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

_ENDS = {"source", "target"}  # in the saved file these keys of a link hold its ends
_JSON_SCALARS = (float, int, str, type(None))


def as_settings(topology: object) -> dict[str, Any]:
    """The [topology] table for an object, or for a mapping with one as `graph` or `positions`."""
    if isinstance(topology, Path):
        return {"file": topology}
    settings = dict(topology) if isinstance(topology, Mapping) else {"graph": topology}
    if "graph" in settings:
        if "file" in settings:
            raise InputError("topology.graph and topology.file clash. Keep only one.")
        settings |= _graph_settings(settings.pop("graph"), settings)
    if isinstance(edges := settings.get("edges"), Set | Iterator):  # such as networkx's G.edges
        settings["edges"] = list(edges)
    if not isinstance(settings.get("positions"), str | Path | UnsavedFile | int | float | None):
        settings["positions"] = _positions_file(settings["positions"])
    return settings


def _graph_settings(graph: object, settings: Mapping[str, Any]) -> dict[str, Any]:
    if hasattr(graph, "adj") and hasattr(graph, "is_directed"):
        return {"file": _network_file(graph)}
    if hasattr(graph, "to_csv"):
        return _frame_settings(graph, settings)
    if issparse(graph) or isinstance(graph, np.ndarray):
        return {"file": _matrix_file(graph)}
    raise InputError(
        f"topology: a {type(graph).__name__} makes no graph. Give a mapping of keys, a networkx "
        "graph, a numpy or scipy matrix, or a data frame."
    )


def _frame_settings(frame: "pd.DataFrame", settings: Mapping[str, Any]) -> dict[str, Any]:
    columns = set(map(str, getattr(frame, "columns", ())))
    if len(columns) == len(frame) and columns == set(map(str, frame.index)):
        return {"file": _csv_file("matrix.csv", frame), "format": "matrix", "header": True}
    # An index of words, or with a name, holds robots. Any other only numbers the rows.
    has_index = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    chosen = np.array(settings.get("columns"), object).ravel().tolist()
    if any(type(column) is int for column in [*chosen, settings.get("weight")]):
        has_index = False  # a number counts the frame's own columns
    # Columns that pandas has numbered have no header, and 0,1 may well be an edge.
    is_numbered = list(getattr(frame, "columns", ())) == list(range(len(columns)))
    header = has_index or not is_numbered
    return {"file": _csv_file("table.csv", frame, index=has_index, header=header), "header": header}


def _csv_file(name: str, frame: "pd.DataFrame", **options: object) -> UnsavedFile:
    text = frame.to_csv(**options)
    if any(mark in text for mark in ("#", "%", "//")):  # quoted, these cannot begin a comment
        text = frame.to_csv(quoting=csv.QUOTE_ALL, **options)
    return UnsavedFile(name, text.encode)


@not_collecting()
def _network_file(graph: "nx.Graph") -> UnsavedFile:
    """Copies what it needs, so that a later change to the graph changes no experiment."""
    names = {node: str(node) for node in graph}
    # In Python the nodes are the names, so a `label` must not take their place.
    with parsing(Path("graph.json"), "json"):
        nodes = by_id(
            (names[node], _as_in_json(data) | {"id": names[node], "label": names[node]})
            for node, data in graph.nodes.data()
        )
    edges: list[Edge] = [
        (names[source], names[target], _as_in_json(data, _ENDS) if data else NO_ATTRIBUTES, None)
        for source, target, data in graph.edges(data=True)
    ]
    network = ParsedGraph(nodes, edges, graph.is_directed())
    return UnsavedFile("graph.json", partial(_node_link, network), network)


def _as_in_json(attributes: dict[object, object], skip: Set[str] = set()) -> dict[str, object]:
    """The attributes as they will read from the saved file, so that a second run is the same."""
    return {str(key): _json_value(value) for key, value in attributes.items() if key not in skip}


def _json_value(value: object) -> object:
    if hasattr(value, "tolist"):  # a numpy array or number
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_json_value(item) for item in value]
    if isinstance(value, dict):
        return _as_in_json(value)
    return value if isinstance(value, _JSON_SCALARS) else str(value)


@not_collecting()
def _node_link(network: ParsedGraph) -> bytes:
    links = [{**data, "source": a, "target": b} for a, b, data, _ in network.edges]
    nodes = list(network.nodes.values())
    return json.dumps({"directed": network.directed, "nodes": nodes, "links": links}).encode()


def _matrix_file(matrix: Any) -> UnsavedFile:
    if matrix.ndim != 2 or len(set(matrix.shape)) > 1 or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"topology: an adjacency matrix is square and holds numbers, and this has the shape "
            f'{matrix.shape} and holds {matrix.dtype}. For edges, pass {{"edges": array}}.'
        )
    entries = coo_array(matrix, dtype=float, copy=True)
    # A matrix that makes no graph is left to the reader of the text, which says where it is wrong.
    is_fit = np.isfinite(entries.data).all() and matrix.shape[0] <= limits.ROBOTS
    parsed = csr_array(entries) if is_fit else None
    return UnsavedFile("matrix.mtx", partial(_matrix_market, entries), parsed)


def _matrix_market(entries: coo_array) -> bytes:
    from scipy.io import mmwrite

    mmwrite(buffer := io.BytesIO(), entries, symmetry="general")
    return buffer.getvalue()


def _positions_file(positions: Any) -> UnsavedFile:
    import pandas as pd

    if hasattr(positions, "to_csv"):
        is_named = not isinstance(positions.index, pd.RangeIndex)
        return _csv_file("positions.csv", positions, index=is_named, index_label="name")
    names = [*map(str, positions)] if isinstance(positions, Mapping) else None
    try:
        points = np.array([*positions.values()] if names else positions, float)
    except (TypeError, ValueError):
        points = np.zeros(0)
    if points.shape[1:] not in ((2,), (3,)):
        raise InputError("topology.positions needs a file, or x, y and perhaps z for each robot.")
    return _positions_file(pd.DataFrame(points, names, [*"xyz"[: points.shape[1]]]))
