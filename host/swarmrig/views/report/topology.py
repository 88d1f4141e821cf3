"""What the pages draw of a topology. topology.html turns it into SVG, where names stay text."""

from dataclasses import dataclass

import numpy as np

from swarmrig.analysis.summary import Summary, known_part
from swarmrig.record.folder import RunFolder
from swarmrig.views.opinions import OTHER, opinion_colours, opinion_label, opinions_at
from swarmrig.views.report.sketch import sketch_of

_SIZE = 600
_MOST_LABELS = 60
_MOST_ARROWS = 600
_PLAIN = "#44546a"


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    name: str
    about: str
    colour: str
    is_board: bool


@dataclass(frozen=True)
class Picture:
    box: str
    radius: float
    dots: list[Dot]
    lines: list[str]
    has_arrows: bool
    has_labels: bool
    key: dict[str, str]
    caption: str


def topology_picture(folder: RunFolder, summary: Summary) -> Picture | None:
    if (sketch := sketch_of(folder)) is None:
        return None
    graph, end = sketch.graph, summary["times"][-1]
    held = opinions_at(folder, np.array([end]))
    colours = opinion_colours(known_part(summary["shares"]))
    chances = folder.manifest.rewards.chances
    boards = {board.robot for board in folder.boards()}
    points = (sketch.points * [_SIZE, -_SIZE]).round(1)
    dots, key = [], {}
    for robot, (x, y) in zip(sketch.robots.tolist(), points.tolist(), strict=True):
        name, about, colour = graph.name(robot), f"degree {graph.degrees[robot]}", _PLAIN
        if held is not None:
            opinion = int(held[0, robot])
            label, colour = opinion_label(opinion, chances), colours.get(opinion, OTHER)
            about += f", {label}"
            key[label if opinion in colours else "other"] = colour
        dots.append(Dot(x, y, name, about, colour, name in boards))
    which = " of the first replicate" if folder.manifest.replicates > 1 else ""
    captions = [
        f"Colours are opinions at the end{which}." if held is not None else "",
        "Squares are boards." if boards else "",
        "An edge leads from the robot that asks." if graph.directed else "",
        sketch.omissions,
    ]
    has_labels = bool(graph.names) and len(dots) <= _MOST_LABELS
    margin = np.array([70 if has_labels else 30, 30])
    corner, extent = points.min(axis=0) - margin, np.ptp(points, axis=0) + 2 * margin
    spare = max(0, _SIZE + 2 * margin[0] - extent[0])  # This keeps all pictures to one scale.
    has_arrows = graph.directed and len(sketch.edges) <= _MOST_ARROWS
    lines = [f"M{dots[a].x} {dots[a].y}L{dots[b].x} {dots[b].y}" for a, b in sketch.edges.tolist()]
    return Picture(
        box=f"{corner[0] - spare / 2:g} {corner[1]:g} {extent[0] + spare:g} {extent[1]:g}",
        radius=round(sketch.radius * _SIZE, 1),
        dots=dots,
        lines=lines if has_arrows else ["".join(lines)],  # An SVG path has only one arrowhead.
        has_arrows=has_arrows,
        has_labels=has_labels,
        key=dict(sorted(key.items())),
        caption=" ".join(filter(None, captions)),
    )
