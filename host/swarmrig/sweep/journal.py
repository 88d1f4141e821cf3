"""A sweep's folder remembers its seed and each finished cell, so that it can resume."""

import json
import secrets
from contextlib import suppress
from pathlib import Path

from swarmrig.errors import InputError
from swarmrig.record.folder import reading
from swarmrig.sweep.cells import Cell
from swarmrig.sweep.measuring import Row

JOURNAL = "cells.jsonl"


class Journal:
    """The first line has the seed for cells that name none. Each other line is a finished cell."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / JOURNAL
        if not self._path.exists() or not self._path.stat().st_size:
            self._begin(folder)
        with reading(self._path):
            first, *lines = self._path.read_bytes().splitlines()
            self.seed = int(json.loads(first)["seed"])
        self.rows: dict[str, Row] = {}
        for line in lines:
            with suppress(ValueError, LookupError, TypeError):  # cut short by a kill: run it again
                entry = json.loads(line)
                self.rows[entry["key"]] = dict(entry["row"])

    def add(self, cell: Cell, row: Row) -> None:
        self.rows[cell.key] = row
        with self._path.open("a", encoding="utf-8") as file:
            # The line break comes first, to end whatever a killed sweep was writing.
            file.write("\n" + json.dumps({"key": cell.key, "varied": cell.varied, "row": row}))

    def discard_if_empty(self) -> None:
        if not self.rows:
            self._path.unlink()
            with suppress(OSError):
                self._path.parent.rmdir()

    def _begin(self, folder: Path) -> None:
        if folder.exists() and (not folder.is_dir() or set(folder.iterdir()) - {self._path}):
            raise InputError(f"{folder} exists, and is not a sweep's folder. Choose another --out.")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._path.write_text(json.dumps({"seed": secrets.randbelow(10**9)}))
        except OSError as error:
            raise InputError(
                f"cannot write in {folder}: {error.strerror}. Choose another --out."
            ) from None
