"""The comparison that `run` and `sweep` make before they trust a user's rule, and remember."""

import sys
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from swarmrig.engines.kernel.sources import kernel_digest
from swarmrig.engines.supervisor import Supervisor
from swarmrig.errors import RunError
from swarmrig.experiment.plan import Plan
from swarmrig.lab.interpreter import find_micropython
from swarmrig.support.files import cache_folder

_passed: set[str] = set()  # takes the place of the cache if that cannot be written


def check_once(plan: Plan, supervisor: Supervisor) -> None:
    rule, robots = plan.rule, plan.experiment.robots
    if rule.is_built_in:
        return
    program = release = None
    if robots.micropython or robots.boards:
        with suppress(RunError):  # boards need no MicroPython on the host
            program, release = find_micropython()
    identity = _tools(), release, rule.source, rule.options, rule.parameters, plan.is_uniform
    key = sha256(repr(identity).encode()).hexdigest()[:32]
    # A pass is marked by an empty file, which processes that check at once cannot corrupt.
    mark = cache_folder() / "checked" / key
    with suppress(OSError):
        if key in _passed or mark.exists():
            return
    from swarmrig.analysis.check.compare import check_for_a_run  # numba is slow to import

    supervisor.show("compiling and checking the rule")
    check_for_a_run(plan, program)
    try:
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()
    except OSError:
        _passed.add(key)


@cache
def _tools() -> tuple[object, ...]:
    """The versions of all that makes the check. If one changes, each rule is checked again."""
    ours = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    return sys.version, version("numba"), kernel_digest(), sha256(b"".join(ours)).hexdigest()
