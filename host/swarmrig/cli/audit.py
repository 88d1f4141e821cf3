import json
from argparse import Namespace

from swarmrig.analysis.audit.audit import ERROR_RATE, audit
from swarmrig.cli.tables import print_table
from swarmrig.record.folder import open_folder

_MOST_SHOWN = 30


def main(options: Namespace) -> int:
    result = audit(open_folder(options.run))
    findings = result["findings"]
    if options.json:
        print(json.dumps(result))
        return int(bool(findings))
    for finding in findings[:_MOST_SHOWN]:
        board = f" (board {finding['board']})" if finding["board"] else ""
        print(f"Robot {finding['name']}{board}, {finding['check']}: {finding['text']}.")
    if len(findings) > _MOST_SHOWN:
        print(f"And {len(findings) - _MOST_SHOWN:,} more findings, which --json lists.")
    faulty = len({finding["robot"] for finding in findings})
    print(
        f"{faulty or 'None'} of {result['robots']:,} robots at fault, with a {ERROR_RATE:.0%} "
        f"chance of any false alarm. Checked: {', '.join(result['checks'])}."
    )
    if speed := result["least_noticed_speed"]:
        print(f"A run of this length could detect a clock {speed:.2g} times too fast.\n")
    rows = [
        [name, f"{e['value']:.3g}", "{:.3g} to {:.3g}".format(*e["interval"]), f"{e['declared']:g}"]
        for name, e in result["estimates"].items()
    ]
    print_table(["", "Estimate", "95% interval", "Declared"], rows)
    return int(bool(findings))
