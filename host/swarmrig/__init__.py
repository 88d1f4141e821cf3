"""Best-option learning by gossip on MicroPython robots, beside its mean-field ODE."""

from importlib import import_module
from typing import TYPE_CHECKING

from swarmrig.errors import InputError, RunError, SwarmrigError

if TYPE_CHECKING:
    from swarmrig.api import Interrupted, Result, compare, load, run

    __version__: str

__all__ = [
    "InputError",
    "Interrupted",
    "Result",
    "RunError",
    "SwarmrigError",
    "compare",
    "load",
    "run",
]


def __getattr__(name: str) -> object:
    # These are loaded on first use, so that `swarmrig --help` does not wait for numpy.
    if name == "__version__":
        return import_module("importlib.metadata").version("swarmrig")
    if name in __all__:
        return getattr(import_module("swarmrig.api"), name)
    raise AttributeError(f"module 'swarmrig' has no attribute {name!r}")
