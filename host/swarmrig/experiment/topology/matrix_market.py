"""Matrix Market files. scipy reads them, once they have passed the checks that it lacks."""

import io
import re
from pathlib import Path

from scipy.sparse import csr_array

from swarmrig.errors import InputError
from swarmrig.experiment.schema import Topology
from swarmrig.experiment.topology.listing import Listing
from swarmrig.experiment.topology.matrices import matrix_listing
from swarmrig.model.graph import check_edge_count
from swarmrig.support import limits


def read_matrix_market(path: Path, text: str, settings: Topology) -> Listing:
    from scipy.io import mminfo, mmread

    text = text.lstrip()
    _check_lines(path, text)
    content = (text + "\n").encode()
    try:
        height, width, entries, _, field, _ = mminfo(io.BytesIO(content))
        # scipy sets aside as much memory as the size line asks for, so check that line first.
        if height != width or height > limits.ROBOTS or field == "complex":
            raise ValueError(
                f"its size line gives a {field} matrix of {height:,} by {width:,}, which makes no "
                "graph. That line may be missing"
            )
        check_edge_count(entries / 2)
        if entries > 2 * len(content):
            raise ValueError(f"it is too short for the {entries:,} entries of its size line")
        matrix = csr_array(mmread(io.BytesIO(content), spmatrix=False)).astype(float)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{path} cannot be read as Matrix Market: {error}. Correct it.") from None
    return matrix_listing(path, matrix, None, settings)


def _check_lines(path: Path, text: str) -> None:
    if not text.startswith("%%MatrixMarket"):
        raise InputError(
            f"{path} lacks Matrix Market's banner, a first line such as '%%MatrixMarket matrix "
            "coordinate pattern symmetric'. Add it, or for a list of edges set "
            'topology.format = "edges".'
        )
    # scipy reads 0,5 as 0, and crashes on a stray character with no line end after it.
    if stray := re.search(r"(?m)^(?!%)[-+.eE\d \t]*[^-+.eE\d \t\n].*", text, re.ASCII):
        raise InputError(f"{path}: {stray[0]!r:.60} is not a row of numbers such as 1 2 0.5.")
    is_sparse = "coordinate" in text[:100].partition("\n")[0].lower()
    sizes = ["rows", "columns", "entries"] if is_sparse else ["rows", "columns"]
    first = re.search(r"(?m)^[ \t]*[^%\s].{0,99}", text)
    numbers = first[0].split() if first else []
    if len(numbers) != len(sizes) or not all(map(str.isdecimal, numbers)):
        raise InputError(
            f"{path} lacks Matrix Market's size line. Below the banner, add a line with the "
            f"numbers of {', '.join(sizes)}."
        )
