"""What tells one version of the kernel from another, for its caches. It does not import numba."""

from functools import cache
from hashlib import sha256
from pathlib import Path

from swarmrig.model.rules import endless
from swarmrig_robot import bandits, world


@cache
def kernel_digest() -> str:
    ours = sorted(Path(__file__).parent.rglob("*.py"))
    paths = [*ours, Path(endless.__file__), Path(bandits.__file__), Path(world.__file__)]
    return sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
