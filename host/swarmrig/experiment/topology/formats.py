"""Tells a file's format from its content, and hands it to the reader for that."""

import re
from pathlib import Path

from swarmrig.errors import InputError, suggest
from swarmrig.experiment.schema import Topology
from swarmrig.experiment.topology import adjacency_lists, edge_lists, matrices
from swarmrig.experiment.topology.graph_files import read_graph_file
from swarmrig.experiment.topology.listing import Listing
from swarmrig.experiment.topology.matrix_market import read_matrix_market
from swarmrig.experiment.topology.other_formats import refuse_binary, refuse_other_text
from swarmrig.experiment.topology.positions import read_positions
from swarmrig.experiment.topology.rows import Rows, read_rows, with_corner
from swarmrig.experiment.topology.workbooks import is_workbook, table_text
from swarmrig.model.graph import Graph
from swarmrig.support import limits
from swarmrig.support.files import as_text, read_bytes

# Each format, with the keys that it takes besides directed
FORMATS = {
    "edges": {
        "weight",
        "columns",
        "header",
        "exact_names",
        "sheet",
        "ignore_times",
        "ignore_counts",
    },
    "adjacency-list": {"header", "exact_names", "sheet", "ignore_counts"},
    "matrix": {"weight", "header", "sheet"},
    "matrix-market": {"weight"},
    "graphml": {"weight"},
    "gexf": {"weight", "ignore_times"},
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
    "gml": r'(^|["\r\n])[ \t]*graph\s*\[',
    "matrix-market": r"\A\s*%%MatrixMarket",
    "pajek": r"(?i)(^|[\r\n])[ \t]*\*vertices\s+\d",
    "adjacency-list": adjacency_lists.FROM_NETWORKX,
}
_OPENING_BYTES = 1 << 14


def read_graph(settings: Topology) -> Graph:
    if settings.edges is not None:
        return edge_lists.inline_edges(settings.edges, settings).graph("topology.edges")
    path = Path(settings.positions or settings.file or "")
    if settings.positions is not None:
        text = table_text(path, _content(path), settings.sheet)
        return read_positions(read_rows(path, text), settings)
    return _listing(path, settings).graph(path)


def _listing(path: Path, settings: Topology) -> Listing:
    content = _content(path)
    kind = _chosen(settings.format) if settings.format else _evident(path, content)
    for key in sorted(settings.given().keys() & FORMATS["edges"] - FORMATS[kind or "edges"]):
        raise InputError(f"topology.{key} has no meaning for {path}, which is {kind}. Remove it.")
    if kind in ("graphml", "gexf"):  # XML declares its own encoding
        return read_graph_file(path, content, kind, settings)
    is_table = "sheet" in FORMATS[kind or "edges"]
    text = table_text(path, content, settings.sheet) if is_table else as_text(path, content)
    del content  # a large file need not be held twice
    match kind:
        case None | "edges" if re.search(r"(?m)[\s,;]\{'.*\}\s*$", text[:_OPENING_BYTES]):
            return edge_lists.read_networkx_edges(path, text, settings)
        case None | "edges":
            if kind is None:
                adjacency_lists.refuse_as_edges(path, text)
            rows = _table_rows(path, text)
            may_be_matrix = not (kind or settings.columns or type(settings.weight) is int)
            matrix = matrices.read_if_matrix(rows, settings) if may_be_matrix else None
            return matrix or edge_lists.read_edge_table(rows, settings)
        case "adjacency-list":
            return adjacency_lists.read_adjacency_list(path, text, settings)
        case "matrix":
            return matrices.read_matrix(_table_rows(path, text), settings)
        case "matrix-market":
            return read_matrix_market(path, text, settings)
        case _:
            return read_graph_file(path, text, kind, settings)


def _table_rows(path: Path, text: str) -> Rows:
    rows = read_rows(path, text)
    return with_corner(rows) if text.startswith('"') else rows  # R quotes its headings


def _content(path: Path) -> bytes:
    content = read_bytes(path, limits.TOPOLOGY_BYTES)
    if not content or content.isspace():
        raise InputError(f"{path} is empty: it has no rows of data.")
    if not is_workbook(content):
        refuse_binary(path, _opening(content))
    return content


def _opening(content: bytes) -> str:
    """The marks of every format are ASCII, so they show through in any of the encodings."""
    start = re.sub(rb"\A(\xef\xbb\xbf|\xff\xfe|\xfe\xff)|\0", b"", content[:_OPENING_BYTES])
    return start.decode("latin-1")


def _chosen(name: str) -> str:
    kind = _OTHER_NAMES.get(name, name)
    if kind not in FORMATS:
        raise InputError(f"topology.format = {name!r} is not known. {suggest(name, FORMATS)}")
    return kind


def _evident(path: Path, content: bytes) -> str | None:
    """None for a table, whose rows must be looked at."""
    if is_workbook(content):
        return None
    opening = _opening(content)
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
