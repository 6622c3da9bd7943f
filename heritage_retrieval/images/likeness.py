"""Tell whether two pictures are renderings of one exposure or scan."""

import numpy as np
from PIL import Image, ImageOps

SIDE = 96
"""The long side that is enough to compare by."""
_GRID = 24
_SAME_CORRELATION = 0.9
_FLAT_LEVELS = 8


def look_the_same(first: Image.Image, second: Image.Image) -> bool:
    """Compare the pattern of light and dark. `second` may be a centred crop of another shape."""
    first = ImageOps.fit(first, second.size)
    a, b = (np.asarray(p.convert("L").resize((_GRID, _GRID)), float) for p in (first, second))
    if min(a.std(), b.std()) < 1:
        return bool(np.abs(a - b).max() < _FLAT_LEVELS)
    return bool(np.corrcoef(a.ravel(), b.ravel())[0, 1] > _SAME_CORRELATION)
