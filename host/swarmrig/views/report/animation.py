"""A run as a GIF: the robots take their colours, and the shares grow beside them."""

from typing import Any, BinaryIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from PIL import Image

from swarmrig.analysis.summary import Summary, known_part
from swarmrig.record.folder import RunFolder
from swarmrig.views.opinions import OTHER, opinion_colours, opinion_label, opinions_at
from swarmrig.views.report.figures import DASHED, settling_time, style_axes, title_of
from swarmrig.views.report.sketch import Sketch, sketch_of

_FRAMES = 61
_FRAME_MS = 100
_LAST_FRAME_MS = 1500


def write_animation(folder: RunFolder, summary: Summary, file: BinaryIO) -> None:
    manifest = folder.manifest
    shares = known_part(summary["shares"])
    sampled = np.array(summary["times"])[: len(shares)]
    end = min(sampled[-1], 1.2 * settling_time(sampled, shares)) or manifest.times[1]
    times, colours = np.linspace(0, end, _FRAMES), opinion_colours(shares)
    held = opinions_at(folder, times)
    if held is None:
        shares = np.transpose([np.interp(times, sampled, curve) for curve in shares.T])
        which = f", mean of {summary['replicates']:,}"
    else:
        shares = np.array([np.bincount(now, minlength=shares.shape[1]) / len(now) for now in held])
        which = ", first replicate"
    sketch = None if held is None else sketch_of(folder)
    figure = Figure(figsize=(9 if sketch else 6, 4.4), dpi=90, layout="constrained")
    *left, axes = figure.subplots(1, 2 if sketch else 1, squeeze=False)[0]
    style_axes(axes, "Share of robots")
    title = title_of(summary) + (which if summary["replicates"] > 1 else "")
    axes.set_title(title, loc="left", fontsize=10, parse_math=False)
    clock = axes.set_title(" ", loc="right", fontsize=10)
    axes.set(xlim=(0, end), ylim=(-0.02, 1.02))
    lines = {}
    for opinion, colour in colours.items():
        label = opinion_label(opinion, manifest.rewards.chances)
        lines[opinion] = axes.plot([], [], color=colour, lw=1.7, label=label)[0]
        if summary["ode"]:
            ode = np.array(summary["ode"])[:, opinion]
            axes.plot(summary["times"], ode, color=colour, lw=1, ls=DASHED)
    if summary["ode"]:
        axes.plot([], [], color=OTHER, lw=1, ls=DASHED, label="mean-field ODE")
    figure.legend(loc="outside lower center", ncols=4, frameon=False, fontsize=9)
    dots = _draw_graph(left[0], sketch) if sketch else None
    palette = to_rgba_array([colours.get(opinion, OTHER) for opinion in range(shares.shape[1])])

    canvas: Any = FigureCanvasAgg(figure)
    # The parts that never change are drawn once, and each frame starts from a copy of them.
    canvas.draw()
    still, frames = canvas.copy_from_bbox(figure.bbox), []
    for now, time in enumerate(times):
        canvas.restore_region(still)
        clock.set_text(f"t = {time:.3g}")
        for opinion, line in lines.items():
            line.set_data(times[: now + 1], shares[: now + 1, opinion])
        if dots and sketch and held is not None:
            dots.set_facecolor(palette[held[now, sketch.robots]])
        for artist in filter(None, [clock, dots, *lines.values()]):
            figure.draw_artist(artist)
        frames.append(Image.fromarray(np.array(canvas.buffer_rgba())[..., :3]))
    _save(frames, file)


def _draw_graph(axes: Axes, sketch: Sketch) -> PathCollection:
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), aspect=1, xticks=[], yticks=[], frame_on=False)
    axes.set_xlabel(sketch.omissions.replace(". ", ".\n"), fontsize=8)
    width = max(0.3, 45 * sketch.radius)
    axes.add_collection(LineCollection([*sketch.points[sketch.edges]], colors="#bbb", lw=width))
    x, y = sketch.points.T
    return axes.scatter(x, y, s=(560 * sketch.radius) ** 2, lw=0, animated=True)


def _save(frames: list[Image.Image], file: BinaryIO) -> None:
    # With one palette for all frames, colours do not flicker and only changes are stored.
    sample = Image.fromarray(np.vstack([*map(np.array, frames[:: len(frames) // 3])]))
    palette = sample.quantize(128, Image.Quantize.MAXCOVERAGE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [_FRAME_MS] * len(rest) + [_LAST_FRAME_MS]
    first.save(
        file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0, optimize=False
    )
