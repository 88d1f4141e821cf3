"""Short names for array types."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool]
Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Opinions = NDArray[np.uint8]
Rows = NDArray[np.void]
