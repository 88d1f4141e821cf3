"""A run's folder: making one without touching another, and opening one."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from pydantic import ValidationError

from swarmrig.errors import OUT, InputError
from swarmrig.experiment.loading import PATH_KEYS
from swarmrig.experiment.plan import Plan
from swarmrig.experiment.saving import experiment_text
from swarmrig.experiment.schema import Experiment
from swarmrig.experiment.unsaved import UnsavedFile
from swarmrig.model.graph import Graph
from swarmrig.record.boards import BoardRecord
from swarmrig.record.ending import Ending
from swarmrig.record.manifest import FORMAT, Manifest
from swarmrig.record.timing import WallTime
from swarmrig.record.turns import read_batches
from swarmrig.record.upgrades import upgraded
from swarmrig.support.arrays import Floats
from swarmrig.support.files import write_whole
from swarmrig.support.python_source import PARSING

MANIFEST = "run.json"
EXPERIMENT = "experiment.toml"
GRAPH = "graph.npz"
NAMES = "names.json"
TURNS = "turns.arrows"
ENDINGS = "replicates.jsonl"
TALLY = "tally.npz"
BOARDS = "boards.json"
TIMING = "timing.json"
VERDICT = "verdict.json"
SUMMARY = "summary.json"
FIGURE = "figure.png"
REPORT = "report.html"

_GRAPH_ARRAYS = ("offsets", "targets", "positions", "weights")
# A run that keeps no turns is never audited or replayed, so it need not store a vast graph.
_MOST_EDGES_WITHOUT_TURNS = 1_000_000


@dataclass(frozen=True)
class RunFolder:
    path: Path
    manifest: Manifest

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    @property
    def has_results(self) -> bool:
        return (self / TALLY).exists() or next(read_batches(self / TURNS), None) is not None

    def write_json(self, name: str, value: object) -> None:
        self.write(name, (json.dumps(value, allow_nan=False) + "\n").encode())

    def write(self, name: str, content: bytes) -> None:
        write_whole(self / name, content)

    def read_json(self, name: str) -> Any:
        """None where the run did not get as far as this file."""
        with reading(self / name):
            return json.loads((self / name).read_bytes()) if (self / name).exists() else None

    def endings(self) -> list[Ending]:
        with reading(self / ENDINGS):
            lines = (self / ENDINGS).read_bytes().split(b"\n") if (self / ENDINGS).exists() else []
            return [Ending.model_validate_json(line) for line in lines[:-1]]

    def wall_time(self) -> WallTime:
        with reading(self / TIMING):
            return WallTime.model_validate(self.read_json(TIMING) or {})

    def boards(self) -> list[BoardRecord]:
        with reading(self / BOARDS):
            return [BoardRecord.model_validate(board) for board in self.read_json(BOARDS) or []]

    @cached_property
    def experiment(self) -> Experiment:
        """To show it, or to run it again. Its files are named from inside the folder."""
        with reading(self / MANIFEST):
            return Experiment.model_validate(self.manifest.experiment)

    def runnable_experiment(self) -> Experiment:
        """With the path of the folder's own copy of a rule file, which running it will execute."""
        file = self.experiment.rule.file
        return self._with_rule(file=str(self / file)) if file else self.experiment

    def trusted_experiment(self) -> Experiment | None:
        """With a built-in rule in place of the user's copy of it. None for any other rule file."""
        name = self.manifest.built_in
        return self._with_rule(name=name, file=None) if name else None

    def _with_rule(self, **keys: str | None) -> Experiment:
        rule = self.experiment.rule.model_copy(update=keys)
        return self.experiment.model_copy(update={"rule": rule})

    def names(self) -> list[str] | None:
        """The robots' names, where the topology gave them any."""
        names = self.read_json(NAMES)
        with reading(self / NAMES):
            if names is not None and [*map(type, names)] != [str] * self.manifest.graph.robots:
                raise ValueError("it does not hold one name for each robot")
        return names and list(names)

    def graph(self) -> Graph:
        facts = self.manifest.graph
        if facts.complete:
            return Graph(facts.robots, complete=True)
        with reading(self / GRAPH), PARSING, np.load(self / GRAPH) as arrays:
            graph = Graph(
                facts.robots,
                offsets=arrays["offsets"].astype(np.int32),
                targets=arrays["targets"].astype(np.int32),
                directed=facts.directed,
                names=self.names(),
                positions=_floats(arrays.get("positions")),
                weights=_floats(arrays.get("weights")),
            )
            graph.check()
        return graph


def _floats(array: Any) -> Floats | None:
    return None if array is None else np.asarray(array, float)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "as a whole"
        raise InputError(f"{path} is damaged: {field}: {first['msg']}") from None
    except (ValueError, LookupError, TypeError, BadZipFile, EOFError, RuntimeError) as error:
        cause = (str(error) or "it ends too soon").splitlines()[0]
        raise InputError(f"{path} is damaged: {cause}") from None


def open_folder(path: Path) -> RunFolder:
    if not (path / MANIFEST).is_file():
        raise InputError(f"{path} is not a run's folder: it has no {MANIFEST}.")
    with reading(path / MANIFEST):
        fields = json.loads((path / MANIFEST).read_bytes())
        if fields["format"] > FORMAT:
            raise InputError(
                f"{path} is in format {fields['format']}, and this swarmrig reads up to {FORMAT}. "
                "Upgrade swarmrig."
            )
        return RunFolder(path, Manifest.model_validate(upgraded(fields)))


def refuse_if_taken(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(
            f"{out} already exists, and a run never overwrites. Choose another ", OUT, "."
        )


def create_folder(
    out: Path | None, name: str, manifest: Manifest, plan: Plan, keeps_turns: bool
) -> RunFolder:
    settings = plan.experiment.resolved()
    inputs = _take_inputs(settings)
    try:
        path = _claim(out, f"{name}-{manifest.started:%Y%m%d-%H%M%S}")
    except OSError as error:
        raise InputError(
            f"cannot make the run's folder in {out or 'runs'}: {error.strerror}. Choose another ",
            OUT,
            ".",
        ) from None
    for copy, content in inputs.items():
        (path / copy).parent.mkdir(parents=True)
        (path / copy).write_bytes(content)
    (path / EXPERIMENT).write_text(experiment_text(settings, plan.given), encoding="utf-8")
    every_key = Experiment.model_validate(settings).model_dump()
    manifest = manifest.model_copy(update={"experiment": every_key})
    folder, graph = RunFolder(path, manifest), plan.graph
    if not graph.complete and (keeps_turns or graph.edges <= _MOST_EDGES_WITHOUT_TURNS):
        arrays = {key: getattr(graph, key) for key in _GRAPH_ARRAYS}
        np.savez(path / GRAPH, **{key: array for key, array in arrays.items() if array is not None})
        if graph.names:
            folder.write_json(NAMES, graph.names)
    folder.write(MANIFEST, manifest.model_dump_json().encode())
    return folder


def discard(folder: RunFolder) -> None:
    """Removes a folder in which nothing was recorded, so that the same --out can be used again."""
    shutil.rmtree(folder / "inputs", ignore_errors=True)
    for name in (MANIFEST, EXPERIMENT, GRAPH, NAMES, TURNS, ENDINGS, BOARDS, TIMING):
        (folder / name).unlink(missing_ok=True)
    with suppress(OSError):
        folder.path.rmdir()


def _claim(out: Path | None, name: str) -> Path:
    if out is None:
        paths = (Path("runs", name + (f"-{n}" if n > 1 else "")) for n in count(1))
        Path("runs").mkdir(exist_ok=True)
        for path in paths:
            with suppress(FileExistsError):
                path.mkdir()
                return path
    assert out is not None
    refuse_if_taken(out)
    out.mkdir(parents=True, exist_ok=True)
    (out / EXPERIMENT).touch(exist_ok=False)  # of two runs that start together, one loses here
    return out


def _take_inputs(settings: dict[str, Any]) -> dict[str, bytes]:
    """The user's files and objects, by the names in the folder that `settings` now has for them."""
    inputs = {}
    for table, key in PATH_KEYS:
        if given := settings[table].get(key):
            is_unsaved = isinstance(given, UnsavedFile)
            name = given.path.name if is_unsaved else Path(given).name
            copy = settings[table][key] = f"inputs/{table}/{name}"
            inputs[copy] = given.content if is_unsaved else Path(given).read_bytes()
    return inputs
