"""From a file to the text of its table. A workbook's sheet becomes the text of a CSV file."""

import io
import re
import warnings
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from swarmrig.errors import InputError, some_of
from swarmrig.experiment.tables.rows import Rows, split_rows
from swarmrig.experiment.unsaved import UnsavedFile
from swarmrig.support import limits
from swarmrig.support.files import as_text, most_unpacked, read_bytes

Sheet = Any  # openpyxl, whose worksheet this is, has no types

OPENING_BYTES = 1 << 14
_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError)  # of the archive
_FLAWS = (SyntaxError, ValueError, TypeError, LookupError)  # of what it holds
_BINARY = {
    "an OpenDocument spreadsheet": (r"PK\x03\x04.*opendocument", "Save it as .xlsx or as CSV."),
    "a Gephi project": (r"PK\x03\x04.*Project_", "Save it as GraphML with Gephi's Export."),
    "a numpy or scipy array": (
        r"\x93NUMPY|PK\x03\x04.{9,60}\.npy",
        'Load it, and save it with scipy.io.mmwrite("net.mtx", matrix).',
    ),
    "a zip archive": (r"PK\x03\x04", "Unzip it, and give the network's own file."),
    "a tar, bzip2 or xz archive": (
        r"BZh\d1AY|\xfd7zXZ|[^\n]{9,200}ustar ",
        "Unpack it, and give the network's own file.",
    ),
    "an old Excel workbook": (r"\xd0\xcf\x11\xe0", "Save it as .xlsx or as CSV."),
    "a MATLAB file": (
        r"MATLAB \d\.\d MAT-file",
        'In MATLAB, save the matrix with writematrix(full(A), "net.csv").',
    ),
    "a Parquet file": (
        r"PAR1\x15",
        'Convert it with pandas.read_parquet(FILE).to_csv("net.csv").',
    ),
}


def load_rows(file: str | UnsavedFile, section: str, sheet: int | str | None = None) -> Rows:
    """`section` is the experiment's table that names the file, such as "topology"."""
    path, content = load(file)
    return split_rows(path, table_text(path, content, section, sheet), section)


def load(file: str | UnsavedFile) -> tuple[Path, bytes]:
    """The path for messages, and the content, which is neither empty nor of a binary format."""
    path = Path(file) if isinstance(file, str) else file.path
    content = read_bytes(path, limits.TOPOLOGY_BYTES) if isinstance(file, str) else file.content
    if not content or content.isspace():
        raise InputError(f"{path} is empty: it has no rows of data.")
    if not is_workbook(content):
        refuse_formats(path, opening_of(content), _BINARY)
    return path, content


def opening_of(content: bytes) -> str:
    """The marks of every format are ASCII, so they show through in any of the encodings."""
    start = re.sub(rb"\A(\xef\xbb\xbf|\xff\xfe|\xfe\xff)|\0", b"", content[:OPENING_BYTES])
    return start.decode("latin-1")


def refuse_formats(path: Path, opening: str, formats: dict[str, tuple[str, str]]) -> None:
    """`formats` has, by each one's name, a pattern for its opening and a way to convert it."""
    for name, (pattern, remedy) in formats.items():
        if re.match(pattern, opening, re.DOTALL):
            raise InputError(f"{path} is {name}, which swarmrig does not read. {remedy}")


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\3\4") and b"xl/workbook.xml" in content


def table_text(path: Path, content: bytes, section: str, sheet: int | str | None) -> str:
    """The text of a text file, or of one sheet of a workbook."""
    if not is_workbook(content):
        if sheet is not None:
            raise InputError(f"{section}.sheet: {path} is no .xlsx workbook. Remove the key.")
        return as_text(path, content)
    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles that it skips
            return _sheet_text(path, content, sheet, section)
    except (*_DAMAGE, *_FLAWS) as error:
        raise InputError(f"{path} is a damaged workbook: {error}. Save it again.") from None


def _sheet_text(path: Path, content: bytes, wanted: int | str | None, section: str) -> str:
    import pandas as pd

    unpacked = sum(part.file_size for part in ZipFile(io.BytesIO(content)).infolist())
    if unpacked > min(most_unpacked(len(content)), limits.TOPOLOGY_BYTES):
        raise InputError(f"{path} unpacks to {unpacked >> 20:,} MiB. Save the sheet as CSV.")
    with pd.ExcelFile(io.BytesIO(content), engine="openpyxl") as workbook:
        sheet = _chosen_sheet(path, workbook.book.worksheets, wanted, section)
        _check_extent(path, sheet)
        frame = workbook.parse(sheet.title, header=None, dtype=object, na_filter=False)
    # pandas gives NaN for a cell that shows an error.
    return str(frame.to_csv(header=False, index=False, na_rep="#N/A", lineterminator="\n"))


def _chosen_sheet(path: Path, sheets: list[Sheet], wanted: int | str | None, section: str) -> Sheet:
    for number, sheet in enumerate(sheets, 1):
        sheet.reset_dimensions()  # some programs state them wrongly
        if wanted in (number, sheet.title):
            return sheet
    filled = [sheet for sheet in sheets if any(map(_filled_width, sheet.values))]
    if not filled:
        raise InputError(f"{path} is empty: it has no rows of data.")
    if wanted is None and len(filled) == 1:
        return filled[0]
    titles = some_of(repr(sheet.title) for sheet in filled)
    raise InputError(f"{path} has data in {titles}. Set {section}.sheet to the one to read.")


def _check_extent(path: Path, sheet: Sheet) -> None:
    """pandas fills in all cells above and left of the last, so a stray one can fill the memory."""
    widest = 0
    for line, row in enumerate(sheet.values, 1):
        width = _filled_width(row)
        widest = max(widest, width)
        if line * (widest if width else 1) > limits.SHEET_CELLS:
            raise InputError(
                f"{path} reaches row {line:,} and column {widest:,}, past the limit of "
                f"{limits.SHEET_CELLS:,} cells. Clear any stray cells, or save the sheet as CSV."
            )


def _filled_width(row: tuple[object, ...]) -> int:
    return len(row) if row.count(None) < len(row) else 0
