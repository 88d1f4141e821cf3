"""Graphs and matrices from Python. Each is saved as a file and read like any other."""

import csv
import io
import json
from collections.abc import Iterator, Mapping, Set
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.sparse import coo_array, issparse

from swarmrig.errors import InputError
from swarmrig.support.files import short_digest
from swarmrig.support.garbage import not_collecting


def as_settings(topology: Any) -> dict[str, Any]:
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
    if not isinstance(settings.get("positions"), str | Path | int | float | None):
        settings["positions"] = _saved("positions.csv", _positions_csv(settings["positions"]))
    return settings


def _graph_settings(graph: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    if hasattr(graph, "adj") and hasattr(graph, "is_directed"):
        return {"file": _saved("graph.json", _node_link(graph))}
    if hasattr(graph, "to_csv"):
        return _frame_settings(graph, settings)
    if issparse(graph) or isinstance(graph, np.ndarray):
        return {"file": _saved("matrix.mtx", _matrix_market(graph))}
    raise InputError(
        f"topology: a {type(graph).__name__} makes no graph. Give a mapping of keys, a networkx "
        "graph, a numpy or scipy matrix, or a data frame."
    )


def _frame_settings(frame: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    columns = set(map(str, getattr(frame, "columns", ())))
    if len(columns) == len(frame) and columns == set(map(str, frame.index)):
        return {"file": _saved("matrix.csv", _csv(frame)), "format": "matrix", "header": True}
    # An index of words, or with a name, holds robots. Any other only numbers the rows.
    has_index = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    chosen = np.array(settings.get("columns"), object).ravel().tolist()
    if any(type(column) is int for column in [*chosen, settings.get("weight")]):
        has_index = False  # a number counts the frame's own columns
    # Columns that pandas has numbered have no header, and 0,1 may well be an edge.
    is_numbered = list(getattr(frame, "columns", ())) == list(range(len(columns)))
    header = has_index or not is_numbered
    text = _csv(frame, index=has_index, header=header)
    return {"file": _saved("table.csv", text), "header": header}


def _csv(frame: Any, **options: Any) -> str:
    text = str(frame.to_csv(**options))
    if any(mark in text for mark in ("#", "%", "//")):  # a frame has no comments
        return str(frame.to_csv(quoting=csv.QUOTE_ALL, **options))
    return text


@not_collecting()
def _node_link(graph: Any) -> str:
    def plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else str(value)

    def named(attributes: Mapping[Any, Any]) -> dict[str, Any]:
        return {str(key): value for key, value in attributes.items()}

    # In Python the nodes are the names, so a `label` must not take their place.
    nodes = [named(data) | dict.fromkeys(("id", "label"), str(n)) for n, data in graph.nodes.data()]
    names = dict(zip(graph, map(str, graph), strict=True))
    links = [
        (data and named(data)) | {"source": names[source], "target": names[target]}
        for source, target, data in graph.edges(data=True)
    ]
    data = {"directed": graph.is_directed(), "nodes": nodes, "links": links}
    return json.dumps(data, default=plain, skipkeys=True)


def _matrix_market(matrix: Any) -> str:
    from scipy.io import mmwrite

    if matrix.ndim != 2 or len(set(matrix.shape)) > 1 or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"topology: an adjacency matrix is square and holds numbers, and this has the shape "
            f'{matrix.shape} and holds {matrix.dtype}. For edges, pass {{"edges": array}}.'
        )
    buffer = io.BytesIO()
    mmwrite(buffer, coo_array(matrix, dtype=float), symmetry="general")
    return buffer.getvalue().decode()


def _positions_csv(positions: Any) -> str:
    import pandas as pd

    if hasattr(positions, "to_csv"):
        is_named = not isinstance(positions.index, pd.RangeIndex)
        return _csv(positions, index=is_named, index_label="name")
    names = [*map(str, positions)] if isinstance(positions, Mapping) else None
    try:
        points = np.array([*positions.values()] if names else positions, float)
    except (TypeError, ValueError):
        points = np.zeros(0)
    if points.shape[1:] not in ((2,), (3,)):
        raise InputError("topology.positions needs a file, or x, y and perhaps z for each robot.")
    return _positions_csv(pd.DataFrame(points, names, [*"xyz"[: points.shape[1]]]))


@cache
def _scratch() -> TemporaryDirectory[str]:
    """Removed when the interpreter ends. By then each run's folder has its own copy."""
    return TemporaryDirectory(prefix="swarmrig-topologies-")


def _saved(name: str, text: str) -> str:
    path = Path(_scratch().name, short_digest(text), name)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return str(path)
