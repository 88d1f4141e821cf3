from argparse import Namespace

from swarmrig.check.compare import check_rule
from swarmrig.experiment.loading import combine, parse_setting


def main(options: Namespace) -> int:
    settings = map(parse_setting, options.set)
    parameters = combine((key.lower().removeprefix("rule."), value) for key, value in settings)
    for line in check_rule(options.rule, options.options, parameters):
        print(line, flush=True)
    return 0
