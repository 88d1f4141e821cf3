from argparse import Namespace

from swarmrig.api import rebuild_report
from swarmrig.cli.terminal import print_result, progress_bar


def main(options: Namespace) -> int:
    with progress_bar() as supervisor:
        result = rebuild_report(options.run, supervisor)
    print_result(result, options.json)
    return 0
