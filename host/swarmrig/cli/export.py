from argparse import Namespace

from swarmrig.api import load
from swarmrig.engines.descriptor import ENGINES


def main(options: Namespace) -> int:
    result = load(options.run)
    for path in result.export(options.format, options.out):
        print(path)
    if not ENGINES[result.summary["engine"]].keeps_turns:
        print("The kernel records no turns. The virtual and mqtt engines do.")
    if not result.summary["complete"]:
        print("The run is unfinished: this is what it has recorded so far.")
    return 0
