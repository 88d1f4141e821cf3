import sys
import webbrowser
from argparse import Namespace
from contextlib import suppress
from threading import Thread
from typing import TextIO

from swarmrig.errors import RunError
from swarmrig.record.folder import open_folder
from swarmrig.watch.launching import LiveView, watching


def main(options: Namespace) -> int:
    with watching(open_folder(options.run).path, options.port) as view:
        announce(view, options, sys.stdout)
        serve_until_interrupted(view)
    return 0


def announce(view: LiveView, options: Namespace, stream: TextIO) -> None:
    print(f"Live view: {view.url}", file=stream, flush=True)
    if stream.isatty() and not options.no_browser:
        # Some browsers do not return until they are closed.
        Thread(target=webbrowser.open, args=[view.url], daemon=True).start()


def serve_until_interrupted(view: LiveView) -> None:
    with suppress(KeyboardInterrupt):
        print("Ctrl-C ends the live view.", file=sys.stderr, flush=True)
        raise RunError(f"the live view stopped, with status {view.process.wait()}.")
