"""Keeps a running lab broker's logins as `lab.json` has them, while boards come and go."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from swarmrig.errors import InputError
from swarmrig.lab.broker.access import lab_logins
from swarmrig.lab.broker.configs import change_logins
from swarmrig.lab.settings import Lab
from swarmrig.support.processes import ProcessGroup

_LOOK_SECONDS = 0.25


@contextmanager
def following(lab: Lab, kind: str, process: ProcessGroup, outdated: Event) -> Iterator[None]:
    """`lab` is what the broker was started with. Sets `outdated` where it cannot follow."""
    closing = Event()

    def follow() -> None:
        served = lab
        while not closing.wait(_LOOK_SECONDS) and process.is_alive:
            with suppress(InputError, OSError):  # the next look tries again
                now = Lab.load()
                if now != served and not keep_up(served, now):
                    outdated.set()
                served = now

    def keep_up(served: Lab, now: Lab) -> bool:
        if now.endpoint != lab.endpoint:
            return False
        logins = lab_logins(now)
        return logins == lab_logins(served) or change_logins(kind, process.folder, logins)

    thread = Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        closing.set()
        thread.join()
