"""One page that shows several runs side by side."""

from collections.abc import Callable, Sequence
from itertools import cycle, product

import numpy as np
from matplotlib.figure import Figure

from swarmrig.analysis.summary import Summary, known_part
from swarmrig.experiment.loading import flatten
from swarmrig.views import words
from swarmrig.views.opinions import COLOURS
from swarmrig.views.report import figures
from swarmrig.views.report.page import data_url, render
from swarmrig.views.report.topology import topology_picture
from swarmrig.views.stored_run import StoredRun

_NONE = "\N{EN DASH}"
_LONGEST = 120  # The characters that are shown of a setting.


def comparison_page(runs: Sequence[StoredRun]) -> str:
    labels = [run.folder.resolve().name for run in runs]
    if len(set(labels)) < len(labels):
        labels = [str(run.folder) for run in runs]
    results = {name: [row(run.summary) or _NONE for run in runs] for name, row in _RESULTS.items()}
    results = {name: cells for name, cells in results.items() if set(cells) != {_NONE}}
    return render(
        "comparison.html",
        runs=runs,
        labels=labels,
        parts={"Settings that differ": _differences(runs), "Results": results},
        figure=data_url(figures.to_png(_overlay(runs, labels), dpi=150)),
        figures=[data_url(figures.to_png(figures.shares_figure(run), dpi=110)) for run in runs],
        pictures=[topology_picture(run.stored, run.summary) for run in runs],
    )


def _differences(runs: Sequence[StoredRun]) -> dict[str, list[str]]:
    """Each key on which the runs differ, with its values. The keys of one table stay together."""
    settings = [flatten(run.stored.experiment.resolved()) for run in runs]
    keys = dict.fromkeys(key for setting in settings for key in setting)
    rows = {key: [words.label(setting.get(key, _NONE)) for setting in settings] for key in keys}
    return {
        key: [text if len(text) <= _LONGEST else text[:_LONGEST] + "…" for text in row]
        for key, row in sorted(rows.items(), key=lambda item: item[0].rpartition(".")[0])
        if len(set(row)) > 1
    }


def _regret(summary: Summary) -> str | None:
    regret, margins = summary["regret"], summary["regret_margin"]
    if regret is None or regret[-1] is None:
        return None
    shown = words.with_margin(regret[-1], margins[-1] if margins else None)
    return f"{shown} by t = {summary['times'][-1]:g}"


_RESULTS: dict[str, Callable[[Summary], str | None]] = {
    "Run": words.setting,
    "Outcome": words.outcome,
    "Regret per robot": _regret,
    "Distance to the ODE": lambda s: None if s["ode"] is None else f"{s['ode_distance']:.3f}",
    "Turns": words.transport,
    "Verdict": words.verdict,
    "Notes": lambda summary: " ".join(summary["notes"]),
}


def _overlay(runs: Sequence[StoredRun], labels: list[str]) -> Figure:
    has_regret = any(run.summary["regret"] for run in runs)
    figure = Figure(figsize=(10, 3.6 + 0.2 * (len(runs) // 3)), layout="constrained")
    shares, *regrets = figure.subplots(1, 2 if has_regret else 1, squeeze=False)[0]
    figures.style_axes(shares, "Share of robots")
    for axes in regrets:
        figures.style_axes(axes, figures.REGRET)
    styles, lines, texts = cycle(product(("-", "--", ":", "-."), COLOURS)), [], []
    for run, label, (dashes, colour) in zip(runs, labels, styles, strict=False):
        summary, chances = run.summary, run.stored.manifest.rewards.chances
        option = int(np.argmax(chances or known_part(summary["shares"])[-1, 1:])) + 1
        curve, margins = [row[option] for row in summary["shares"]], summary["shares_margin"]
        margin = [row[option] for row in margins] if margins else None
        lines.append(figures.draw_curve(shares, summary["times"], curve, margin, colour, dashes))
        texts.append(f"{label}: {'best arm' if chances else 'leading option'} ({option})")
        if regret := summary["regret"]:
            margin = summary["regret_margin"]
            figures.draw_curve(regrets[0], summary["times"], regret, margin, colour, dashes)
    every = np.unique(np.concatenate([line.get_xdata() for line in lines]))
    curves = [np.interp(every, *np.array(line.get_data())) for line in lines]
    figures.crop_level_tail(shares, every, np.transpose(curves))
    shares.set_ylim(-0.02, 1.02)
    legend = figure.legend(lines, texts, loc="outside lower center", ncols=3, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure
