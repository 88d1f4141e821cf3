"""A sheet of an Excel workbook, as the text of a CSV file."""

import io
import warnings
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from swarmrig.errors import InputError, some_of
from swarmrig.support import limits
from swarmrig.support.files import as_text, most_unpacked

_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError)  # of the archive
_FLAWS = (SyntaxError, ValueError, TypeError, LookupError)  # of what it holds


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\3\4") and b"xl/workbook.xml" in content


def table_text(path: Path, content: bytes, sheet: int | str | None) -> str:
    """Of a text file, or of a workbook."""
    if not is_workbook(content):
        if sheet is not None:
            raise InputError(f"topology.sheet: {path} is no .xlsx workbook. Remove the key.")
        return as_text(path, content)
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and other parts that go unread
            return _sheet_text(path, content, sheet)
    except (*_DAMAGE, *_FLAWS) as error:
        raise InputError(f"{path} is a damaged workbook: {error}. Save it again.") from None


def _sheet_text(path: Path, content: bytes, wanted: int | str | None) -> str:
    import pandas as pd

    unpacked = sum(part.file_size for part in ZipFile(io.BytesIO(content)).infolist())
    if unpacked > min(most_unpacked(len(content)), limits.TOPOLOGY_BYTES):
        raise InputError(f"{path} unpacks to {unpacked >> 20:,} MiB. Save the sheet as CSV.")
    with pd.ExcelFile(io.BytesIO(content), engine="openpyxl") as workbook:
        sheet = _chosen(path, workbook.book.worksheets, wanted)
        _check_extent(path, sheet)
        frame = workbook.parse(sheet.title, header=None, dtype=object, na_filter=False)
    # pandas gives NaN for a cell that shows an error.
    return str(frame.to_csv(header=False, index=False, na_rep="#N/A", lineterminator="\n"))


def _chosen(path: Path, sheets: list[Any], wanted: int | str | None) -> Any:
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
    raise InputError(f"{path} has data in {titles}. Set topology.sheet to the one to read.")


def _check_extent(path: Path, sheet: Any) -> None:
    """pandas fills in every cell above and to the left of the last one."""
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
