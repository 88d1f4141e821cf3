"""Checks every claim, and writes them as one page."""

from collections.abc import Iterator
from importlib.metadata import version

from matplotlib.figure import Figure

from swarmrig.reproduce import bandits, best_option, voters
from swarmrig.reproduce.claim import ERRORS, Claim, Runner
from swarmrig.views.opinions import COLOURS
from swarmrig.views.report import page
from swarmrig.views.report.figures import to_png

CLAIMS = [*best_option.CLAIMS, *voters.CLAIMS, *bandits.CLAIMS]

_STYLES = {"points": "o", "line": "-", "theory": "--"}


def check_claims(workers: int) -> Iterator[Claim]:
    return (check(Runner(workers)) for check in CLAIMS)


def render(claims: list[Claim]) -> str:
    values = {"claims": claims, "picture": _picture, "errors": ERRORS}
    return page.render("reproduction.html", **values, version=version("swarmrig"))


def _picture(claim: Claim) -> str:
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.add_subplot()
    for curve in claim.curves:
        style, colour = _STYLES[curve.style], COLOURS[curve.colour]
        axes.plot(curve.x, curve.y, style, color=colour, label=curve.label, ms=4)
    axes.set(**claim.axes)
    axes.tick_params("x", which="minor", labelbottom=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return page.data_url(to_png(figure, dpi=130))
