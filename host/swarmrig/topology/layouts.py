"""Graphs that the user spells out: inline edges, edge lists and positions."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

import numpy as np
from scipy.spatial import KDTree

from swarmrig.arrays import Floats
from swarmrig.errors import InputError
from swarmrig.experiment.schema import Name, Topology
from swarmrig.topology.graph import Graph, check_edge_count
from swarmrig.topology.tables import TextTable, is_number, read_table

_SOURCE = re.compile(r"(source|src|from)( ?(id|node|robot))?|(node|robot|id) ?[1a]").fullmatch
_TARGET = re.compile(r"(target|dst|dest|to)( ?(id|node|robot))?|(node|robot|id) ?[2b]").fullmatch
_NAME = re.compile(r"(\w+ ?)?id|name|label|robot|node").fullmatch
_AXES = [re.compile(rf"(\w+ )?{axis}( \w+)*").fullmatch for axis in "xyz"]
_DEGREES = re.compile(r"lat|lon|lng|long|latitude|longitude").fullmatch
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?").fullmatch
_WHOLE = re.compile(r"(0|-?[1-9]\d{0,17})([.,]0+)?").fullmatch


def inline_graph(edges: Sequence[Sequence[Name]], settings: Topology) -> Graph:
    n, directed = settings.n, settings.directed
    ends = [str(end) for edge in edges for end in edge]
    if n is None:
        if not ends:
            raise InputError("topology.edges is empty. List some edges, or give n.")
        return _named_graph(ends[0::2], ends[1::2], settings)
    for end in ends:
        if not end.isdecimal() or int(end) >= n:
            raise InputError(f"topology.edges names {end}. With n = {n}, robots are 0 to {n - 1}.")
    numbers = np.array(ends, np.int32)
    return Graph.from_edges(n, numbers[0::2], numbers[1::2], directed)


def read_edge_list(path: Path, settings: Topology) -> Graph:
    table = read_table(path, settings.header, lambda name: _SOURCE(name) or _TARGET(name))
    if settings.columns is not None:
        places = table.places(settings.columns)
        if len(set(places)) != 2 or len(places) != 2:
            raise InputError("topology.columns needs two columns: the two ends of an edge.")
    elif table.named(_SOURCE) and table.named(_TARGET):
        places = [table.named(_SOURCE)[0], table.named(_TARGET)[0]]
    elif table.width == 2:
        places = [0, 1]
    elif table.width < 2:
        raise table.error(0, "an edge needs two robots, with a space, comma or tab between.")
    else:
        raise InputError(
            f"{path} has {table.width} columns. Say which two hold the ends of an edge, such as "
            "topology.columns = [1, 2]."
        )
    return _named_graph(table.column(places[0]), table.column(places[1]), settings)


def read_positions(path: Path, settings: Topology) -> Graph:
    if settings.radius is None:
        raise InputError("topology.positions needs topology.radius, the range of a robot's radio.")
    table = read_table(path, settings.header, lambda name: any(axis(name) for axis in _AXES))
    axes = _axis_columns(table, settings)
    positions = np.column_stack([_coordinates(table, place) for place in axes])
    others = [place for place in table.named(_NAME) or [0] if place not in axes]
    if not others or (table.header and not table.header[others[0]]):
        return within_radius(positions, settings.radius)
    names = [_canonical(name) for name in table.column(others[0])]
    if _TOTAL(names[-1].lower()):
        raise table.error(
            -1, f"{names[-1]!r} looks like a total, not a robot. Remove or rename it."
        )
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        second = names.index(name, names.index(name) + 1)
        raise table.error(second, f"robot {name!r} is listed twice. Give each robot one row.")
    order = sorted(range(len(names)), key=lambda row: _name_order(names[row]))
    return within_radius(positions[order], settings.radius, [names[row] for row in order])


def within_radius(positions: Floats, radius: float, names: list[str] | None = None) -> Graph:
    tree = KDTree(positions)
    reach = radius * (1 + 1e-9)  # rounding must not part robots exactly one radius apart
    sample = positions[:: max(1, len(positions) // 500)]
    degree = float(np.mean(tree.query_ball_point(sample, reach, return_length=True))) - 1
    check_edge_count(degree * len(positions) / 2)
    pairs = tree.query_pairs(reach, output_type="ndarray")
    return Graph.from_edges(len(positions), pairs[:, 0], pairs[:, 1], False, names, positions)


def _axis_columns(table: TextTable, settings: Topology) -> list[int]:
    if settings.columns is not None:
        places = table.places(settings.columns)
        if not 2 <= len(set(places)) == len(places) <= 3:
            raise InputError("topology.columns needs the columns of x, y and perhaps z.")
        return places
    if table.named(_DEGREES):
        raise InputError(
            f"{table.path} holds latitude and longitude, which are not distances. "
            "Project them to x and y in the unit of topology.radius."
        )
    named = [table.named(axis)[0] for axis in _AXES if table.named(axis)]
    if len(named) >= 2:
        return named
    if table.width == 2 and not table.named(_NAME):
        return [0, 1]
    if table.width <= 2:
        raise table.error(0, "a position needs x and y, with a space, comma or tab between.")
    # Words, or whole numbers that never repeat, are names. Anything else may be a coordinate.
    first = table.column(0)
    are_ids = all(map(str.isdecimal, first)) and len(set(first)) == len(first)
    if table.width <= 4 and not all(map(is_number, first)):
        return list(range(1, table.width))
    if table.width == 3 and are_ids:
        return [1, 2]
    raise InputError(
        f"{table.path} has {table.width} columns. Say which hold the coordinates, such as "
        "topology.columns = [2, 3]."
    )


def _coordinates(table: TextTable, place: int) -> Floats:
    cells = table.column(place)
    for row, cell in enumerate(cells):
        if not is_number(cell):
            raise table.error(row, f"{cell!r:.40} is not a number. Write one such as 21.5.")
    with_comma = [row for row, cell in enumerate(cells) if "," in cell]
    if with_comma and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cells[r]) for r in with_comma):
        raise table.error(
            with_comma[0],
            f"the comma in {cells[with_comma[0]]} may mark decimals or thousands. "
            "Write a decimal point, and no mark for thousands.",
        )
    values = np.array([cell.replace(",", ".") for cell in cells], float)
    if abs(values).max() > 1e100:
        raise table.error(int(abs(values).argmax()), "this coordinate is too large.")
    return values


def _canonical(name: str) -> str:
    """Spreadsheets may save the robot 7 as 7.0."""
    whole = _WHOLE(name)
    return whole[1] if whole else normalize("NFC", name)


def _name_order(name: str) -> list[str | int]:
    """Sorts r2 before r10."""
    parts = re.split(r"([0-9]{1,18})", name)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def _named_graph(sources: list[str], targets: list[str], settings: Topology) -> Graph:
    """Robots are numbered in the order of their names, so the order of rows changes nothing."""
    spellings = {spelling: _canonical(spelling) for spelling in {*sources, *targets}}
    names = sorted(set(spellings.values()), key=lambda name: (_name_order(name), name))
    if not settings.exact_names:
        _refuse_lookalikes(names)
    numbers = {name: robot for robot, name in enumerate(names)}
    robots = {spelling: numbers[name] for spelling, name in spellings.items()}
    ends = [np.fromiter(map(robots.__getitem__, side), np.int32) for side in (sources, targets)]
    return Graph.from_edges(len(names), ends[0], ends[1], settings.directed, names)


def _refuse_lookalikes(names: list[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        other = seen.setdefault(normalize("NFKC", name).casefold().rstrip(".\0"), name)
        if other != name:
            raise InputError(
                f"topology: {other!r} and {name!r} look like one robot. Spell them alike, or set "
                "topology.exact_names = true if they are two."
            )
