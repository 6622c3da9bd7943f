"""Array types, and what the layers agree on about vectors."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]

NEAR_COPY = 0.97
"""The cosine from which two photos count as versions of one picture."""
