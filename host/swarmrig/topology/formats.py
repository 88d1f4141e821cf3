"""Tells a file's format from its content, and hands it to the reader for that."""

import re
from pathlib import Path

from swarmrig import limits
from swarmrig.errors import InputError, suggest
from swarmrig.experiment.schema import Topology
from swarmrig.files import read_text
from swarmrig.topology import edge_lists, matrices
from swarmrig.topology.graph import Graph
from swarmrig.topology.graph_files import read_graph_file
from swarmrig.topology.listing import Listing
from swarmrig.topology.positions import read_positions
from swarmrig.topology.rows import read_rows

# Each format, with the keys that it takes besides directed
FORMATS = {
    "edges": {"weight", "columns", "header", "exact_names"},
    "adjacency-list": {"exact_names"},
    "matrix": {"weight", "header"},
    "matrix-market": {"weight"},
    "graphml": {"weight"},
    "gexf": {"weight"},
    "gml": {"weight"},
    "pajek": {"weight"},
    "json": {"weight"},
}
_OTHER_NAMES = {
    **dict.fromkeys(("edgelist", "edge-list"), "edges"),
    **dict.fromkeys(("adjacency", "adjacency-matrix"), "matrix"),
    "adjlist": "adjacency-list",
    "mtx": "matrix-market",
    "node-link": "json",
}
_OPENINGS = {
    "graphml": r"(?s)\A\s*(?=<).*?<graphml\b",
    "gexf": r"(?s)\A\s*(?=<).*?<gexf\b",
    "json": r'\A\s*(\{\s*["}]|\[\s*[\[{])',
    "gml": r'(?m)(^|")[ \t]*graph\s*\[',
    "matrix-market": r"\A%%MatrixMarket",
    "pajek": r"(?im)^\*vertices\s+\d",
}
_OPENING_CHARACTERS = 1 << 14


def read_graph(settings: Topology) -> Graph:
    if settings.edges is not None:
        return edge_lists.inline_edges(settings.edges, settings).graph("topology.edges")
    if settings.positions is not None:
        return read_positions(Path(settings.positions), settings)
    path = Path(settings.file or "")
    return _read_file(path, read_text(path, limits.TOPOLOGY_BYTES), settings).graph(path)


def _read_file(path: Path, text: str, settings: Topology) -> Listing:
    if not text or text.isspace():
        raise InputError(f"{path} is empty: it has no rows of data.")
    opening = text[:_OPENING_CHARACTERS]
    kind = _chosen(settings.format) if settings.format else _evident(path, opening)
    for key in sorted(settings.given().keys() & FORMATS["edges"] - FORMATS[kind or "edges"]):
        raise InputError(f"topology.{key} has no meaning for {path}, which is {kind}. Remove it.")
    match kind:
        case None | "edges" if re.search(r"(?m)[\s,;]\{'.*\}\s*$", opening):
            return edge_lists.read_networkx_edges(path, text, settings)
        case None | "edges":
            rows = read_rows(path, text)
            may_be_matrix = not (kind or settings.columns or type(settings.weight) is int)
            matrix = matrices.read_if_matrix(rows, settings) if may_be_matrix else None
            return matrix or edge_lists.read_edge_table(rows, settings)
        case "adjacency-list":
            return edge_lists.read_adjacency_list(read_rows(path, text), settings)
        case "matrix":
            return matrices.read_matrix(read_rows(path, text), settings)
        case "matrix-market":
            return matrices.read_matrix_market(path, text, settings)
        case _:
            return read_graph_file(path, text, kind, settings)


def _chosen(name: str) -> str:
    kind = _OTHER_NAMES.get(name, name)
    if kind not in FORMATS:
        raise InputError(f"topology.format = {name!r} is not known. {suggest(name, FORMATS)}")
    return kind


def _evident(path: Path, opening: str) -> str | None:
    """None for a table, whose rows must be looked at."""
    for kind, pattern in _OPENINGS.items():
        if re.search(pattern, opening):
            return kind
    if re.match(r"\s*(<\?xml|<!doctype|(strict\s+)?(di)?graph\b[^\n{]*\s*\{\s)", opening, re.I):
        raise InputError(f"{path} is in no format that swarmrig reads. Save it as GraphML.")
    # A damaged file should be met by its own reader, and not be taken for a table of words.
    for suffix in path.suffixes[-2:]:
        kind = _OTHER_NAMES.get(suffix[1:].lower(), suffix[1:].lower())
        if kind in ("adjacency-list", *_OPENINGS):
            return kind
    return None
