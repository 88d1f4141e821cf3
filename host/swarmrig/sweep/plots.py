"""Line plots and heat maps. Each measure has a column of panels, and each further setting a row."""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from pandas import DataFrame

from swarmrig.errors import InputError, suggest
from swarmrig.support.arrays import Floats
from swarmrig.sweep.axes import Axis
from swarmrig.sweep.table import percent
from swarmrig.views.opinions import COLOURS

_TIME = "mean_consensus_time"
_TITLES = {
    "success": "Chance of consensus on the best option",
    "consensus_1": "Chance of consensus on option 1",
    _TIME: "Mean time to consensus (s)",
    "unfinished": "Fraction unfinished at the horizon",
    "regret": "Pseudo-regret per robot",
}
_MOST_ROWS = 12
_MOST_LINES = 20
_MOST_TICKS = 10
_LONGEST_LABEL = 28
_MOST_NOTED_POINTS = 12
_MOST_NOTED_CELLS = 8  # along each side of a heat map
_MARKERS = "os^Dvp"
_ENDS = ("", "_low", "_high")


def line_figure(table: DataFrame, axes: Sequence[Axis], measures: Sequence[str] = ()) -> Figure:
    """The first axis runs along x, and the second has a line for each value."""
    figure, panels = _panels(table, axes, measures)
    names = _short_labels(axes[1]) if len(axes) > 1 else [""]
    few = len(names) <= len(COLOURS)
    colours = COLOURS if few else colormaps["viridis"](np.linspace(0, 0.9, len(names)))
    numbers = _numbers(axes[0])
    x = np.arange(len(axes[0].steps)) if numbers is None else numbers
    order = np.argsort(x)
    for panel, measure, row in panels:
        value, low, high = (_grid(table, axes, measure + end)[order, :, row] for end in _ENDS)
        left_out = _left_out(table, axes, measure)[order, :, row]
        for line in _spread(len(names), _MOST_LINES):
            marker = _MARKERS[line % len(_MARKERS)]
            style, at = marker + "-", x[order].astype(float)
            if numbers is None:  # names have nothing between them, so they get points side by side
                style, at = marker, at + 0.5 * ((line + 0.5) / len(names) - 0.5)
            panel.plot(at, value[:, line], style, color=colours[line], ms=3.5)
            panel.vlines(at, low[:, line], high[:, line], color=colours[line], lw=1)
            partial = left_out[:, line] > 0
            points = at[partial], value[partial, line]
            panel.scatter(*points, 36, "white", marker=marker, edgecolors=colours[line], zorder=3)
            if np.count_nonzero(left_out) <= _MOST_NOTED_POINTS:
                for *point, fraction in zip(*points, left_out[partial, line], strict=True):
                    _write_beside(panel, point, percent(fraction), colours[line])
        _explain_marks(panel, "Hollow", left_out)
        panel.set_ylabel(_TITLES.get(measure, measure))
        panel.spines[["top", "right"]].set_visible(False)
        if numbers is None:
            _name_ticks(panel.xaxis, axes[0], most=4 * _MOST_TICKS)
        elif numbers.min() > 0 and numbers.max() / numbers.min() >= 50:
            panel.set_xscale("log")
    if len(axes) > 1:
        shown = [names[line] for line in _spread(len(names), _MOST_LINES)]
        lines = figure.axes[0].lines
        figure.legend(
            lines, shown, title=axes[1].name, loc="outside right upper", frameon=False, fontsize=8
        )
    return figure


def heat_figure(table: DataFrame, axes: Sequence[Axis], measures: Sequence[str] = ()) -> Figure:
    """The first axis runs along x, and the second along y. A cell with no value is grey."""
    if len(axes) < 2:
        raise InputError("a heat map needs two keys that vary. Use lines for one.")
    figure, panels = _panels(table, axes, measures)
    shades = colormaps["viridis"].with_extremes(bad="#dddddd")
    for panel, measure, row in panels:
        values = _grid(table, axes, measure)
        image = panel.imshow(values[:, :, row].T, shades, origin="lower", aspect="auto")
        low, high = float(np.nanmin(values)), float(np.nanmax(values))  # one scale for all rows
        if low == high:  # matplotlib would widen it to chances below 0 or above 1
            low, high = min(low, 0), max(high, 1)
        image.set_clim(low, high)
        figure.colorbar(image, label=_TITLES.get(measure, measure), ticks=MaxNLocator(5))
        left_out = _left_out(table, axes, measure)[:, :, row]
        _hatch(panel, left_out)
        _explain_marks(panel, "Hatched", left_out)
        panel.set_ylabel(axes[1].name)
        _name_ticks(panel.xaxis, axes[0])
        _name_ticks(panel.yaxis, axes[1])
    return figure


def _left_out(table: DataFrame, axes: Sequence[Axis], measure: str) -> Floats:
    """For each value that is drawn, the fraction of its cell's replicates that it leaves out."""
    is_partial = measure.startswith(_TIME) & ~np.isnan(_grid(table, axes, measure))
    return np.where(is_partial, _grid(table, axes, "unfinished"), 0.0)


def _explain_marks(panel: Axes, mark: str, left_out: Floats) -> None:
    if left_out.any():
        setting = panel.get_title("left")
        note = f"{mark}: leaves out the unfinished replicates,\nwhich reached no consensus"
        title = f"{setting}\n{note} (up to {percent(left_out.max())})"
        panel.set_title(title.lstrip(), loc="left", fontsize=9)


def _write_beside(panel: Axes, point: Sequence[float], text: str, colour: Any) -> None:
    x, y = point
    panel.annotate(text, (x, y), (5, 3), textcoords="offset points", color=colour, fontsize=8)


def _hatch(panel: Axes, left_out: Floats) -> None:
    cells = np.argwhere(left_out)
    corners = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
    squares = PolyCollection(
        list(cells[:, None] + corners), facecolor="none", edgecolor="white", lw=0, hatch="//"
    )
    panel.add_collection(squares, autolim=False)
    if max(left_out.shape) <= _MOST_NOTED_CELLS:
        backing = {"facecolor": "white", "linewidth": 0, "pad": 1}
        for x, y in cells:
            text = percent(left_out[x, y])
            panel.text(x, y, text, ha="center", va="center", fontsize=7, bbox=backing)


def _panels(
    table: DataFrame, axes: Sequence[Axis], measures: Sequence[str]
) -> tuple[Figure, Iterator[tuple[Axes, str, int]]]:
    known = [name for name in table.select_dtypes("number") if table[name].notna().any()]
    if unknown := [measure for measure in measures if measure not in known]:
        raise InputError(f"the table has no values of {unknown[0]!r}. {suggest(unknown[0], known)}")
    first = "success" if "success" in known else "consensus_1"
    shows_time = not measures or _TIME in measures  # it has no panel if no replicate finished
    measures = measures or [m for m in (first, _TIME, "regret") if m in known]
    if not measures:
        raise InputError("no cell has a result to plot. See the table's error column.")
    if shows_time and "unfinished" not in measures and table["unfinished"].any():
        measures = [*measures, "unfinished"]
    further = ([f"{axis.name} = {text}" for text in _short_labels(axis)] for axis in axes[2:])
    titles = list(islice(product(*further), _MOST_ROWS + 1))
    rows = min(len(titles), _MOST_ROWS)
    figure = Figure(figsize=(4.2 * len(measures) + 1, 3.8 * rows), layout="constrained")
    if len(titles) > rows:
        figure.suptitle(f"The first {rows} settings of the further keys; the table has all")
    grid = figure.subplots(rows, len(measures), squeeze=False)
    for (row, _), panel in np.ndenumerate(grid):
        panel.set_title("\n".join(titles[row]), loc="left", fontsize=9)
        panel.set_xlabel(axes[0].name)
    return figure, ((panel, measures[at], row) for (row, at), panel in np.ndenumerate(grid))


def _grid(table: DataFrame, axes: Sequence[Axis], name: str) -> Floats:
    """A column as [first axis, second axis, all the others]."""
    column = table[name].to_numpy(float, na_value=np.nan) if name in table else np.nan
    second = len(axes[1].steps) if len(axes) > 1 else 1
    return np.broadcast_to(column, len(table)).reshape(len(axes[0].steps), second, -1)


def _numbers(axis: Axis) -> Floats | None:
    values = [step[0] for step in axis.steps]
    is_numeric = set(map(type, values)) <= {int, float} and len(set(values)) == len(values)
    return np.array(values, float) if is_numeric else None


def _short_labels(axis: Axis) -> list[str]:
    numbers = _numbers(axis)
    texts = axis.labels if numbers is None else [f"{number:.7g}" for number in numbers]
    cut = [t if len(t) <= _LONGEST_LABEL else "…" + t[1 - _LONGEST_LABEL :] for t in texts]
    if len(set(cut)) < len(cut):  # different cells must not look alike
        cut = [fill(text, _LONGEST_LABEL) for text in axis.labels]
    return [text.replace("$", r"\$") for text in cut]  # matplotlib would read it as mathematics


def _name_ticks(ruler: Any, axis: Axis, most: int = _MOST_TICKS) -> None:
    texts = _short_labels(axis)
    places = _spread(len(texts), most)
    is_crowded = ruler.axis_name == "x" and sum(len(texts[at]) + 2 for at in places) > 40
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    ruler.set_ticks(places, [texts[at] for at in places], fontsize=8, **slant)


def _spread(count: int, most: int) -> range:
    """At most `most` of `count` places, evenly spaced."""
    return range(0, count, -(-count // most))
