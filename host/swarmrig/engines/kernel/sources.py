"""What tells one version of the kernel from another, for its caches. It does not import numba."""

from functools import cache
from hashlib import sha256
from pathlib import Path

from swarmrig.model import contacts, rewards
from swarmrig.model.rules import endless, operations
from swarmrig_robot import bandits, stream, world


@cache
def kernel_digest() -> str:
    ours = sorted(Path(__file__).parent.rglob("*.py"))
    compiled_too = endless, operations, contacts, rewards, bandits, stream, world
    paths = [*ours, *(Path(str(module.__file__)) for module in compiled_too)]
    return sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
