"""Writes a run's tables or its animation to new files."""

import codecs
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
from pyarrow.csv import CSVWriter
from pyarrow.parquet import ParquetWriter

from swarmrig.errors import InputError, suggest
from swarmrig.record.folder import RunFolder
from swarmrig.support.files import new_file, refuse_to_overwrite
from swarmrig.views.stored_run import StoredRun
from swarmrig.views.tables import as_text, replicates_table, series_table, turn_tables
from swarmrig.views.words import has_turns

FORMATS = ("csv", "parquet", "gif")


def export(run: StoredRun, kind: str, out: Path) -> list[Path]:
    if kind not in FORMATS:
        raise InputError(f"format {kind!r} is not known. {suggest(kind, FORMATS)}")
    writers: dict[str, Callable[[BinaryIO], None]]
    if kind == "gif":
        from swarmrig.views.report.animation import write_animation  # matplotlib is slow to import

        writers = {"animation": partial(write_animation, run.stored, run.summary)}
    else:
        writers = {
            "series": partial(_write, kind, [series_table(run.summary)]),
            "replicates": partial(_write, kind, [replicates_table(run.tally)]),
        }
        if has_turns(run.summary):
            writers["turns"] = partial(_write_turns, kind, run.stored)
    paths = [out / f"{name}.{kind}" for name in writers]
    for path in paths:  # If one name is taken, no file is written.
        refuse_to_overwrite(path)
    for path, write in zip(paths, writers.values(), strict=True):
        with new_file(path) as file:
            write(file)
    return paths


def _write_turns(kind: str, folder: RunFolder, file: BinaryIO) -> None:
    names = folder.names()
    if names and kind == "csv":
        names = [as_text(name) for name in names]
        if not all(map(str.isascii, names)):
            file.write(codecs.BOM_UTF8)  # Without it, Excel garbles the names.
    _write(kind, turn_tables(folder, names), file)


def _write(kind: str, tables: Iterable[pa.Table], file: BinaryIO) -> None:
    first = next(tables := iter(tables))
    with (CSVWriter if kind == "csv" else ParquetWriter)(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
