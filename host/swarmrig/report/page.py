"""Writes figure.png and report.html."""

from base64 import b64encode

import tomli_w
from jinja2 import Environment, PackageLoader, StrictUndefined

from swarmrig.analysis.summary import Summary
from swarmrig.analysis.verdict import Verdict
from swarmrig.record.folder import FIGURE, REPORT, RunFolder
from swarmrig.report import words
from swarmrig.report.figures import regret_figure, shares_figure, to_png
from swarmrig.theory.predictions import predict_for

_LONGEST_EXPERIMENT = 4000  # characters; inline edges can run to megabytes


def write_report(folder: RunFolder, summary: Summary, verdict: Verdict) -> None:
    manifest = folder.manifest
    figure = to_png(shares_figure(summary, verdict, manifest.experiment.arms.p), dpi=300)
    folder.write(FIGURE, figure)
    regret = summary["regret"] and to_png(regret_figure(summary), dpi=130)
    experiment = tomli_w.dumps(manifest.experiment.resolved())
    if len(experiment) > _LONGEST_EXPERIMENT:
        experiment = experiment[:_LONGEST_EXPERIMENT] + "\n# The rest is in experiment.toml."
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    page = templates.get_template("report.html").render(
        summary=summary,
        manifest=manifest,
        words=words,
        theory=predict_for(folder),
        ideal_replicates=verdict.ideal_replicates,
        figure=b64encode(figure).decode(),
        regret=regret and b64encode(regret).decode(),
        experiment=experiment,
    )
    folder.write(REPORT, page.encode())
