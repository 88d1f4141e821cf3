"""The grid's cells: each a whole experiment, with its files as they were at the start."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from hashlib import sha256
from importlib.metadata import version
from itertools import chain, product
from pathlib import Path
from typing import Any

from swarmrig import limits
from swarmrig.errors import InputError
from swarmrig.experiment.loading import PATH_KEYS, Source, load_experiment
from swarmrig.record.folder import reading
from swarmrig.sweep.axes import Axis


@dataclass(frozen=True)
class Cell:
    varied: dict[str, Any]
    settings: dict[str, Any] = field(default_factory=dict)
    # From the name that `settings` has for a file, which holds its digest, to the user's path
    files: dict[str, str] = field(default_factory=dict)
    refusal: str | None = None  # why this is no experiment
    version: str = version("swarmrig")

    @cached_property
    def key(self) -> str:
        """Changes with anything that could change the result."""
        identity = json.dumps([self.version, self.settings], sort_keys=True, default=str)
        return sha256(identity.encode()).hexdigest()[:32]

    @property
    def needs_the_clock(self) -> bool:
        return bool(self.settings["engine"] == "mqtt")

    def seeded(self, seed: int) -> "Cell":
        return replace(self, settings=self.settings | {"seed": self.settings.get("seed", seed)})


def make_cells(
    source: Source, overrides: Mapping[str, Any], axes: list[Axis]
) -> tuple[list[Cell], dict[str, bytes]]:
    """The cells, with the last axis changing fastest, and the contents of their files."""
    contents: dict[str, bytes] = {}

    @cache
    def take(path: Path) -> str:
        with reading(path), path.open("rb") as file:
            content = file.read(limits.TOPOLOGY_BYTES + 1)  # enough for its reader to refuse it
        name = f"{sha256(content).hexdigest()[:16]}/{path.name}"
        contents[name] = content
        return name

    def make(varied: dict[str, Any], changes: dict[str, Any]) -> Cell:
        experiment = load_experiment(source, {**overrides, **changes})
        settings: dict[str, Any] = {**experiment.given(), "engine": experiment.engine}
        files = {}
        for table, key in PATH_KEYS:
            if path := settings.get(table, {}).get(key):
                name = settings[table][key] = take(Path(path))
                files[name] = path
        return Cell(varied, settings, files)

    cells = []
    keys = [key for axis in axes for key in axis.keys]
    shown, meant = product(*(a.steps for a in axes)), product(*(a.values for a in axes))
    for pair in zip(shown, meant, strict=True):
        varied, changes = (dict(zip(keys, chain(*steps), strict=True)) for steps in pair)
        try:
            cells.append(make(varied, changes))
        except InputError as error:
            cells.append(Cell(varied, refusal=str(error)))
    return cells, contents


def write_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
