from argparse import Namespace

from swarmrig.api import worker_count
from swarmrig.cli.terminal import progress_bar
from swarmrig.engines.virtual.replay import replay
from swarmrig.record.folder import open_folder


def main(options: Namespace) -> int:
    with progress_bar() as supervisor:
        rows = replay(open_folder(options.run), supervisor, worker_count(options.workers))
    print(f"The replay is identical to the record, byte for byte: {rows:,} rows.")
    return 0
