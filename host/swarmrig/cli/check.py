from argparse import Namespace

from swarmrig.analysis.check.compare import check_rule
from swarmrig.experiment.loading import combine, parse_settings


def main(options: Namespace) -> int:
    settings = parse_settings(options.set).items()
    parameters = combine((key.lower().removeprefix("rule."), value) for key, value in settings)
    for line in check_rule(options.rule, options.options, parameters):
        print(line, flush=True)
    return 0
