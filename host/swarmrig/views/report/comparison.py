"""One page that shows several runs side by side."""

import json
from collections.abc import Callable, Sequence
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from swarmrig.analysis.summary import Summary, known_part
from swarmrig.analysis.verdict.verdict import Verdict
from swarmrig.record.folder import RunFolder
from swarmrig.views import words
from swarmrig.views.opinions import COLOURS
from swarmrig.views.report.figures import (
    REGRET,
    crop_to_the_action,
    draw_curve,
    dress,
    shares_figure,
    to_png,
)
from swarmrig.views.report.page import data_url, render
from swarmrig.views.report.topology import topology_picture

Run = tuple[RunFolder, Summary, Verdict]

_NONE = "\N{EN DASH}"
_LONGEST_SETTING = 120


def comparison_page(runs: Sequence[Run]) -> str:
    labels = _labels([folder for folder, _, _ in runs])
    results = {name: [cell(run[1]) or _NONE for run in runs] for name, cell in _RESULTS.items()}
    return render(
        "comparison.html",
        runs=runs,
        labels=labels,
        parts={
            "Settings that differ": _differences([folder for folder, _, _ in runs]),
            "Results": {name: cells for name, cells in results.items() if set(cells) != {_NONE}},
        },
        figure=data_url(to_png(_overlay(runs, labels), dpi=150)),
        figures=[
            data_url(to_png(shares_figure(summary, verdict, folder.manifest.rewards.chances), 110))
            for folder, summary, verdict in runs
        ],
        pictures=[topology_picture(folder, summary) for folder, summary, _ in runs],
    )


def _labels(folders: list[RunFolder]) -> list[str]:
    names = [folder.path.resolve().name for folder in folders]
    return names if len(set(names)) == len(names) else [str(folder.path) for folder in folders]


def _differences(folders: list[RunFolder]) -> dict[str, list[str]]:
    settings = [_dotted(folder.experiment.resolved()) for folder in folders]
    keys = dict.fromkeys(key for setting in settings for key in setting)
    rows = {key: [setting.get(key, _NONE) for setting in settings] for key in keys}
    return {
        key: [text[:_LONGEST_SETTING] + "…" * (len(text) > _LONGEST_SETTING) for text in row]
        for key, row in sorted(rows.items(), key=lambda item: item[0].rpartition(".")[0])
        if len(set(row)) > 1
    }


def _dotted(settings: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in settings.items():
        is_table = isinstance(value, dict)
        flat |= _dotted(value, f"{key}.") if is_table else {prefix + key: _shown(value)}
    return flat


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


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


def _overlay(runs: Sequence[Run], labels: list[str]) -> Figure:
    has_regret = any(summary["regret"] for _, summary, _ in runs)
    figure = Figure(figsize=(10, 3.6 + 0.2 * (len(runs) // 3)), layout="constrained")
    shares, *regrets = figure.subplots(1, 1 + has_regret, squeeze=False)[0]
    dress(shares, "Share of robots")
    for axes in regrets:
        dress(axes, REGRET)
    styles, lines, texts = cycle(product(("-", "--", ":", "-."), COLOURS)), [], []
    for (folder, summary, _), label, (dashes, colour) in zip(runs, labels, styles, strict=False):
        chances, times = folder.manifest.rewards.chances, summary["times"]
        option = int(np.argmax(chances or known_part(summary["shares"])[-1, 1:])) + 1
        curve, margins = [row[option] for row in summary["shares"]], summary["shares_margin"]
        margin = [row[option] for row in margins] if margins else None
        lines.append(draw_curve(shares, times, curve, margin, colour, dashes))
        texts.append(f"{label}: {'best arm' if chances else 'leading option'} ({option})")
        if regret := summary["regret"]:
            draw_curve(regrets[0], times, regret, summary["regret_margin"], colour, dashes)
    every = np.unique(np.concatenate([line.get_xdata() for line in lines]))
    curves = [np.interp(every, *np.array(line.get_data())) for line in lines]
    crop_to_the_action(shares, every, np.transpose(curves))
    shares.set_ylim(-0.02, 1.02)
    legend = figure.legend(lines, texts, loc="outside lower center", ncols=3, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure
