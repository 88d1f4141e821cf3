"""A sweep's folder keeps its experiment, its grid and its input files, so that it can run again."""

import json
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import BaseModel

from swarmrig.errors import InputError
from swarmrig.experiment.loading import file_keys, load_settings, resolve_paths
from swarmrig.record.folder import EXPERIMENT, reading
from swarmrig.sweep.axes import Axis
from swarmrig.sweep.grid import Grid
from swarmrig.sweep.inputs import Inputs

GRID = "grid.json"
JOURNAL = "cells.jsonl"

_INPUTS = "inputs"
_FORMAT = 1


class _GridFile(BaseModel):
    fixed: list[str]
    axes: list[Axis]


def files_of(grid: Grid, seed: int, inputs: Inputs) -> dict[str, bytes]:
    """By their names in the folder, with the inputs before the files that name them."""
    settings, axes = deepcopy(grid.settings) | {"seed": seed}, deepcopy(grid.axes)
    for part in [settings, *(changes for axis in axes for changes in axis.changes)]:
        for table, key in file_keys(part):
            with suppress(InputError):  # any cell that needs this file has failed, and says why
                table[key] = f"{_INPUTS}/{inputs.take(table[key])}"
    stored = {"format": _FORMAT, "fixed": grid.fixed, "axes": [vars(axis) for axis in axes]}
    return {
        **{f"{_INPUTS}/{name}": content for name, content in inputs.contents.items()},
        GRID: (json.dumps(stored, default=str) + "\n").encode(),
        EXPERIMENT: tomli_w.dumps(_without_nones(settings)).encode(),
    }


def open_grid(folder: Path) -> Grid:
    if not (folder / GRID).exists():
        if (folder / JOURNAL).exists():
            raise InputError(
                f"{folder} is from swarmrig 0.1.0, or has no finished cell, so it lacks its "
                f"experiment. Give the command that made it, with --out {folder}."
            )
        raise InputError(f"{folder} is not a sweep's folder: it has no {GRID}.")
    with reading(folder / GRID):
        fields = json.loads((folder / GRID).read_bytes())
        if fields["format"] > _FORMAT:
            raise InputError(f"{folder} is from a later swarmrig. Upgrade swarmrig.")
        stored = _GridFile.model_validate(fields)
        for axis in stored.axes:
            widths = {len(step) for step in axis.steps}
            if widths != {len(axis.keys)} or len(axis.steps) != len(axis.changes):
                raise ValueError(f"the steps of {axis.name} do not fit its keys and changes")
            for changes in axis.changes:
                resolve_paths(changes, folder)
    return Grid(load_settings(folder / EXPERIMENT), stored.fixed, stored.axes)


def refuse_to_replace_experiment(folder: Path) -> None:
    """An experiment with no grid beside it is not one that a sweep wrote."""
    present = {name for name in (JOURNAL, EXPERIMENT, GRID) if (folder / name).exists()}
    if present == {JOURNAL, EXPERIMENT}:
        raise InputError(
            f"{folder / EXPERIMENT} would be replaced by the sweep's own. "
            "Move it, or choose another --out."
        )


def _without_nones(value: Any) -> Any:
    """None, from Python, leaves a key at its default. TOML does that by leaving it out."""
    if not isinstance(value, dict):
        return value
    return {key: _without_nones(item) for key, item in value.items() if item is not None}
