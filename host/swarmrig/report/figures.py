"""The run's pictures, sized for one column of a paper."""

import io

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.typing import LineStyleType

from swarmrig.analysis.summary import Summary
from swarmrig.analysis.verdict import Verdict
from swarmrig.arrays import Floats
from swarmrig.report.words import counted

# Okabe and Ito's colours, which colour-blind readers can tell apart
UNDECIDED = "#7f7f7f"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")

_DASHED: LineStyleType = (0, (4, 2))
_KEY = "#222222"


def shares_figure(summary: Summary, verdict: Verdict, chances: list[float] | None) -> Figure:
    figure, axes = _blank("Share of robots")
    times, shares = np.array(summary["times"]), np.array(summary["shares"])
    ode = None if summary["ode"] is None else np.array(summary["ode"])
    margins = summary["shares_margin"]
    largest = np.argsort(-shares[:, 1:].max(axis=0), kind="stable")[: len(COLOURS)] + 1
    colours = dict(zip(sorted(largest.tolist()), COLOURS, strict=False))
    if shares[:, 0].any():
        colours[0] = UNDECIDED
    shade, shade_label = None, "95% interval"
    if verdict.times:
        shade = (np.array(verdict.times), np.array(verdict.low), np.array(verdict.high))
        shade_label = "ideal model, 99.5% band"
    elif margins is not None:
        shade = (times, shares - margins, shares + margins)
    handles: list[Artist] = []
    for opinion, colour in colours.items():
        if shade is not None:
            at, low, high = shade
            axes.fill_between(at, low[:, opinion], high[:, opinion], color=colour, alpha=0.15, lw=0)
        if ode is not None:
            axes.plot(times, ode[:, opinion], color=colour, lw=1.1, ls=_DASHED)
        label = _label(opinion, chances)
        handles += axes.plot(times, shares[:, opinion], color=colour, lw=1.7, label=label)
    mean = f", mean of {summary['replicates']:,}" if summary["replicates"] > 1 else ""
    handles.append(Line2D([], [], color=_KEY, lw=1.7, label=f"swarm{mean}"))
    if ode is not None:
        handles.append(Line2D([], [], color=_KEY, lw=1.1, ls=_DASHED, label="mean-field ODE"))
    if shade is not None:
        handles.append(Patch(color=_KEY, alpha=0.15, lw=0, label=shade_label))
    rows = -(-len(handles) // 3)
    figure.subplots_adjust(bottom=0.17 + 0.05 * rows)
    figure.legend(handles=handles, loc="lower center", ncols=3, frameon=False, fontsize=8.5)
    options = shares.shape[1] - 1
    shown = f", the {len(COLOURS)} largest of {options} options" * (options > len(COLOURS))
    title = f"{summary['rule']}, {counted(summary['robots'], 'robot')}{shown}"
    axes.set_title(title, loc="left", fontsize=10, parse_math=False)
    axes.set_ylim(-0.02, 1.02)
    _crop_to_the_action(axes, times, shares if ode is None else np.hstack([shares, ode]))
    return figure


def regret_figure(summary: Summary) -> Figure:
    figure, axes = _blank("Pseudo-regret per robot")
    times, regret = summary["times"], np.array(summary["regret"])
    if (margin := summary["regret_margin"]) is not None:
        axes.fill_between(times, regret - margin, regret + margin, color=_KEY, alpha=0.15, lw=0)
    axes.plot(times, regret, color=COLOURS[0], lw=1.7)
    axes.set_ylim(bottom=0)
    _crop_to_the_action(axes, np.array(times), regret[:, None] / (regret[-1] or 1))
    return figure


def to_png(figure: Figure, dpi: int) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi, pil_kwargs={"compress_level": 3})
    return buffer.getvalue()


def _blank(label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(6, 3.9))
    figure.subplots_adjust(left=0.11, right=0.97, bottom=0.13, top=0.92)
    axes = figure.add_subplot(xlabel="Model time (s)", ylabel=label, xmargin=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)
    return figure, axes


def _crop_to_the_action(axes: Axes, times: Floats, curves: Floats) -> None:
    moving = np.flatnonzero(abs(curves - curves[-1]).max(axis=1) > 1e-3)
    if len(moving) and 5 * (settled := times[moving[-1] + 1]) < times[-1]:
        axes.set_xlim(0, 2 * settled)
        axes.set_xlabel(f"{axes.get_xlabel()}; level from here to {times[-1]:g}")


def _label(opinion: int, chances: list[float] | None) -> str:
    if not opinion:
        return "undecided"
    return f"arm {opinion} (p = {chances[opinion - 1]:g})" if chances else f"option {opinion}"
