"""A sweep's folder keeps its experiment, its grid and its input files, so that it can run again."""

import json
import os
from copy import deepcopy
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import BaseModel

from swarmrig.errors import OUT, Argument, InputError
from swarmrig.experiment.loading import file_keys, flatten, load_settings, resolve_paths
from swarmrig.record.folder import EXPERIMENT, reading
from swarmrig.sweep.axes import Axis
from swarmrig.sweep.grid import Grid
from swarmrig.sweep.inputs import Inputs, write_files

GRID = "grid.json"
JOURNAL = "cells.jsonl"
CSV = "table.csv"
PARQUET = "table.parquet"
LINES = "lines.png"
HEAT_MAP = "heatmap.png"

_INPUTS = "inputs"
_FORMAT = 1


class _StoredAxis(BaseModel):
    keys: tuple[str, ...]
    changes: list[dict[str, Any]]
    # Stored only where the user named the values. Other labels come from `changes`, so that they
    # stay true when someone edits the file.
    steps: list[list[Any]] | None = None


class _GridFile(BaseModel):
    fixed: list[str]
    axes: list[_StoredAxis]


def store_grid(folder: Path, grid: Grid, seed: int, inputs: Inputs) -> None:
    """Removes another grid's table and plots, which after Ctrl-C would pass for this one's."""
    files = _files_of(grid, seed, inputs)
    is_same = all(
        (folder / name).is_file() and (folder / name).read_bytes() == files[name]
        for name in (GRID, EXPERIMENT)
    )
    for path in (folder / name for name in (CSV, PARQUET, LINES, HEAT_MAP)):
        if path.exists() and not (folder / GRID).exists():
            # No command can make these again, as the cells of 0.1.0 are never reused.
            path.replace(path.with_stem(f"{path.stem}-0.1.0"))
        elif not is_same:
            path.unlink(missing_ok=True)
    write_files(folder, files)


def _files_of(grid: Grid, seed: int, inputs: Inputs) -> dict[str, bytes]:
    """The contents by name. Inputs come first, so that no file is written before one it names."""
    settings, axes = deepcopy(grid.settings) | {"seed": seed}, deepcopy(grid.axes)
    for part in [settings, *(changes for axis in axes for changes in axis.changes)]:
        for table, key in file_keys(part):
            try:
                table[key] = f"{_INPUTS}/{inputs.take(table[key])}"
            except InputError:  # any cell that needs this file has failed, and says why
                table[key] = f"{_INPUTS}/{Path(table[key]).name}"
    stored = {"format": _FORMAT, "fixed": grid.fixed, "axes": list(map(_stored, axes))}
    return {
        **{f"{_INPUTS}/{name}": content for name, content in inputs.contents.items()},
        GRID: (json.dumps(stored, default=str) + "\n").encode(),
        EXPERIMENT: tomli_w.dumps(_without_nones(settings)).encode(),
    }


def open_grid(folder: Path) -> Grid:
    if not (folder / GRID).exists():
        if (folder / JOURNAL).exists():
            problem = "is from swarmrig 0.1.0, or has no finished cell, so it lacks its experiment"
            advice = "Give the command that made it, with ", Argument("out", str(folder)), "."
            raise InputError(f"{folder} {problem}. ", *advice)
        raise InputError(f"{folder} is not a sweep's folder: it has no {GRID}.")
    with reading(folder / GRID):
        fields = json.loads((folder / GRID).read_bytes())
        if fields["format"] > _FORMAT:
            raise InputError(f"{folder} is from a later swarmrig. Upgrade swarmrig.")
        stored = _GridFile.model_validate(fields)
        axes = list(map(_restored, stored.axes))
    settings = load_settings(folder / EXPERIMENT)
    changes = [each for axis in axes for each in axis.changes]
    for each in changes:
        resolve_paths(each, folder)
    for table, key in (found for part in [settings, *changes] for found in file_keys(part)):
        # A stranger's folder could name a private file, which we would copy into the results.
        if not Path(os.path.realpath(table[key])).is_relative_to(os.path.realpath(folder)):
            raise InputError(
                f"{folder} names {table[key]!r}, which is outside it. "
                f"If that is meant, copy the file into {folder / _INPUTS} and name it there."
            )
    return Grid(settings, stored.fixed, axes)


def refuse_links(folder: Path) -> None:
    """In a folder from elsewhere, a link would have the sweep write over some other file."""
    paths = [folder / name for name in (JOURNAL, _INPUTS, CSV, PARQUET, LINES)]
    for path in [*paths, *(folder / _INPUTS).glob("*")]:
        if path.is_symlink():
            raise InputError(f"{path} is a link. Remove it, or choose another ", OUT, ".")


def refuse_to_replace_experiment(folder: Path) -> None:
    """An experiment with no grid beside it is not one that a sweep wrote."""
    present = {name for name in (JOURNAL, EXPERIMENT, GRID) if (folder / name).exists()}
    if present == {JOURNAL, EXPERIMENT}:
        problem = f"{folder / EXPERIMENT} would be replaced by the sweep's own."
        raise InputError(f"{problem} Move it, or choose another ", OUT, ".")


def _stored(axis: Axis) -> dict[str, Any]:
    is_named = axis.steps != _values(axis.keys, axis.changes)
    return {key: value for key, value in vars(axis).items() if key != "steps" or is_named}


def _restored(axis: _StoredAxis) -> Axis:
    steps = _values(axis.keys, axis.changes) if axis.steps is None else axis.steps
    if {len(step) for step in steps} != {len(axis.keys)} or len(steps) != len(axis.changes):
        raise ValueError(f"the steps of {', '.join(axis.keys)} do not fit its keys and changes")
    return Axis(axis.keys, steps, axis.changes)


def _values(keys: tuple[str, ...], changes: list[dict[str, Any]]) -> list[list[Any]]:
    return [[deepcopy((each | flatten(each)).get(key)) for key in keys] for each in changes]


def _without_nones(value: Any) -> Any:
    """None, from Python, leaves a key at its default. TOML does that by leaving it out."""
    if not isinstance(value, dict):
        return value
    return {key: _without_nones(item) for key, item in value.items() if item is not None}
