import sys
import time
import webbrowser
from argparse import Namespace
from threading import Thread
from typing import TextIO

from swarmrig.engines.supervisor import Supervisor
from swarmrig.errors import RunError
from swarmrig.record.folder import open_folder
from swarmrig.views.live.launching import LiveView, watching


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
    supervisor = Supervisor()
    with supervisor.catching_signals():
        print("Ctrl-C ends the live view.", file=sys.stderr, flush=True)
        while not supervisor.stopping:
            if (status := view.process.poll()) is not None:
                raise RunError(f"the live view stopped, with status {status}.")
            time.sleep(0.1)
