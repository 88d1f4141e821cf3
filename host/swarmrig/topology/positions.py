"""A table of positions, whose robots are joined where they are in range of each other."""

import re
from collections import Counter

import numpy as np

from swarmrig.errors import InputError
from swarmrig.experiment.schema import Topology
from swarmrig.topology.generate import within_radius
from swarmrig.topology.graph import Graph
from swarmrig.topology.names import canonical, in_order
from swarmrig.topology.rows import Rows, is_number, matches
from swarmrig.topology.tables import TextTable, as_table, refuse_total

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
    """As R and pandas do, in a column without a heading."""
    is_unheaded = table.header is not None and not table.header[place]
    return is_unheaded and bool(matches(table.rows.column(place), r"\d*").all())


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
    named = [table.named(axis)[0] for axis in _AXES if table.named(axis)]
    if len(named) >= 2:
        return named
    if table.width == 2 and not table.named(_NAME):
        return [0, 1]
    if table.width <= 2:
        raise table.rows.error(0, "a position needs x and y, with a space, comma or tab between.")
    # Words, or whole numbers that never repeat, are names. Anything else may be a coordinate.
    first = table.column(0).to_pylist()
    are_ids = all(map(str.isdecimal, first)) and len(set(first)) == len(first)
    if table.width <= 4 and not all(map(is_number, first)):
        return list(range(1, table.width))
    if table.width == 3 and are_ids:
        return [1, 2]
    raise InputError(
        f"{table.rows.path} has {table.width} columns. Say which hold the coordinates, such as "
        "topology.columns = [2, 3]."
    )
