"""A table of positions, whose robots are joined where they are in range of each other."""

import re
from collections import Counter, defaultdict

import numpy as np

from swarmrig.errors import InputError
from swarmrig.experiment.schema import Topology
from swarmrig.experiment.tables.columns import TextTable, as_table, refuse_total
from swarmrig.experiment.tables.headers import plain
from swarmrig.experiment.tables.rows import Rows, is_number, matches
from swarmrig.experiment.topology.generate import within_radius
from swarmrig.experiment.topology.names import canonical, in_order
from swarmrig.model.graph import Graph

_NAME = re.compile(r"(\w+ ?)?id|name|label|robot|node").fullmatch
_AXES = [re.compile(rf"(\w+ )?{axis}( \w+)*").fullmatch for axis in "xyz"]
_DEGREES = re.compile(r"lat|lon|lng|long|latitude|longitude").fullmatch


def read_positions(rows: Rows, settings: Topology) -> Graph:
    if settings.radius is None:
        raise InputError("topology.positions needs topology.radius, the range of a robot's radio.")
    table = as_table(rows, settings.header, _is_heading)
    axes = _axis_columns(table, settings)
    positions = np.column_stack([table.numbers(place) for place in axes])
    others = [place for place in table.named(_NAME) or [0] if place not in axes]
    if not others or _numbers_the_rows(table, others[0]):
        return within_radius(positions, settings.radius)
    names = canonical(table.column(others[0]))
    refuse_total(table.rows, names[-1])
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        second = names.index(name, names.index(name) + 1)
        raise table.rows.error(second, f"robot {name!r} is listed twice. Give each robot one row.")
    order = in_order(names)
    return within_radius(positions[order], settings.radius, [names[row] for row in order])


def _numbers_the_rows(table: TextTable, place: int) -> bool:
    """R and pandas write an index without a heading. It names robots unless it repeats."""
    if table.header is None or table.header[place]:
        return False
    cells = table.rows.column(place)
    return bool(matches(cells, r"\d*").all()) and len(cells.unique()) < len(cells)


def _is_heading(name: str) -> bool:
    return any(axis(name) for axis in _AXES)


def _axis_columns(table: TextTable, settings: Topology) -> list[int]:
    if settings.columns is not None:
        places = table.places(settings.columns)
        if not 2 <= len(set(places)) == len(places) <= 3:
            raise InputError("topology.columns needs the columns of x, y and perhaps z.")
        return places
    if table.named(_DEGREES):
        raise InputError(
            f"{table.rows.path} holds latitude and longitude, which are not distances. "
            "Project them to x and y in the unit of topology.radius."
        )
    if sum(bool(table.named(axis)) for axis in _AXES) >= 2:
        return _headed_axes(table)
    if table.width == 2 and not table.named(_NAME):
        return [0, 1]
    if table.width <= 2:
        raise table.rows.error(0, "a position needs x and y, with a space, comma or tab between.")
    # Words, or whole numbers that never repeat, are names. Anything else may be a coordinate.
    first = table.column(0).to_pylist()
    are_ids = all(map(str.isdecimal, first)) and len(set(first)) == len(first)
    if table.width <= (3 if table.header else 4) and not all(map(is_number, first)):
        return list(range(1, table.width))
    if table.width == 3 and are_ids:
        return [1, 2]
    raise _ask_for_columns(table)


def _headed_axes(table: TextTable) -> list[int]:
    """Headings that differ only in their axis belong together, as vel_x and vel_y do."""
    vectors = defaultdict(list)
    for letter, axis in zip("xyz", _AXES, strict=True):
        for place in table.named(axis):
            words = plain((table.header or [])[place]).split()
            vectors[tuple(word for word in words if word != letter)].append(place)
    chosen = vectors.pop((), [])
    if not chosen and len(vectors) == 1:
        chosen = vectors.popitem()[1]
    may_lack_an_axis = len(chosen) < 3 and any(len(other) == 1 for other in vectors.values())
    if len(chosen) not in (2, 3) or may_lack_an_axis:
        raise _ask_for_columns(table)
    return chosen


def _ask_for_columns(table: TextTable) -> InputError:
    return InputError(
        f"{table.rows.path} has {table.width} columns. Say which hold the coordinates, such as "
        "topology.columns = [2, 3]."
    )
