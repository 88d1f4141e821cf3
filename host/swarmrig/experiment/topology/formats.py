"""Tells a file's format from its content, and hands it to the reader for that."""

import re
from pathlib import Path

from scipy.sparse import csr_array

from swarmrig.errors import InputError, suggest
from swarmrig.experiment.schema import Topology
from swarmrig.experiment.tables import files
from swarmrig.experiment.tables.rows import split_rows, with_corner
from swarmrig.experiment.topology import adjacency_lists, edge_lists, graph_files, matrices
from swarmrig.experiment.topology.keys import FILE_KEYS, FORMAT_KEYS
from swarmrig.experiment.topology.listing import Listing
from swarmrig.experiment.topology.matrix_market import read_matrix_market
from swarmrig.experiment.topology.other_formats import refuse_other_text
from swarmrig.experiment.topology.parsed import ParsedGraph
from swarmrig.experiment.topology.positions import read_positions
from swarmrig.experiment.unsaved import UnsavedFile
from swarmrig.model.graph import Graph
from swarmrig.support.files import as_text

_OTHER_NAMES = {
    **dict.fromkeys(("edgelist", "edge-list"), "edges"),
    **dict.fromkeys(("adjacency", "adjacency-matrix"), "matrix"),
    "adjlist": "adjacency-list",
    "mtx": "matrix-market",
    "node-link": "json",
}
# What shows each format in the opening of a file. The first that is found counts.
_OPENINGS = {
    "graphml": r"(?s)\A\s*(?=<).*?<graphml\b",
    "gexf": r"(?s)\A\s*(?=<).*?<gexf\b",
    "json": r'\A\s*(\{\s*["}]|\[\s*[\[{])',
    "gml": r'(^|["\r\n])[ \t]*graph\s*\[',
    "matrix-market": r"\A\s*%%MatrixMarket",
    "pajek": r"(?i)(^|[\r\n])[ \t]*\*vertices\s+\d",
    "adjacency-list": adjacency_lists.FROM_NETWORKX,
}


def read_graph(settings: Topology) -> Graph:
    if settings.edges is not None:
        return edge_lists.inline_edges(settings.edges, settings).graph("topology.edges")
    if settings.positions is not None:
        rows = files.load_rows(settings.positions, "topology", settings.sheet)
        return read_positions(rows, settings)
    file = settings.file or ""
    return _read_listing(file, settings).graph(Path(file) if isinstance(file, str) else file.path)


def _read_listing(file: str | UnsavedFile, settings: Topology) -> Listing:
    if isinstance(file, UnsavedFile) and not settings.format:
        if isinstance(file.parsed, ParsedGraph):
            _refuse_unused_keys(file.path, "json", settings)
            return graph_files.network_listing(file.path, file.parsed, "json", settings)
        if isinstance(file.parsed, csr_array):
            _refuse_unused_keys(file.path, "matrix-market", settings)
            return matrices.matrix_listing(file.path, file.parsed.copy(), None, settings)
    path, content = files.load(file)
    kind = _named_format(settings.format) if settings.format else _evident_format(path, content)
    _refuse_unused_keys(path, kind or "edges", settings)
    if kind in ("graphml", "gexf"):  # XML declares its own encoding
        return graph_files.read_graph_file(path, content, kind, settings)
    if kind in (None, "edges", "matrix", "adjacency-list"):
        text = files.table_text(path, content, "topology", settings.sheet)
        del content  # a large file need not be held twice
        return _read_table(path, text, kind, settings)
    text = as_text(path, content)
    del content
    if kind == "matrix-market":
        return read_matrix_market(path, text, settings)
    return graph_files.read_graph_file(path, text, kind, settings)


def _read_table(path: Path, text: str, kind: str | None, settings: Topology) -> Listing:
    """Where the format is not known, the rows tell a matrix from a list of edges."""
    if kind == "adjacency-list":
        return adjacency_lists.read_adjacency_list(path, text, settings)
    if kind != "matrix" and re.search(edge_lists.FROM_NETWORKX, text[: files.OPENING_BYTES]):
        return edge_lists.read_networkx_edges(path, text, settings)
    if kind is None:
        adjacency_lists.refuse_as_edges(path, text)
    rows = split_rows(path, text, "topology")
    if text.startswith('"'):  # R quotes its headings
        rows = with_corner(rows)
    if kind == "matrix":
        return matrices.read_matrix(rows, settings)
    may_be_matrix = not (kind or settings.columns or type(settings.weight) is int)
    matrix = matrices.read_if_matrix(rows, settings) if may_be_matrix else None
    return matrix or edge_lists.read_edge_table(rows, settings)


def _refuse_unused_keys(path: Path, kind: str, settings: Topology) -> None:
    if key := min(settings.given().keys() & (FILE_KEYS - FORMAT_KEYS[kind]), default=None):
        raise InputError(f"topology.{key} has no meaning for {path}, which is {kind}. Remove it.")


def _named_format(name: str) -> str:
    kind = _OTHER_NAMES.get(name, name)
    if kind not in FORMAT_KEYS:
        raise InputError(f"topology.format = {name!r} is not known. {suggest(name, FORMAT_KEYS)}")
    return kind


def _evident_format(path: Path, content: bytes) -> str | None:
    """None for a table, whose rows must be looked at."""
    if files.is_workbook(content):
        return None
    opening = files.opening_of(content)
    refuse_other_text(path, opening)
    for kind, pattern in _OPENINGS.items():
        if re.search(pattern, opening):
            return kind
    if re.match(r"\s*(<\?xml|<!doctype|<html)", opening, re.I):
        raise InputError(f"{path} is in no format that swarmrig reads. Save it as GraphML.")
    # A damaged file should be met by its own reader, and not be taken for a table of words.
    for suffix in path.suffixes[-2:]:
        kind = _OTHER_NAMES.get(suffix[1:].lower(), suffix[1:].lower())
        if kind in _OPENINGS:
            return kind
    return None
