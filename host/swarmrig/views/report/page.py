"""Writes figure.png and report.html, and the shorter display for a notebook."""

from base64 import b64encode

import tomli_w
from jinja2 import Environment, PackageLoader, StrictUndefined

from swarmrig.record.folder import FIGURE, REPORT
from swarmrig.theory.predictions import predict_for
from swarmrig.views import words
from swarmrig.views.report.figures import is_about_regret, main_figure, regret_figure, to_png
from swarmrig.views.report.topology import topology_picture
from swarmrig.views.stored_run import StoredRun

_LONGEST_EXPERIMENT = 4000  # In characters. Edges that are listed inline can run to megabytes.


def write_report(run: StoredRun) -> None:
    folder, summary = run.stored, run.summary
    figure = to_png(main_figure(run), dpi=300)
    folder.write(FIGURE, figure)
    shows_regret_apart = summary["regret"] and not is_about_regret(summary)
    regret = data_url(to_png(regret_figure(summary), dpi=130)) if shows_regret_apart else None
    experiment = tomli_w.dumps(folder.experiment.resolved())
    if len(experiment) > _LONGEST_EXPERIMENT:
        experiment = experiment[:_LONGEST_EXPERIMENT] + "\n# The rest is in experiment.toml."
    page = render(
        "report.html",
        summary=summary,
        manifest=folder.manifest,
        theory=predict_for(folder),
        ideal_replicates=run.verdict.ideal_replicates,
        figure=data_url(figure),
        regret=regret,
        picture=topology_picture(folder, summary),
        experiment=experiment,
    )
    folder.write(REPORT, page.encode())


def notebook_display(run: StoredRun) -> str:
    figure = data_url(to_png(main_figure(run), dpi=130))
    return render("notebook.html", run=run, figure=figure)


def render(template: str, **values: object) -> str:
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    return templates.get_template(template).render(words=words, **values)


def data_url(png: bytes) -> str:
    return f"data:image/png;base64,{b64encode(png).decode()}"
