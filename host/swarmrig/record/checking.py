"""Reads a record's rows, and refuses them unless they fit the experiment and the endings."""

from collections.abc import Iterator

import numpy as np

from swarmrig.errors import InputError
from swarmrig.record.folder import ENDINGS, TURNS, RunFolder, reading
from swarmrig.record.rows import END
from swarmrig.record.turns import holds_seal, read_rows
from swarmrig.support.arrays import Rows


def checked_rows(folder: RunFolder) -> Iterator[Rows]:
    endings = folder.endings()
    with reading(folder / TURNS):
        if endings and (seal := endings[-1].seal) and not holds_seal(folder / TURNS, *seal):
            raise _mismatch(folder)
    # Every robot that was not silent has an END row in each replicate that ended.
    ends_due = sum(folder.manifest.graph.robots - len(ending.silent) for ending in endings)
    for rows in filter(len, read_rows(folder / TURNS)):
        ends_due -= int((rows["event"] == END).sum())
        yield checked(rows, folder)
    if ends_due > 0:
        raise _mismatch(folder)


def checked(rows: Rows, folder: RunFolder) -> Rows:
    manifest = folder.manifest
    largest = max(rows[name].max(initial=0) for name in ("before", "answer", "arm", "opinion"))
    last_robot = max(rows[name].max(initial=0) for name in ("robot", "asked"))
    is_finite = np.isfinite(rows["time"] + rows["latency"] + rows["duration"]).all()
    if largest > manifest.options or last_robot >= manifest.graph.robots or not is_finite:
        raise InputError(f"{folder / TURNS} is damaged: its rows do not fit the experiment.")
    return rows


def _mismatch(folder: RunFolder) -> InputError:
    return InputError(
        f"{folder / TURNS} is damaged: it has been cut or changed since {ENDINGS} was written. "
        f"Copy it again, or move {ENDINGS} away to read what is left as an unfinished run."
    )
