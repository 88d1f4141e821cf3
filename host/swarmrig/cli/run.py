from argparse import Namespace

from swarmrig.api import Interrupted, run_supervised
from swarmrig.cli.terminal import print_result, progress_bar
from swarmrig.experiment.loading import parse_setting


def main(options: Namespace) -> int:
    flags = {key: getattr(options, key) for key in ("engine", "seed", "replicates")}
    overrides = dict(map(parse_setting, options.set))
    overrides |= {key: value for key, value in flags.items() if value is not None}
    try:
        with progress_bar() as supervisor:
            result = run_supervised(
                options.file, overrides, supervisor, options.out, options.broker, options.workers
            )
    except Interrupted as interruption:
        print_result(interruption.result, options.json)
        raise
    print_result(result, options.json)
    return 0
