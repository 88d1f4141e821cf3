"""Checks every claim, and writes them as one page."""

from base64 import b64encode
from collections.abc import Iterator
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from swarmrig.report.figures import to_png
from swarmrig.report.opinions import COLOURS
from swarmrig.reproduce import bandits, best_option, voters
from swarmrig.reproduce.claim import ERRORS, Claim, Runner

CLAIMS = [*best_option.CLAIMS, *voters.CLAIMS, *bandits.CLAIMS]

_STYLES = {"points": "o", "line": "-", "theory": "--"}


def check_claims(workers: int) -> Iterator[Claim]:
    return (check(Runner(workers)) for check in CLAIMS)


def render(claims: list[Claim]) -> str:
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    page = templates.get_template("reproduction.html")
    return page.render(claims=claims, picture=_picture, errors=ERRORS, version=version("swarmrig"))


def _picture(claim: Claim) -> str:
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.add_subplot()
    for curve in claim.curves:
        axes.plot(
            curve.x,
            curve.y,
            _STYLES[curve.style],
            color=COLOURS[curve.colour],
            label=curve.label,
            ms=4,
        )
    axes.set(**claim.axes)
    axes.tick_params("x", which="minor", labelbottom=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return b64encode(to_png(figure, dpi=130)).decode()
