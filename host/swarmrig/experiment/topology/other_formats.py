"""Formats that are not read. Each is named with a way to convert it, not taken for a table."""

from pathlib import Path

import numpy as np

from swarmrig.errors import InputError
from swarmrig.experiment.tables.files import refuse_formats
from swarmrig.experiment.tables.rows import Rows, matches
from swarmrig.experiment.topology.statements import first_row_numbers

_AS_GRAPHML = "Save it as GraphML"
_BY_OPENING = {
    "in UCINET's DL format": (
        r"(?i:dl)[\s,]+(?i:(n[rcm]?|format)\s*(=|\d+\s.*\bdata\s*:))",
        "Copy the rows below DATA: into a file of their own, and set topology.format to "
        '"matrix", "edges" or "adjacency-list" for a fullmatrix, an edgelist or a nodelist.',
    ),
    "in Graphviz's DOT format": (
        r"(?:(?:/\*.*?\*/|//[^\n]*|#[^\n]*)\s*)*+(?i:(strict\s+)?(di)?graph)"
        r'(\s+(\w+|"[^"]*"))?\s*\{(?![\'}])',
        f"{_AS_GRAPHML}: with pydot installed, "
        'networkx.write_graphml(networkx.nx_pydot.read_dot(FILE), "net.graphml").',
    ),
    "in Cytoscape's JSON format": (
        r'\{.*"elements"\s*:\s*\{\s*"(nodes|edges)"\s*:\s*\[\s*\{\s*"data"',
        'Convert it with json.dump({key: [item["data"] for item in items] for key, items in '
        'json.load(open(FILE))["elements"].items()}, open("net.json", "w")).',
    ),
    "an array as numpy prints it": (
        r"(array\(|matrix\()\[\[|\[\[ *[-\d.]+ +[-\d.]",
        'Save the array with numpy.savetxt("net.txt", array).',
    ),
    "a sparse matrix as MATLAB or scipy prints it": (
        r"(<[^>]*>\s*Coords\s+Values\s+)?(\(\d+, ?\d+\)[ \t]+[-\d.e]+\s+){2}",
        "Save it with scipy.io.mmwrite, or with MATLAB's writematrix(full(A), FILE).",
    ),
    "a matrix as R prints it or MATLAB spells it": (
        r"\[,1\]|(\w+ *= *)?\[[\d., ]+;",
        "Save it with R's write.csv, or MATLAB's writematrix.",
    ),
    "a list or dictionary as Python prints it": (
        r"\[\s*\(|\{\s*('|\d+:)|[\[(][^\n()\[\],]+,[^\n()\[\]]+[\])],?[ \t]*[\r\n]",
        'Make a graph of it, and save that: networkx.write_gml(networkx.Graph(data), "net.gml").',
    ),
    "a multiline adjacency list of networkx": (
        r"(#[^\n]*\n)*+(\S+ 0\s+)*+\S+ \d+\r?\n\S+ \{['}]",
        'Convert it with networkx.write_gml(networkx.read_multiline_adjlist(FILE), "net.gml").',
    ),
    "in GUESS's GDF format": (r"nodedef>", f"{_AS_GRAPHML} with Gephi."),
    "in NetDraw's VNA format": (r"(?i:\*(node|tie) data)", f"{_AS_GRAPHML} with Gephi."),
    "in the LEDA format": (
        r"(#[^\n]*\s+)*+LEDA\.GRAPH",
        'Convert it with networkx.write_graphml(networkx.read_leda(FILE), "net.graphml").',
    ),
}
# These look like any table, so their patterns are for the file's extension.
_BY_SUFFIX = {
    "in Cytoscape's SIF format": (
        r"\.sif$",
        "Drop its second column, as `cut -f 1,3- FILE > net.adjlist` does if tabs part them.",
    ),
    "in the Trivial Graph Format": (r"\.tgf$", f"{_AS_GRAPHML} with yEd."),
    "in the LGL format": (
        r"\.lgl$",
        'Convert it with igraph.Graph.Read_Lgl(FILE, directed=False).write_graphml("net.graphml").',
    ),
}


def refuse_other_text(path: Path, opening: str) -> None:
    refuse_formats(path, opening.lstrip(), _BY_OPENING)
    for suffix in path.suffixes[-2:]:  # the last may be .gz
        refuse_formats(path, suffix.lower(), _BY_SUFFIX)


def refuse_metis(rows: Rows) -> None:
    """In METIS, line i below the counts of robots and edges lists the neighbours of robot i."""
    counts, body = first_row_numbers(rows), rows.below(1)
    if len(counts) < 2 or not 1 < len(body) <= counts[0] or len(body.cells) != 2 * counts[1]:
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
