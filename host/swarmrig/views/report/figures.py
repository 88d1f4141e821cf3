"""The run's pictures, sized for one column of a paper."""

import io
from math import ceil

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.typing import LineStyleType

from swarmrig.analysis.summary import Summary, known_part
from swarmrig.support.arrays import Floats
from swarmrig.views.opinions import COLOURS, OTHER, opinion_colours, opinion_label
from swarmrig.views.stored_run import StoredRun
from swarmrig.views.words import counted

DASHED: LineStyleType = (0, (4, 2))
REGRET = "Pseudo-regret per robot"


def main_figure(run: StoredRun, figure: Figure | None = None) -> Figure:
    """figure.png. A rule with rewards but no ODE is judged by its regret, so that is shown too."""
    return shares_figure(run, figure, is_about_regret(run.summary))


def is_about_regret(summary: Summary) -> bool:
    return summary["ode"] is None and summary["regret"] is not None


def shares_figure(run: StoredRun, figure: Figure | None = None, has_regret: bool = False) -> Figure:
    figure, height = figure or Figure(), 6.3 if has_regret else 3.9
    figure.set_size_inches(6, height)
    axes, *below = figure.subplots(2 if has_regret else 1, squeeze=False)[:, 0]
    handles = draw_shares(axes, run)
    if has_regret:
        draw_regret(below[0], run.summary)
    bottom = 0.66 + 0.195 * ceil(len(handles) / 3)  # The legend needs this many inches.
    figure.subplots_adjust(0.11, bottom / height, 0.97, 1 - 0.31 / height, hspace=0.28)
    figure.legend(handles=handles, loc="lower center", ncols=3, frameon=False, fontsize=8.5)
    return figure


def draw_shares(axes: Axes, run: StoredRun) -> list[Artist]:
    """Returns the entries of a legend."""
    summary, verdict = run.summary, run.verdict
    style_axes(axes, "Share of robots")
    shares = known_part(summary["shares"])
    times = np.array(summary["times"])[: len(shares)]
    ode = None if summary["ode"] is None else np.array(summary["ode"])[: len(shares)]
    shade, shade_label = None, "95% interval"
    if verdict.times:
        band = (verdict.times, verdict.low, verdict.high)
        shade = [np.array(part)[np.less_equal(verdict.times, times[-1])] for part in band]
        shade_label = "ideal model, 99.5% band"
    elif summary["shares_margin"]:
        margins = known_part(summary["shares_margin"])
        shade = [times, shares - margins, shares + margins]
    handles: list[Artist] = []
    for opinion, colour in opinion_colours(shares).items():
        if shade is not None:
            at, low, high = shade
            axes.fill_between(at, low[:, opinion], high[:, opinion], color=colour, alpha=0.15, lw=0)
        if ode is not None:
            axes.plot(times, ode[:, opinion], color=colour, lw=1.1, ls=DASHED)
        label = opinion_label(opinion, run.stored.manifest.rewards.chances)
        handles += axes.plot(times, shares[:, opinion], color=colour, lw=1.7, label=label)
    mean = f", mean of {summary['replicates']:,}" if summary["replicates"] > 1 else ""
    handles.append(Line2D([], [], color=OTHER, lw=1.7, label=f"swarm{mean}"))
    if ode is not None:
        handles.append(Line2D([], [], color=OTHER, lw=1.1, ls=DASHED, label="mean-field ODE"))
    if shade is not None:
        handles.append(Patch(color=OTHER, alpha=0.15, lw=0, label=shade_label))
    options = shares.shape[1] - 1
    shown = f", the {len(COLOURS)} largest of {options} options" if options > len(COLOURS) else ""
    axes.set_title(title_of(summary) + shown, loc="left", fontsize=10, parse_math=False)
    axes.set_ylim(-0.02, 1.02)
    crop_level_tail(axes, times, shares if ode is None else np.hstack([shares, ode]))
    return handles


def regret_figure(summary: Summary) -> Figure:
    figure = Figure(figsize=(6, 3.9))
    figure.subplots_adjust(left=0.11, right=0.97, bottom=0.13, top=0.92)
    draw_regret(figure.add_subplot(), summary)
    return figure


def draw_regret(axes: Axes, summary: Summary) -> None:
    style_axes(axes, REGRET)
    regret, margin = summary["regret"] or [], summary["regret_margin"]
    times, curve = np.array(draw_curve(axes, summary["times"], regret, margin, OTHER).get_data())
    axes.set_ylim(bottom=0)
    crop_level_tail(axes, times, curve[:, None] / (curve[-1] or 1))


def draw_curve(
    axes: Axes,
    times: list[float],
    series: list[float | None],
    margin: list[float | None] | None,
    colour: str,
    dashes: str = "-",
) -> Line2D:
    curve = known_part(series)
    times = times[: len(curve)]
    if margin:
        low, high = curve - known_part(margin), curve + known_part(margin)
        axes.fill_between(times, low, high, color=colour, alpha=0.15, lw=0)
    return axes.plot(times, curve, color=colour, lw=1.7, ls=dashes)[0]


def title_of(summary: Summary) -> str:
    return f"{summary['rule']}, {counted(summary['robots'], 'robot')}"


def to_png(figure: Figure, dpi: int) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi, pil_kwargs={"compress_level": 3})
    return buffer.getvalue()


def style_axes(axes: Axes, label: str) -> None:
    axes.set(xlabel="Model time (s)", ylabel=label, xmargin=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)


def settling_time(times: Floats, curves: Floats) -> float:
    """The time from which the curves are level, or the last time if they never move."""
    moving = np.flatnonzero(abs(curves - curves[-1]).max(axis=1) > 1e-3)
    return float(times[moving[-1] + 1 if len(moving) else -1])


def crop_level_tail(axes: Axes, times: Floats, curves: Floats) -> None:
    """Shortens the time axis where a long level stretch would squeeze the rest into a corner."""
    if len(times) == 1:  # A replicate stopped before the second sample, so there is no line.
        axes.set(xlim=(0, 1), xticks=[0], xlabel=f"{axes.get_xlabel()}; only the start is known")
        for line in axes.lines:
            line.set(marker="o", clip_on=False)
    elif 5 * (settled := settling_time(times, curves)) < times[-1]:
        axes.set_xlim(0, 2 * settled)
        axes.set_xlabel(f"{axes.get_xlabel()}; level from here to {times[-1]:g}")
