"""The grid's cells: each a whole experiment, with its files as they were at the start."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from importlib.metadata import version
from itertools import product
from typing import Any

from swarmrig.engines.descriptor import ENGINES
from swarmrig.errors import InputError
from swarmrig.experiment.loading import file_keys
from swarmrig.experiment.schema import Experiment
from swarmrig.lab.contents import flashed_bodies
from swarmrig.sweep.grid import Grid
from swarmrig.sweep.inputs import Inputs
from swarmrig.views.words import label

# Raise it when a row's columns or their meaning change, so that no older row joins a new table.
_ROW_FORMAT = 2


@dataclass(frozen=True)
class Cell:
    varied: dict[str, Any]
    settings: dict[str, Any] = field(default_factory=dict)
    # `settings` names each file by its digest. This maps those names back to the user's paths.
    files: dict[str, str] = field(default_factory=dict)
    # The body on each of its boards. It counts towards `key`, as its sensor may give the rewards.
    bodies: list[str | None] = field(default_factory=list)
    refusal: InputError | None = None  # why these values make no valid experiment
    version: str = version("swarmrig")

    @cached_property
    def key(self) -> str:
        """Changes with anything that could change the result."""
        identity = [self.version, _ROW_FORMAT, self.settings, self.bodies]
        return sha256(json.dumps(identity, sort_keys=True, default=str).encode()).hexdigest()[:32]

    @property
    def name(self) -> str:
        return " ".join(f"{key}={label(value)}" for key, value in self.varied.items())

    @property
    def keeps_wall_time(self) -> bool:
        return ENGINES[self.settings["engine"]].keeps_wall_time

    def was_reflashed(self) -> bool:
        """Whether one of its boards has been given another body since the sweep began."""
        if not self.bodies:
            return False
        return self.bodies != flashed_bodies(self.settings["robots"]["boards"])

    def seeded(self, seed: int) -> "Cell":
        """A cell that has a seed of its own keeps it."""
        return replace(self, settings=self.settings | {"seed": self.settings.get("seed", seed)})


def make_cells(grid: Grid, inputs: Inputs) -> list[Cell]:
    """The last axis changes fastest."""
    cells = []
    for steps in product(*(zip(axis.steps, axis.changes, strict=True) for axis in grid.axes)):
        varied: dict[str, Any] = {}
        for axis, (shown, _) in zip(grid.axes, steps, strict=True):
            varied.update(zip(axis.keys, shown, strict=True))
        try:
            experiment = grid.experiment([changes for _, changes in steps])
            cells.append(_cell(varied, experiment, inputs))
        except InputError as error:  # a copy is kept, because this one holds on to its traceback
            cells.append(Cell(varied, refusal=InputError(*error.pieces)))
    _refuse_repeats(cells)
    return cells


def _cell(varied: dict[str, Any], experiment: Experiment, inputs: Inputs) -> Cell:
    settings: dict[str, Any] = {**experiment.given(), "engine": experiment.engine}
    files = {}
    for table, key in file_keys(settings):
        path = table[key]
        table[key] = inputs.take(path)
        files[table[key]] = path
    return Cell(varied, settings, files, flashed_bodies(experiment.robots.boards))


def _refuse_repeats(cells: list[Cell]) -> None:
    """Values that look different may mean the same, as 1 and 1.0 do, or ring and Ring."""
    seen: dict[str, Cell] = {}
    for cell in cells:
        if not cell.refusal and (first := seen.setdefault(cell.key, cell)) is not cell:
            raise InputError(
                f"the cells {first.name} and {cell.name} are the same experiment. "
                "Give each value once, and add replicates."
            )
