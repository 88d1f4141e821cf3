from argparse import Namespace

from swarmrig.api import compare


def main(options: Namespace) -> int:
    print(f"Comparison: {compare(*options.runs, out=options.out)}")
    return 0
