import json
from argparse import Namespace
from dataclasses import asdict

from swarmrig.cli.tables import print_table
from swarmrig.theory.cascade import cascade


def main(options: Namespace) -> int:
    result = cascade(options.accuracy, options.agents, options.view, seed=options.seed)
    if options.json:
        print(json.dumps(asdict(result)))
        return 0
    shown = sorted(
        {n for n in (1, 2, 3, 5, 10, 30, 100, 300) if n < options.agents} | {options.agents}
    )
    rows = [[n, f"{result.exact[n - 1]:.4f}", f"{result.simulated[n - 1]:.4f}"] for n in shown]
    print_table(["Agent", "Acts rightly", f"In {result.replicates:,} runs"], rows)
    if result.right_cascade is not None:
        print(
            f"A cascade always starts, and is the right one with chance {result.right_cascade:.4f}."
        )
    return 0
