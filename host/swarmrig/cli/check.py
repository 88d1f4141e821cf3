from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from swarmrig.cli.options import overrides_of

_SET = Option("--set", metavar="KEY=VALUE", help="set a parameter of the rule, such as mu=0.5")


def check(
    rule: Annotated[Path, Argument(metavar="RULE.py", help="your own rule")],
    options: Annotated[int, Option(metavar="K")] = 3,
    settings: Annotated[tuple[str, ...], _SET] = (),
) -> None:
    """Try a rule on CPython, MicroPython and the kernel, and compare them."""
    from swarmrig.analysis.check.compare import check_rule
    from swarmrig.experiment.loading import combine

    given = overrides_of(settings).items()
    parameters = combine((key.lower().removeprefix("rule."), value) for key, value in given)
    for line in check_rule(rule, options, parameters):
        print(line, flush=True)
