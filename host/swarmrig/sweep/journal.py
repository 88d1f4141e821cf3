"""A sweep's folder remembers its seed and each finished cell, so that it can resume."""

import json
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

from swarmrig.errors import OUT, InputError
from swarmrig.record.folder import reading
from swarmrig.sweep.cells import Cell
from swarmrig.sweep.folder import GRID, JOURNAL
from swarmrig.sweep.measuring import Row


class Journal:
    """A line is a finished cell, or the seed for cells that name none. No line is ever removed."""

    def __init__(self, folder: Path, seed: int | None) -> None:
        """Without a `seed`, it has the one that the folder's latest sweep used, or a new one."""
        self._path = folder / JOURNAL
        if not self._path.exists() or not self._path.stat().st_size:
            self._begin(folder, secrets.randbelow(10**9) if seed is None else seed)
        with reading(self._path):
            first, *lines = self._path.read_bytes().splitlines()
            self._stored_seed = int(json.loads(first)["seed"])
        self.rows: dict[str, Row] = {}
        for line in lines:
            with suppress(ValueError, LookupError, TypeError):  # a kill cut this line short
                self._take(json.loads(line))
        self.seed = self._stored_seed if seed is None else seed

    def add(self, cell: Cell, row: Row) -> None:
        self._append({"key": cell.key, "version": cell.version, "varied": cell.varied, "row": row})

    def keep_seed(self) -> None:
        if self.seed != self._stored_seed:
            self._append({"seed": self.seed})

    def discard_if_empty(self) -> None:
        if not self.rows:
            self._path.unlink()
            with suppress(OSError):
                self._path.parent.rmdir()

    def _append(self, entry: dict[str, Any]) -> None:
        self._take(entry)
        with self._path.open("a", encoding="utf-8") as file:
            # The line break comes first, to end whatever a killed sweep was writing.
            file.write("\n" + json.dumps(entry))

    def _take(self, entry: dict[str, Any]) -> None:
        if "seed" in entry:
            self._stored_seed = int(entry["seed"])
            return
        self.rows[entry["key"]] = dict(entry["row"])
        # Version 0.1.0 wrote no line for a seed that the user gave, so it is read from the rows.
        if "seed" not in entry["varied"]:
            self._stored_seed = int(entry["row"]["seed"])

    def _begin(self, folder: Path, seed: int) -> None:
        is_taken = folder.exists() and (not folder.is_dir() or set(folder.iterdir()) - {self._path})
        advice = "Choose another ", OUT, "."
        if is_taken and not (folder / GRID).exists():
            raise InputError(f"{folder} exists, and is not a sweep's folder. ", *advice)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._path.write_text(json.dumps({"seed": seed}))
        except OSError as error:
            raise InputError(f"cannot write in {folder}: {error.strerror}. ", *advice) from None
