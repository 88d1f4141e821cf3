"""Formats that are not read. Each is named with a way to convert it, not taken for a table."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from swarmrig.errors import InputError
from swarmrig.experiment.topology.rows import Rows, matches


class _Format(NamedTuple):
    name: str
    opening: str  # a pattern for the start of the file
    remedy: str


_AS_GRAPHML = "Save it as GraphML"
_BINARY = [
    _Format(
        "an OpenDocument spreadsheet", r"PK\x03\x04.*opendocument", "Save it as .xlsx or as CSV."
    ),
    _Format("a Gephi project", r"PK\x03\x04.*Project_", f"{_AS_GRAPHML} with Gephi's Export."),
    _Format(
        "a numpy or scipy array",
        r"\x93NUMPY|PK\x03\x04.{9,60}\.npy",
        'Load it, and save it with scipy.io.mmwrite("net.mtx", matrix).',
    ),
    _Format("a zip archive", r"PK\x03\x04", "Unzip it, and give the network's own file."),
    _Format(
        "a tar, bzip2 or xz archive",
        r"BZh\d1AY|\xfd7zXZ|[^\n]{9,200}ustar ",
        "Unpack it, and give the network's own file.",
    ),
    _Format("an old Excel workbook", r"\xd0\xcf\x11\xe0", "Save it as .xlsx or as CSV."),
    _Format(
        "a MATLAB file",
        r"MATLAB \d\.\d MAT-file",
        'In MATLAB, save the matrix with writematrix(full(A), "net.csv").',
    ),
    _Format(
        "a Parquet file",
        r"PAR1\x15",
        'Convert it with pandas.read_parquet(FILE).to_csv("net.csv").',
    ),
]
_TEXT = [
    _Format(
        "in UCINET's DL format",
        r"(?i:dl)[\s,]+(?i:(n[rcm]?|format)\s*(=|\d+\s.*\bdata\s*:))",
        "Copy the rows below DATA: into a file of their own, and set topology.format to "
        '"matrix", "edges" or "adjacency-list" for a fullmatrix, an edgelist or a nodelist.',
    ),
    _Format(
        "in Graphviz's DOT format",
        r"(?:(?:/\*.*?\*/|//[^\n]*|#[^\n]*)\s*)*+(?i:(strict\s+)?(di)?graph)"
        r'(\s+(\w+|"[^"]*"))?\s*\{(?![\'}])',
        f"{_AS_GRAPHML}: with pydot installed, "
        'networkx.write_graphml(networkx.nx_pydot.read_dot(FILE), "net.graphml").',
    ),
    _Format(
        "in Cytoscape's JSON format",
        r'\{.*"elements"\s*:\s*\{\s*"(nodes|edges)"\s*:\s*\[\s*\{\s*"data"',
        'Convert it with json.dump({key: [item["data"] for item in items] for key, items in '
        'json.load(open(FILE))["elements"].items()}, open("net.json", "w")).',
    ),
    _Format(
        "an array as numpy prints it",
        r"(array\(|matrix\()\[\[|\[\[ *[-\d.]+ +[-\d.]",
        'Save the array with numpy.savetxt("net.txt", array).',
    ),
    _Format(
        "a sparse matrix as MATLAB or scipy prints it",
        r"(<[^>]*>\s*Coords\s+Values\s+)?(\(\d+, ?\d+\)[ \t]+[-\d.e]+\s+){2}",
        "Save it with scipy.io.mmwrite, or with MATLAB's writematrix(full(A), FILE).",
    ),
    _Format(
        "a matrix as R prints it or MATLAB spells it",
        r"\[,1\]|(\w+ *= *)?\[[\d., ]+;",
        "Save it with R's write.csv, or MATLAB's writematrix.",
    ),
    _Format(
        "a list or dictionary as Python prints it",
        r"\[\s*\(|\{\s*('|\d+:)|[\[(][^\n()\[\],]+,[^\n()\[\]]+[\])],?[ \t]*[\r\n]",
        'Make a graph of it, and save that: networkx.write_gml(networkx.Graph(data), "net.gml").',
    ),
    _Format(
        "a multiline adjacency list of networkx",
        r"(#[^\n]*\n)*+(\S+ 0\s+)*+\S+ \d+\r?\n\S+ \{['}]",
        'Convert it with networkx.write_gml(networkx.read_multiline_adjlist(FILE), "net.gml").',
    ),
    _Format("in GUESS's GDF format", r"nodedef>", f"{_AS_GRAPHML} with Gephi."),
    _Format("in NetDraw's VNA format", r"(?i:\*(node|tie) data)", f"{_AS_GRAPHML} with Gephi."),
    _Format(
        "in the LEDA format",
        r"(#[^\n]*\s+)*+LEDA\.GRAPH",
        'Convert it with networkx.write_graphml(networkx.read_leda(FILE), "net.graphml").',
    ),
]
# These look like any table, so only the extension tells them.
_BY_SUFFIX = {
    ".sif": _Format(
        "in Cytoscape's SIF format",
        "",
        "Drop its second column, as `cut -f 1,3- FILE > net.adjlist` does if tabs part them.",
    ),
    ".tgf": _Format("in the Trivial Graph Format", "", f"{_AS_GRAPHML} with yEd."),
    ".lgl": _Format(
        "in the LGL format",
        "",
        'Convert it with igraph.Graph.Read_Lgl(FILE, directed=False).write_graphml("net.graphml").',
    ),
}


def refuse_binary(path: Path, opening: str) -> None:
    _refuse_any(path, opening, _BINARY)


def refuse_other_text(path: Path, opening: str) -> None:
    by_suffix = [_BY_SUFFIX[end] for end in map(str.lower, path.suffixes[-2:]) if end in _BY_SUFFIX]
    _refuse_any(path, opening.lstrip(), _TEXT + by_suffix)


def refuse_metis(rows: Rows) -> None:
    """Below the counts of robots and edges, line i lists the neighbours of robot i."""
    counts = rows[0] if rows.widths[0] in (2, 3) else [""]
    if not all(cell.isdecimal() and len(cell) < 10 for cell in counts):
        return
    body = rows.below(1)
    if not 1 < len(body) <= int(counts[0]) or len(body.cells) != 2 * int(counts[1]):
        return
    if not matches(body.cells, r"\d{1,9}").all():
        return
    robots = np.repeat(body.lines - rows.lines[0], body.widths).astype(np.int64)
    neighbours = body.cells.cast("int64").to_numpy()
    there, back = np.sort(robots << 32 | neighbours), np.sort(neighbours << 32 | robots)
    if (there == back).all() and (robots != neighbours).all():
        raise InputError(
            f"{rows.path} is in the METIS format, which swarmrig does not read. Number its rows: "
            "grep -v '^%' FILE | awk 'NR > 1 {print NR - 1, $0}' > net.adjlist"
        )


def _refuse_any(path: Path, opening: str, formats: list[_Format]) -> None:
    for name, pattern, remedy in formats:
        if re.match(pattern, opening, re.DOTALL):
            raise InputError(f"{path} is {name}, which swarmrig does not read. {remedy}")
