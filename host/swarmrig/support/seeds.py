"""Independent random streams from the experiment's one seed."""

from hashlib import sha256

import numpy as np


def key(seed: int, purpose: str, *numbers: int) -> bytes:
    """16 bytes that tell nothing about the seed or about any other key."""
    return sha256(" ".join([str(seed), purpose, *map(str, numbers)]).encode()).digest()[:16]


def generator(seed: int, purpose: str, *numbers: int) -> np.random.Generator:
    return np.random.default_rng(int.from_bytes(key(seed, purpose, *numbers)))
