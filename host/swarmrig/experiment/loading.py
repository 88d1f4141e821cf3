"""From a TOML file or a mapping, plus overrides, to a validated Experiment."""

import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from swarmrig.errors import InputError, suggest
from swarmrig.experiment.schema import Experiment, Table
from swarmrig.experiment.unsaved import UnsavedFile
from swarmrig.model.rules.rule import BUILT_IN, DEFAULT
from swarmrig.support import limits
from swarmrig.support.files import read_text
from swarmrig_robot.rules import load_rule

Source = str | os.PathLike[str] | Mapping[str, Any] | Experiment | None

PATH_KEYS = (("rule", "file"), ("topology", "file"), ("topology", "positions"))
ALTERNATIVES = {
    "rule": ("name", "file"),
    "arms": ("p", "count"),
    "topology": ("kind", "edges", "file", "positions"),
    "start": ("counts", "shares", "states"),
}
_TABLES: dict[str, type[Table]] = {
    name: kind
    for name, field in Experiment.model_fields.items()
    for kind in get_args(field.annotation) or [field.annotation]
    if isinstance(kind, type) and issubclass(kind, Table)
}


def load_experiment(source: Source = None, overrides: Mapping[str, Any] = {}) -> Experiment:
    settings = load_settings(source, overrides)
    try:
        experiment = Experiment.model_validate(settings)
    except ValidationError as error:
        raise InputError(_explain(error.errors())) from None
    for table, keys in ALTERNATIVES.items():
        given = [key for key in keys if getattr(getattr(experiment, table), key) is not None]
        if len(given) > 1:
            raise InputError(f"{table}.{given[0]} and {table}.{given[1]} clash. Keep only one.")
    return experiment


def load_settings(source: Source, overrides: Mapping[str, Any] = {}) -> dict[str, Any]:
    """The experiment's keys as plain values, not yet validated."""
    if isinstance(source, Experiment):
        settings = source.given()
    elif source is None or isinstance(source, Mapping):
        settings = _plain(_with_objects_wrapped(source or {}))
    else:
        settings = _read(Path(source))
    for key, value in combine(overrides.items()).items():
        _override(settings, key, value)
    return settings


def combine(overrides: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Overrides in any spelling, as one mapping with a dict for each table. All of them apply."""
    combined: dict[str, Any] = {}
    for spelling, given in overrides:
        [(key, value)] = _plain(_with_objects_wrapped({key_name(spelling): given})).items()
        table, dot, inner = key.partition(".")
        if dot:
            value = {inner: value}
        if isinstance(value, dict) and isinstance(combined.get(table), dict):
            for name, item in value.items():
                _set_once(combined[table], name, item, f"{table}.{name}")
        else:
            _set_once(combined, table, value, table)
    return combined


def _set_once(values: dict[str, Any], key: str, value: object, name: str) -> None:
    if key in values and values[key] != value:
        raise InputError(
            f"{name} is given twice, as {values[key]!r:.60} and as {value!r:.60}. Keep only one."
        )
    values[key] = value


def flatten(settings: Mapping[str, Any]) -> dict[str, Any]:
    """By each key's full name, such as rule.mu."""
    flat = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            flat.update({f"{key}.{name}": item for name, item in value.items()})
        else:
            flat[key] = value
    return flat


def file_keys(settings: Mapping[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    """Each table that names a file, and the key that does.

    Callers go on to copy these files, so an object from Python is replaced by a path to its text.
    """
    for name, key in PATH_KEYS:
        table = settings.get(name)
        if isinstance(table, dict) and isinstance(table.get(key), str | UnsavedFile):
            if isinstance(table[key], UnsavedFile):
                table[key] = table[key].scratch_copy
            yield table, key


def resolve_paths(settings: Mapping[str, Any], folder: Path) -> None:
    """Makes the paths in settings relative to the folder of the file that they were read from."""
    for table, key in file_keys(settings):
        table[key] = str(folder / os.path.expanduser(table[key]))


def parse_settings(texts: Iterable[str]) -> dict[str, Any]:
    """Of a key that is repeated the last value counts, and the parts of a table add up."""
    settings: dict[str, Any] = {}
    for key, value in map(parse_setting, texts):
        is_part = isinstance(value, dict) and isinstance(settings.get(key), dict)
        settings[key] = settings[key] | value if is_part else value
    return settings


def parse_setting(text: str) -> tuple[str, Any]:
    """KEY=VALUE from the command line. A value that is not TOML is text, so quotes are optional."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set {text}: write KEY=VALUE, such as topology.n=500.")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value.strip()


def _read(path: Path) -> dict[str, Any]:
    text = read_text(path, limits.EXPERIMENT_BYTES)
    try:
        settings: dict[str, Any] = _plain(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f'not valid TOML: {error}. Text needs straight quotes ("ring"), decimals a point '
            "(0.2), and paths forward slashes."
        ) from None
    resolve_paths(settings, path.parent)
    return settings


def _with_objects_wrapped(settings: Mapping[str, Any]) -> Mapping[str, Any]:
    """A graph, matrix or data frame from Python takes the place of the topology's file."""
    topology = settings.get("topology")
    if topology is None or isinstance(topology, str | int | float | list | Table):
        return settings
    from swarmrig.experiment.topology.objects import as_settings

    return {**settings, "topology": as_settings(topology)}


def _plain(value: object) -> Any:
    """A copy in the types that TOML gives, with keys in their one spelling."""
    if isinstance(value, Table):
        return value.given()
    if isinstance(value, Mapping):
        plain = {key_name(str(key)): _plain(item) for key, item in value.items()}
        if len(plain) < len(value):
            names = [key_name(str(key)) for key in value]
            raise InputError(f"{max(names, key=names.count)} is given twice, in two spellings.")
        return plain
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def key_name(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def _override(settings: dict[str, Any], table: str, changes: object) -> None:
    """Applies one override, and drops the keys that belong to whatever it replaces."""
    if not isinstance(changes, dict):
        settings[table] = changes
        return
    values = settings.setdefault(table, {})
    if not isinstance(values, dict) or table == "faults":
        raise InputError(f"{table} is not a table. Set it as a whole.")
    alternatives = ALTERNATIVES.get(table, ())
    if any(name in changes and name not in values for name in alternatives):
        replaced = [values.pop(name) for name in alternatives if name in values]
        if replaced and table == "topology":
            values.clear()  # the other keys described the graph that has just been replaced
    if table == "rule" and (kept := _parameters_of(changes.get("name"))) is not None:
        for key in (_parameters_of(values.get("name", DEFAULT)) or set()) - kept:
            values.pop(key, None)
    values.update(changes)


def _parameters_of(name: object) -> set[str] | None:
    """The names of a built-in rule's parameters, or None for any other rule."""
    known = key_name(str(name)).replace("_", "-")
    return set(getattr(load_rule(known), "PARAMETERS", ())) if known in BUILT_IN else None


def _explain(errors: list[ErrorDetails]) -> str:
    first = errors[0]
    key = _dotted(first["loc"])
    if first["type"] == "extra_forbidden":
        return f"unknown key {key}. {_suggest_key(first['loc'])}"
    if first["type"] == "missing":
        return f"{key} is missing. Add it."
    shown = f"{key} = {first['input']!r:.60}"
    if first["type"] == "model_type":
        return f"{shown}: this must be a table, such as [{key}] followed by its keys."
    if first["type"] == "literal_error" and isinstance(first["input"], str):
        choices = first["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return f"{shown} is not known. {suggest(first['input'], choices)}"
    wishes = [error["msg"] for error in errors if _dotted(error["loc"]) == key]
    wanted = " or ".join(dict.fromkeys(wish.removeprefix("Input should be ") for wish in wishes))
    return f"{shown}: " + (f"it should be {wanted}." if "Input" in wishes[0] else f"{wanted}.")


def _dotted(location: tuple[int | str, ...]) -> str:
    """A key's full name, from where pydantic found an error. Branches of unions are left out."""
    most_names = 2 if location[0] in _TABLES else 1
    key = ""
    for part in location:
        if isinstance(part, int):
            key += f"[{part}]"
        elif most_names:
            key += f".{part}"
            most_names -= 1
    return key.lstrip(".")


def _suggest_key(location: tuple[int | str, ...]) -> str:
    word = str(location[-1])
    own = _TABLES[str(location[0])] if len(location) > 1 else Experiment
    homes = [f"[{name}]" for name, table in _TABLES.items() if word in table.model_fields]
    if word in Experiment.model_fields:
        return "It belongs at the top of the file, above the first [table]."
    if word == "mu" or homes:
        return f"It belongs under {' or '.join(homes) or '[rule]'}."
    return suggest(word, own.model_fields)
