"""Writes figure.png and report.html, and the shorter display for a notebook."""

from base64 import b64encode

import tomli_w
from jinja2 import Environment, PackageLoader, StrictUndefined

from swarmrig.analysis.summary import Summary
from swarmrig.analysis.verdict.verdict import Verdict
from swarmrig.record.folder import FIGURE, REPORT, RunFolder
from swarmrig.theory.predictions import predict_for
from swarmrig.views import words
from swarmrig.views.report.figures import is_about_regret, main_figure, regret_figure, to_png
from swarmrig.views.report.topology import topology_picture

_LONGEST_EXPERIMENT = 4000  # characters; inline edges can run to megabytes


def write_report(folder: RunFolder, summary: Summary, verdict: Verdict) -> None:
    manifest = folder.manifest
    figure = to_png(main_figure(summary, verdict, manifest.rewards.chances), dpi=300)
    folder.write(FIGURE, figure)
    has_own_figure = summary["regret"] and not is_about_regret(summary)
    regret = data_url(to_png(regret_figure(summary), dpi=130)) if has_own_figure else None
    experiment = tomli_w.dumps(folder.experiment.resolved())
    if len(experiment) > _LONGEST_EXPERIMENT:
        experiment = experiment[:_LONGEST_EXPERIMENT] + "\n# The rest is in experiment.toml."
    page = render(
        "report.html",
        summary=summary,
        manifest=manifest,
        theory=predict_for(folder),
        ideal_replicates=verdict.ideal_replicates,
        figure=data_url(figure),
        regret=regret,
        picture=topology_picture(folder, summary),
        experiment=experiment,
    )
    folder.write(REPORT, page.encode())


def notebook_display(folder: RunFolder, summary: Summary, verdict: Verdict) -> str:
    figure = to_png(main_figure(summary, verdict, folder.manifest.rewards.chances), dpi=130)
    lines = words.describe(summary)
    return render("notebook.html", lines=lines, figure=data_url(figure), folder=folder.path)


def render(template: str, **values: object) -> str:
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    return templates.get_template(template).render(words=words, **values)


def data_url(png: bytes) -> str:
    return f"data:image/png;base64,{b64encode(png).decode()}"
